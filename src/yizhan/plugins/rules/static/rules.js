import { heading, tabs } from "../../lib/ui.js";
import { t } from "../../lib/words.js";
import { intents } from "./intents.js";
import { keywords } from "./keywords.js";
import { lists } from "./lists.js";

export default async function render({ path, follow }) {
  const view = { lists, intents }[path[0]] ?? keywords;
  return [
    heading(t("Rules", "规则"), t("What is settled before any document or model is asked.", "在查文档、问模型之前就能决定的事。")),
    tabs([
      { href: "#/rules", label: t("Keyword replies", "关键词回复") },
      { href: "#/rules/lists", label: t("Block and allow", "屏蔽与放行") },
      { href: "#/rules/intents", label: t("Intents", "意图") },
    ]),
    await view(follow),
  ];
}
