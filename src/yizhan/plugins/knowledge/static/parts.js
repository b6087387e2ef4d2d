// Audiences and passages, as every tab shows them.

import { EVERYONE } from "../../lib/audience.js";
import { h } from "../../lib/dom.js";
import { badge } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";

export const READERS_HINT = t("If any group is ticked, only those groups may. Groups are made under People.", "勾选了分组后，只有这些分组可见。分组在“人员”页面管理。");

export const shortName = (source) => source.replace(/^upload:/, "");

export function audience(labels) {
  const one = (label) => (label === "everyone" ? badge(EVERYONE) : badge(label === "nobody" ? t("Nobody", "无人可见") : label.replace(/^\w+:/, ""), "warn"));
  return h("span.knowledge-badges", labels.length ? labels.map(one) : "–");
}

export const passage = ({ document, where, text, audience: labels, score }) =>
  h(
    "article.knowledge-passage",
    h(
      ".row",
      h("strong", document),
      h("span.muted", where),
      score !== null && [audience(labels), badge(number(score, { minimumFractionDigits: 2, maximumFractionDigits: 2 }), "accent")],
    ),
    h("p.verbatim", text),
  );
