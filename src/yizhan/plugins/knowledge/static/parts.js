// Audiences and passages, as every tab shows them.

import { Refused } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { badge } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";

export const EVERYONE = t("Everyone", "所有人");
export const READERS_HINT = t("If any group is ticked, only those groups may. Groups are made under People.", "勾选了分组后，只有这些分组可见。分组在“人员”页面管理。");

export const shortName = (source) => source.replace(/^upload:/, "");

export function audience(labels) {
  const one = (label) => (label === "everyone" ? badge(EVERYONE) : badge(label === "nobody" ? t("Nobody", "无人可见") : label.replace(/^\w+:/, ""), "warn"));
  return h("span.knowledge-badges", labels.length ? labels.map(one) : "–");
}

/** Checkboxes for `form`, and `chosen` to read them back as the server's list of names. `required` refuses none. */
export function audienceFields(groups, labels = []) {
  const box = (label, name, at) => ({ name: `audience-${at}`, type: "checkbox", label: name, value: labels.includes(label) });
  function chosen(values) {
    // A ticked group wins, so that leaving "Everyone" ticked by mistake publishes nothing.
    const ticked = groups.filter((_, at) => values[`audience-${at}`]);
    return ticked.length || !values["audience-all"] ? ticked : ["everyone"];
  }
  function required(values) {
    if (!chosen(values).length) throw new Refused(t("Tick at least one.", "请至少勾选一项。"), 422);
    return chosen(values);
  }
  return { fields: [box("everyone", EVERYONE, "all"), ...groups.map((name, at) => box(`group:${name}`, name, at))], chosen, required };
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
