import { api } from "../../lib/api.js";
import { fill, h, prose } from "../../lib/dom.js";
import { badge, card, empty, form } from "../../lib/ui.js";
import { language, t } from "../../lib/words.js";
import { passage } from "./parts.js";

function results({ answered, html, hits }) {
  const verdict = answered ? badge(t("Answered", "可以回答"), "good") : badge(t("Not known", "不知道"), "warn");
  const nothing = empty(t("No passage matches", "没有匹配的段落"), t("Try other words, or another reader.", "换个说法，或换一位提问者试试。"));
  return [
    card({ title: t("The reply with no model", "不用模型时的回复"), actions: verdict }, prose(html)),
    card({ title: t("Passages found", "找到的段落") }, hits.length ? hits.map(passage) : nothing),
  ];
}

export function tester() {
  const found = h(".stack", { "aria-live": "polite" });
  const fields = [
    { name: "q", label: t("Question", "问题"), required: true, autofocus: true, maxlength: 2000 },
    {
      name: "reader",
      label: t("As this person", "以此人的身份"),
      placeholder: "tg:42",
      autocapitalize: "none",
      hint: t("An identity, a group chat's id, or “everyone”. Leave it empty to search all documents.", "填身份、群聊 ID 或 everyone。留空则检索全部文档。"),
    },
  ];
  const send = async (asked) => fill(found, results(await api.get("/api/knowledge/search", { ...asked, language })));
  return [card({}, form({ fields, submit: t("Search", "检索"), send })), found];
}
