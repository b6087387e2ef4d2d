// The messages of one conversation, as the database has them, and the reply that is being written.

import { address, api, Refused } from "../../lib/api.js";
import { fill, h, icon, prose } from "../../lib/dom.js";
import { button, dialog, traceOf } from "../../lib/ui.js";
import { date, language, t } from "../../lib/words.js";

const NEAR_END = 120;
const SILENCES = { ignored: t("Not answered", "未回复"), held: t("Waiting for a person", "等待人工处理") };

const placeOf = ({ document, where }) => [document, where.split(" > ").at(-1)].filter(Boolean).join(" · ");

async function openSource(id, place) {
  const passage = await api.get(`/api/chat/messages/${id}/sources/${place}`).catch((error) => {
    const gone = t("That passage has been changed or removed, or is no longer yours to read.", "这段内容已被修改或删除，或你已无权查看。");
    throw error.status === 404 ? new Refused(gone, 404) : error;
  });
  const original = passage.link && h("p", h("a", { href: passage.link, target: "_blank", rel: "noreferrer" }, t("Open the original", "查看原文")));
  dialog(passage.document, h("p.muted", passage.where), h("blockquote.chat-passage.verbatim", passage.text), original);
}

async function explain(id) {
  const lines = await api.get(`/api/chat/messages/${id}/why`, { language });
  dialog(t("Why?", "为什么？"), traceOf(lines));
}

function fileLink(id, { name, is_picture }, place) {
  const href = address(`/api/chat/messages/${id}/files/${place}`);
  return is_picture ? h("a", { href }, h("img", { src: href, alt: name })) : h("a.button.small", { href }, icon("file"), name);
}

function choice(id, { label, pressed }, place) {
  if (pressed) return h("button.button.small", { disabled: true }, `✓ ${label}`);
  return button(label, () => api.post(`/api/chat/messages/${id}/buttons/${place}`), { kind: "small" });
}

function said({ id, mine, text, html, at, state, verdict, awaits_person: waits, sources, files, buttons }) {
  const attached = files.length > 0 && h(".row", files.map((file, place) => fileLink(id, file, place)));
  const why = verdict && button(t("Why?", "为什么？"), () => explain(id), { kind: "quiet small" });
  if (mine) {
    const silence = state === "failed" ? t("This could not be answered", "处理失败") : (verdict !== "held" || waits) && SILENCES[verdict];
    return h("article.mine", attached, text && h("p.verbatim", { title: date(at) }, text), silence && h("footer.row", h("small.muted", silence), why));
  }
  const cited = sources.map((source, place) => button(placeOf(source), () => openSource(id, place), { kind: "small source", icon: "file" }));
  const choices = buttons.map((each, place) => choice(id, each, place));
  return h("article.reply", prose(html), attached, choices.length > 0 && h(".row", choices), h("footer.row", cited, why));
}

const unsent = ({ text, files, refusal }) =>
  h("article.mine.unsent", h("p.verbatim", [text, ...files.map(({ name }) => name)].filter(Boolean).join("\n")), refusal && h("small.problem", refusal));

const welcome = () =>
  h(
    ".empty.chat-welcome",
    h("img", { src: "/static/logo.svg", alt: "", width: 48, height: 48 }),
    h("h1", t("What would you like to know?", "想了解点什么？")),
    h("p.muted", t("Ask about your documents, and the answer shows where it came from.", "就你的文档提问，回答会注明出处。")),
  );

export class Thread {
  #outbox;
  /** By id: { json, message, node }. */
  #known = new Map();
  #older = null;
  #preview = null;
  #log = h(".chat-log", { role: "log", "aria-label": t("Messages", "消息") });
  #tail = h(".chat-log");
  #earlier = button(t("Show earlier messages", "显示更早的消息"), () => this.#loadOlder(), { kind: "quiet small" });
  #pinned = true;
  node = h(".chat-scroll", { onscroll: () => this.#noteScroll() }, this.#earlier, this.#log, this.#tail);

  constructor(outbox) {
    this.#outbox = outbox;
    const follow = new ResizeObserver(() => this.#pinned && (this.node.scrollTop = this.node.scrollHeight));
    for (const part of [this.node, this.#log, this.#tail]) follow.observe(part);
  }

  get waiting() {
    return [...this.#known.values()].some(({ message }) => message.state === "waiting");
  }

  async load() {
    const stored = new Set(this.#outbox.items.filter(({ sent }) => sent).map(({ key }) => key));
    const page = await api.get("/api/chat/messages");
    // One that was stored by now and is not on this page went to another conversation.
    this.#outbox.forget(stored);
    // Older pages are kept only while they join up with the newest one.
    const joins = this.#known.has(page.next);
    const current = new Set(page.items.map(({ id }) => id));
    for (const id of this.#known.keys()) if (!current.has(id) && !(joins && id < page.next)) this.#forget(id);
    if (!joins) this.#older = page.next;
    this.#take(page.items);
  }

  showPreview(preview) {
    this.#preview = preview;
    this.draw();
  }

  draw({ toEnd } = {}) {
    const keys = new Set([...this.#known.values()].map(({ message }) => message.key));
    this.#outbox.forget(keys);
    if (!this.waiting || keys.has(this.#preview?.key)) this.#preview = null;
    const dots = h(".chat-dots", { role: "status", "aria-label": t("Working on it", "正在处理") }, h("i"), h("i"), h("i"));
    const writing = this.waiting && h("article.writing", this.#preview ? prose(this.#preview.html) : dots);
    fill(this.#tail, this.#outbox.items.map(unsent), writing, !keys.size && !this.#outbox.items.length && welcome());
    this.#earlier.hidden = this.#older === null;
    this.#pinned ||= toEnd;
  }

  async #loadOlder() {
    const page = await api.get("/api/chat/messages", { cursor: this.#older });
    const fromEnd = this.node.scrollHeight - this.node.scrollTop;
    this.#older = page.next;
    this.#take(page.items);
    this.node.scrollTop = this.node.scrollHeight - fromEnd;
  }

  /** Leaves unchanged messages alone, so that a selection, the focus and a screen reader are not disturbed. */
  #take(messages) {
    for (const message of messages) {
      const json = JSON.stringify({ ...message, state: message.mine && message.state });
      if (this.#known.get(message.id)?.json === json) continue;
      this.#forget(message.id);
      const node = said(message);
      const following = Math.min(...[...this.#known.keys()].filter((id) => id > message.id));
      this.#log.insertBefore(node, this.#known.get(following)?.node ?? null);
      this.#known.set(message.id, { json, message, node });
    }
    this.draw();
  }

  #forget(id) {
    this.#known.get(id)?.node.remove();
    this.#known.delete(id);
  }

  #noteScroll() {
    this.#pinned = this.node.scrollHeight - this.node.scrollTop - this.node.clientHeight < NEAR_END;
  }
}
