// What would change, side by side.

import { api } from "../../lib/api.js";
import { h, prose } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { badge, button, card, empty, facts, input, stats, time, toast } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";
import { VERDICTS } from "../simulator.js";

const CHANGES = {
  changed: [t("Changed", "有变化"), "accent"],
  silenced: [t("Newly silent", "不再回复"), "bad"],
  woken: [t("Newly answered", "开始回复"), "good"],
  reworded: [t("Reworded", "措辞不同"), "warn"],
  same: [t("The same", "没有变化")],
};

export function spend({ calls, tokens, cost }) {
  if (!calls) return t("no model calls", "不调用模型");
  const price = cost ? t(", cost ", "，费用 ") + number(cost, { maximumSignificantDigits: 3 }) : "";
  return t(`${number(tokens)} tokens in ${number(calls)} model call${calls > 1 ? "s" : ""}`, `调用模型 ${number(calls)} 次，${number(tokens)} tokens`) + price;
}

const side = (title, answer, html) =>
  h(
    ".rehearsal-side",
    h(".row", h("h3", title), answer.private && badge(t("In private", "私聊回复")), badge(...VERDICTS[answer.verdict])),
    prose(html),
    h("small.muted", t(answer.reason, answer.reason_zh)),
  );

function comparison({ turn, before_html: before, after_html: after }) {
  async function pin() {
    const { id } = await api.post("/api/rehearsal/pins", { chat: turn.chat, trace: turn.trace });
    toast(t(`What really happened is kept as pin ${id}`, `实际的对话已固定为 ${id} 号`));
  }
  const who = h("span.muted", [...new Set([turn.asker, turn.chat])].join(" · "), " · ", time(turn.at));
  const pinned = turn.pin ? badge(t(`Pin ${turn.pin}`, `固定 ${turn.pin} 号`)) : button(t("Pin", "固定"), pin, { kind: "small" });
  return h(
    "article.rehearsal-turn",
    h(".row", badge(...CHANGES[turn.change]), who, pinned),
    h("strong.verbatim", turn.question),
    h(".rehearsal-sides", side(t("What happened", "实际发生的"), turn.before, before), side(t("What would happen", "改动后会是"), turn.after, after)),
  );
}

function notes({ stopped, broken_pins: broken, warnings }) {
  const lines = [
    stopped && t(`It stopped early. ${stopped}`, `预演提前结束。${stopped}`),
    broken.length && t(`Broken pins: ${broken.join(", ")}`, `被破坏的固定对话：${broken.join("、")}`),
    ...warnings,
  ];
  return lines.filter(Boolean).map((line) => h("p.problem", line));
}

export async function report(findings, discard) {
  const options = { "": t("All that differ", "所有不同"), ...Object.fromEntries(Object.entries(CHANGES).map(([name, [label]]) => [name, label])) };
  const change = input({ options, "aria-label": t("Show", "显示"), onchange: () => list.restart() });
  const list = await pagedTable({
    load: (cursor) => api.get("/api/rehearsal/turns", { cursor, change: change.value || null }),
    empty: empty(t("No such turns", "没有这样的对话"), t("None of the replayed answers changed in this way.", "重放的回答里没有这类变化。")),
    columns: [{ cell: comparison }],
  });
  list.classList.add("rehearsal-turns");
  const costs = [
    [t("These turns took", "实际花费"), spend(findings.before)],
    [t("They would take", "改动后花费"), spend(findings.after)],
    [t("The rehearsal took", "预演本身"), spend(findings.spent)],
    ...(findings.left_out ? [[t("Left out", "未重放"), t(`${findings.left_out}, as erased or resting on media`, `${findings.left_out} 轮，已删除或依赖图片、语音`)]] : []),
  ];
  return [
    notes(findings),
    stats(Object.entries(CHANGES).map(([name, [label]]) => ({ label, value: number(findings.counts[name] ?? 0) }))),
    card({ title: t("Side by side", "逐条对比"), actions: [change, button(t("New rehearsal", "再次预演"), discard)] }, list),
    card({ title: t("Cost", "花费") }, facts(costs)),
  ];
}
