// The list beside the chat. The server knows which conversation is the current one, so every open page agrees.

import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ask, button } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

const ROUTE = "/api/chat/conversations";
const titleOf = ({ title }) => title || t("New conversation", "新对话");
const small = (label, icon, act) => button(label, act, { kind: "quiet", icon, iconOnly: true });

const rename = ({ number, title }) =>
  ask({
    title: t("Rename the conversation", "重命名对话"),
    fields: [{ name: "title", label: t("Title", "标题"), value: title, required: true, maxlength: 60 }],
    submit: t("Save", "保存"),
    send: (change) => api.patch(`${ROUTE}/${number}`, change),
  });

/** Gives the `list`, the `bar` above the messages, and `load`. `send` says something in the chat. */
export function conversations(send) {
  const items = h("nav", { "aria-label": t("Conversations", "对话") });
  const title = h("strong");
  let pages = 1, current, shown;

  const start = (branch) => api.post(ROUTE, { branch }).then(close);
  const choose = ({ number }) => api.patch(`${ROUTE}/${number}`, { current: true }).then(close);
  const close = () => list.classList.remove("open");
  const remove = (conversation) =>
    ask({
      title: t(`Delete “${titleOf(conversation)}”?`, `删除“${titleOf(conversation)}”？`),
      about: t("Its messages are erased. This cannot be undone.", "其中的消息会被清除，且无法恢复。"),
      submit: t("Delete", "删除"),
      danger: true,
      send: () => send(`/delete ${conversation.number}`),
    });

  async function load() {
    const found = [];
    let page = { next: undefined };
    for (let count = 0; count < pages && page.next !== null; count++) {
      page = await api.get(ROUTE, { cursor: page.next });
      found.push(...page.items);
    }
    current = page.current;
    fill(title, titleOf(current));
    if (shown === (shown = JSON.stringify(found.map(({ number, title, current }) => [number, title, current])))) return;
    const item = (each) => h("button", { "aria-current": each.current && "true", onclick: () => choose(each) }, titleOf(each));
    const more = page.next !== null && button(t("Older", "更早"), () => load(pages++), { kind: "quiet small" });
    const focused = items.contains(document.activeElement);
    fill(items, found.map(item), more);
    if (focused) items.querySelector("[aria-current]")?.focus();
  }

  const list = h("aside.chat-list", button(t("New chat", "新建对话"), () => start(false), { icon: "add" }), items);
  const bar = h(
    "header.chat-bar",
    button(t("Show conversations", "显示对话列表"), () => list.classList.toggle("open"), { kind: "quiet chat-toggle", icon: "history", iconOnly: true }),
    title,
    small(t("Rename", "重命名"), "edit", () => rename(current)),
    small(t("Go on in a copy", "从这里分出新对话"), "branch", () => start(true)),
    small(t("Delete the conversation", "删除对话"), "remove", () => remove(current)),
  );
  return { list, bar, load };
}
