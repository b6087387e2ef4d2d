import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { badge, button, card, empty, field, form, heading, time, traceOf } from "../lib/ui.js";
import { language, t } from "../lib/words.js";

export const VERDICTS = {
  answered: [t("Answered", "已回答"), "good"],
  unknown: [t("Did not know", "不知道"), "warn"],
  held: [t("Held for a person", "等待人工"), "accent"],
  ignored: [t("Silent", "未回复")],
};
const WAITS = [[600, t("10 minutes", "10 分钟")], [3600, t("An hour", "1 小时")], [86400, t("A day", "1 天")]];
const short = (id) => id.replace(/^sim:/, "");

const bubble = (kind, about, text) => h(".simulator-bubble", { class: kind }, h("small.muted", about), h("p.verbatim", text));

function turn({ at, sender, chat, text, verdict, trace, replies }) {
  const sent = replies.map((reply) => bubble("", [t(`To ${reply.chat}`, `发给 ${reply.chat}`), " · ", time(reply.at)], reply.text));
  if (!sender) return h(".stack", sent, h("small.simulator-clock", t("The clock moved on to ", "时间快进到 "), time(at)));
  const who = chat === sender ? short(sender) : t(`${short(sender)} in ${short(chat)}`, `${short(sender)}（群 ${short(chat)}）`);
  const why = verdict
    ? h("details.simulator-trace", { open: !replies.length }, h("summary", badge(...VERDICTS[verdict]), t(" Why?", " 为什么？")), traceOf(trace))
    : h("small.muted", t("It has had no turn yet.", "这条消息还没有被处理。"));
  return h(".stack", bubble("said", [who, " · ", time(at)], text), sent, why);
}

function speaker(last) {
  const group = last && last.chat !== last.sender ? short(last.chat) : "";
  return h(
    "form.form",
    { onsubmit: (event) => event.preventDefault() },
    field({ name: "sender", label: t("Sender", "发送人"), value: short(last?.sender ?? "ada"), autocapitalize: "none", hint: t("Any name, or a real identity such as tg:42.", "任意名字，或真实身份，如 tg:42。") }),
    field({ name: "group", label: t("Group", "群"), value: group, autocapitalize: "none", hint: t("Leave it empty for a direct chat.", "留空则为私聊。") }),
    field({ name: "mention", type: "checkbox", label: t("Mention the assistant", "在群里 @ 助手"), value: true }),
  );
}

export default async function render() {
  const earlier = await api.get("/api/simulator");
  const hint = t("The first message makes a scratch copy. Nothing is sent or kept, though models are really called.", "第一条消息会复制一份临时数据。不会发出或保存任何内容，但会真实调用模型。");
  const blank = empty(t("Say something as anyone", "以任何人的身份说句话"), hint, null, "send");
  const thread = h(".simulator-thread", { role: "log", tabindex: 0, "aria-label": t("The simulated conversation", "模拟的对话") }, earlier.length ? earlier.map(turn) : blank);
  const who = speaker(earlier.findLast(({ sender }) => sender));
  const toEnd = () => (thread.scrollTop = thread.scrollHeight);
  function add(played) {
    blank.remove();
    thread.append(turn(played));
    toEnd();
  }
  async function send({ text }) {
    const { sender, group, mention } = who.elements, box = composer.elements.text;
    add(await api.post("/api/simulator/messages", { text, language, sender: sender.value, group: group.value, mention: mention.checked }));
    if (box.value === text) box.value = "";
  }
  const composer = form({ fields: [{ name: "text", label: t("Message", "消息"), required: true, autofocus: true, autocomplete: "off" }], submit: t("Send", "发送"), send });
  const waits = WAITS.map(([seconds, label]) => button(label, () => api.post("/api/simulator/time", { seconds }).then(add), { kind: "small" }));
  const restart = button(t("Start again", "重新开始"), () => api.delete("/api/simulator").then(() => fill(thread, blank)));
  requestAnimationFrame(toEnd);
  return [
    heading(t("Simulator", "模拟器"), t("The real path of a message, on a scratch copy.", "在临时副本上，走一遍消息的真实流程。"), restart),
    h(".simulator-layout", card({}, thread, composer), h(".stack", card({ title: t("Speak as", "身份") }, who), card({ title: t("Let time pass", "快进时间") }, h(".row", waits)))),
  ];
}
