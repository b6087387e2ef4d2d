import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { ask, button, card, empty, heading, tabs, time } from "../lib/ui.js";
import { number, t } from "../lib/words.js";
import { planner } from "./rehearsal/planner.js";
import { report } from "./rehearsal/report.js";

const PINS = "/api/rehearsal/pins";

async function pins() {
  const remove = (pin) => button(t("Unpin", "取消固定"), () => api.delete(`${PINS}/${pin.id}`).then(list.refresh), { kind: "small" });
  const list = await pagedTable({
    load: async () => ({ items: await api.get(PINS), next: null }),
    empty: empty(t("Nothing is pinned", "还没有固定的对话"), t("Pin a conversation that went well, and a rehearsal tells you if a change would break it.", "固定一段回答得好的对话，预演时就能知道改动会不会破坏它。")),
    columns: [
      { label: t("Pin", "编号"), cell: (pin) => h("strong", pin.id) },
      { label: t("Chat", "会话"), cell: (pin) => pin.chat || t("(erased)", "（已删除）") },
      { label: t("Turns", "轮数"), kind: "number", cell: (pin) => number(pin.traces.length) },
      { label: t("Pinned", "固定时间"), cell: (pin) => time(pin.at) },
      { kind: "actions", cell: remove },
    ],
  });
  const title = t("Pin a conversation", "固定对话");
  const fields = [{ name: "chat", label: t("Chat", "会话"), placeholder: "tg:42", required: true, hint: t("Its current conversation is pinned.", "会固定它当前的这段对话。") }];
  const add = () => ask({ title, fields, submit: t("Pin", "固定"), send: (chat) => api.post(PINS, chat).then(list.refresh) });
  return card({ title: t("Regression cases", "回归用例"), actions: button(title, add, { icon: "add" }) }, list);
}

async function stage(follow) {
  const result = h(".stack.rehearsal-result"), words = h("p", { role: "status" });
  const bar = h("progress.rehearsal-progress", { "aria-label": t("Progress", "进度") });
  const plan = planner(() => refresh());
  const discard = () => api.delete("/api/rehearsal").then(refresh);
  let shown;
  async function refresh() {
    const { state, done, total, problem, findings } = await api.get("/api/rehearsal");
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
    fill(words, total ? t(`Replayed ${done} of ${total}`, `已重放 ${done} / ${total}`) : t("Making a scratch copy…", "正在复制临时数据…"));
    plan.hidden = state === "running" || state === "done";
    if (shown === (shown = state + problem)) return;
    const running = () => card({ title: t("Rehearsing", "正在预演"), actions: button(t("Stop", "停止"), discard) }, bar, words);
    const content = state === "done" ? await report(findings, discard) : state === "running" ? running() : problem && h("p.problem", { role: "alert" }, problem);
    if (shown === state + problem) fill(result, content || null);
  }
  await refresh();
  follow("rehearsal", refresh, 300)();
  return [result, plan];
}

export default async function render({ path, follow }) {
  return [
    heading(t("Rehearsal", "预演"), t("Try a change on what people really asked. Nothing is sent.", "用真实的历史提问试一试改动，不会发出任何消息。")),
    tabs([
      { href: "#/rehearsal", label: t("Rehearse", "预演") },
      { href: "#/rehearsal/pins", label: t("Pinned conversations", "固定的对话") },
    ]),
    await (path[0] === "pins" ? pins() : stage(follow)),
  ];
}
