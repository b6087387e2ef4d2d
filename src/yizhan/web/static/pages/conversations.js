import { api, session } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { badge, card, empty, heading, input, time } from "../lib/ui.js";
import { t } from "../lib/words.js";
import { chatAddress, keepFresh, TOPICS } from "./conversations/parts.js";
import { transcript } from "./conversations/transcript.js";

function row(href, name, marks, at, text) {
  const [initial] = name.replace(/^[\w-]+:/, "");
  return h("a.conversations-row", { href }, h("span.avatar", { "aria-hidden": "true" }, initial), h(".row", h("strong", name), marks, time(at)), h("p.muted", text));
}

function chatRow({ id, name, is_group, last_at, latest, taken_over }) {
  const marks = [is_group && badge(t("Group", "群聊")), taken_over && badge(t("Taken over", "已接管"), "accent")];
  return row(chatAddress(id), name || id, [name && h("small.muted", id), marks], last_at, latest);
}

const hitRow = ({ chat, chat_name, message, speaker, text, at }) =>
  row(chatAddress(chat, message), speaker, h("small.muted", chat_name === speaker ? chat : chat_name || chat), at, text);

async function chats(page) {
  const none =
    session.role === "owner"
      ? empty(t("Nobody has written yet", "还没有会话"), t("Chats from every channel appear here.", "各渠道的会话都会显示在这里。"))
      : empty(t("No chat is handed to you", "没有转交给你的会话"), t("One appears here while its question waits for you.", "有问题等你处理时，对应的会话会显示在这里。"));
  const list = await pagedTable({ load: (cursor) => api.get("/api/conversations", { cursor }), empty: none, columns: [{ cell: chatRow }] });
  keepFresh(page, TOPICS, list.refresh, 1500);
  return list;
}

const hits = (q) =>
  pagedTable({
    load: async () => ({ items: await api.get("/api/conversations/search", { q }), next: null }),
    empty: empty(t("Nothing matches", "没有匹配的消息"), t("A message can be found once its chat has been quiet for a few minutes.", "会话安静几分钟后，其中的消息才能被搜到。")),
    columns: [{ cell: hitRow }],
  });

export default async function render(page) {
  const [view, value, message] = page.path;
  if (view === "chat" && value) return transcript(page, value, Number(message) || null);
  const query = view === "search" ? value : "", label = t("Search messages", "搜索消息");
  const box = input({ type: "search", value: query, maxlength: 500, placeholder: label, "aria-label": label, autofocus: Boolean(query) });
  function onsubmit(event) {
    event.preventDefault();
    location.assign(box.value.trim() ? `#/conversations/search/${encodeURIComponent(box.value.trim())}` : "#/conversations");
  }
  return [
    heading(
      t("Conversations", "会话"),
      t("Read what was said and why, and step in.", "查看对话和处理原因，必要时接管。"),
      h("form.conversations-search", { role: "search", onsubmit }, box, h("button.button", t("Search", "搜索"))),
    ),
    card({}, h(".conversations-list", await (query ? hits(query) : chats(page)))),
  ];
}
