// One chat: its messages with their traces, its summaries, and the box in which staff reply.

import { api, session } from "../../lib/api.js";
import { fill, h, icon, prose } from "../../lib/dom.js";
import { badge, button, card, dialog, empty, form, heading, randomId, time, toast, traceOf } from "../../lib/ui.js";
import { date, language, number, t } from "../../lib/words.js";
import { chatAddress, keepFresh, TOPICS, verdictBadge } from "./parts.js";

const STATES = {
  waiting: [t("Waiting", "等待处理")],
  queued: [t("Sending", "发送中")],
  sending: [t("Sending", "发送中")],
  held: [t("Sent when they next write", "对方再发消息时送达"), "warn"],
  failed: [t("Failed", "失败"), "bad"],
  recalled: [t("Withdrawn", "已撤回")],
  refused: [t("Turned away", "已拒绝"), "warn"],
};

async function showTrace({ id }) {
  const { lines, seconds, chat, trace } = await api.get(`/api/conversations/messages/${id}/trace`, { language });
  const took = number(seconds, { maximumFractionDigits: 2 });
  async function pin() {
    const pinned = await api.post("/api/rehearsal/pins", { chat, trace });
    node.close();
    toast(t(`Kept as pin ${pinned.id}, under Rehearsal`, `已固定为 ${pinned.id} 号，见“预演”页面`));
  }
  const keep = session.role === "owner" && button(t("Pin this conversation", "固定这段对话"), pin, { kind: "small" });
  const node = dialog(t("Why?", "为什么？"), traceOf(lines), h(".row.pager", h("span.muted", t(`It took ${took} s.`, `用时 ${took} 秒。`)), keep));
}

function bubble(line, sought) {
  const ours = line.role !== "user", classes = [ours && "ours", line.id === sought && "sought"].filter(Boolean).join(" ");
  if (line.withheld) return h("article", { class: classes }, h("small.muted", t("A message that is not for staff", "这条消息不向客服显示")));
  const files = line.files.map((name) => h(".row.muted", icon("file"), name));
  const why = line.verdict && [!ours && verdictBadge(line.verdict), button(t("Why?", "为什么？"), () => showTrace(line), { kind: "quiet small" })];
  return h(
    "article",
    { class: classes },
    h(".conversations-bubble", line.html ? prose(line.html) : h("p.verbatim", line.text), files),
    h("footer.row", h("strong", line.name || t("Yizhan", "驿站")), time(line.at), STATES[line.state] && badge(...STATES[line.state]), why),
  );
}

/** The latest messages, or those around one. Earlier pages are added above. */
function messageLog(chat, around) {
  const drawn = new Map(), list = h("div", { role: "log" });
  const earlier = button(t("Earlier messages", "更早的消息"), () => load(next), { kind: "small" });
  const node = h(".conversations-log", { tabindex: 0, "aria-label": t("Messages", "消息") }, h("div", earlier, list));
  let next;
  async function load(cursor) {
    const page = await api.get("/api/conversations/messages", { chat, cursor, around });
    // More has come than one page holds, and what lies between must not go missing unnoticed.
    if (!cursor && !page.items.some(({ id }) => drawn.has(id))) drawn.clear();
    if (cursor || !drawn.size) next = page.next;
    earlier.hidden = next === null;
    let changed = !drawn.size;
    for (const line of page.items.filter((each) => drawn.get(each.id)?.json !== JSON.stringify(each))) {
      drawn.set(line.id, { json: JSON.stringify(line), node: bubble(line, around) });
      changed = true;
    }
    const nodes = [...drawn].sort(([a], [b]) => a - b).map(([, each]) => each.node);
    if (changed) fill(list, nodes.length ? nodes : empty(t("No messages here", "这里没有消息")));
  }
  return { node, load };
}

function replyForm(chat, sent) {
  let key = randomId();
  async function send({ text }) {
    await api.post("/api/conversations/replies", { chat, text, key });
    key = randomId();
    node.reset();
    await sent();
  }
  const hint = t("It is sent under your name, and takes the chat over.", "回复会署上你的名字，并接管该会话。");
  const text = { name: "text", type: "textarea", rows: 2, required: true, label: t("Your reply", "你的回复"), hint, oninput: () => (key = randomId()) };
  const node = form({ fields: [text], submit: t("Send", "发送"), send });
  return node;
}

export async function transcript(page, chat, around) {
  const log = messageLog(chat, around), head = h("div"), summaries = h("div");
  let details, shown;
  const take = (taken) => api.put("/api/conversations/takeover", { chat, taken }).then(load);

  function drawDetails() {
    const until = details.taken_until && date(details.taken_until, { timeStyle: "short" });
    const control = until
      ? [badge(t(`Yizhan is quiet until ${until}`, `驿站暂停回复至 ${until}`), "accent"), button(t("Give back", "交还驿站"), () => take(false))]
      : button(t("Take over", "接管"), () => take(true));
    const place = [h("a", { href: "#/conversations" }, t("Conversations", "会话")), ` / ${chat}`];
    const latest = around && h("a.button", { href: chatAddress(chat) }, t("Go to the latest", "查看最新"));
    fill(head, heading(details.name || chat, place, latest, details.writable && control));
    const written = details.summaries.map(({ at, text }) => h("div", h("small", time(at)), h("p.verbatim", text)));
    fill(summaries, written.length > 0 && card({ title: t("Summaries", "摘要") }, written));
  }
  async function load() {
    [details] = await Promise.all([api.get("/api/conversations/chat", { chat }), log.load()]);
    if (shown !== (shown = JSON.stringify(details))) drawDetails();
  }

  await load();
  // Staff lose the chat once it is no longer handed to them.
  const refresh = () => load().catch((error) => (error.status === 404 ? page.signal.aborted || location.assign("#/conversations") : Promise.reject(error)));
  keepFresh(page, TOPICS, refresh, 500, 3000);
  requestAnimationFrame(() => log.node.querySelector(".sought")?.scrollIntoView({ block: "center" }));
  const sent = () => (around ? location.assign(chatAddress(chat)) : load());
  return [head, h(".conversations-chat", card({}, log.node, details.writable && replyForm(chat, sent)), summaries)];
}
