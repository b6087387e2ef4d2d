// Audiences and passages, as every tab shows them.

import { h } from "../../lib/dom.js";
import { badge } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";

export const EVERYONE = t("Everyone", "所有人");

export function audience(labels) {
  const one = (label) => (label === "everyone" ? badge(EVERYONE) : badge(label.replace(/^\w+:/, ""), "warn"));
  return h("span.knowledge-badges", labels.length ? labels.map(one) : "–");
}

/** Checkboxes for `form`, and `chosen` to read them back as the server's list of names. */
export function audienceFields(groups, labels = []) {
  const box = (label, name, at) => ({ name: `audience-${at}`, type: "checkbox", label: name, value: labels.includes(label) });
  return {
    fields: [box("everyone", EVERYONE, "all"), ...groups.map((name, at) => box(`group:${name}`, name, at))],
    chosen(values) {
      // A ticked group wins, so that leaving "Everyone" ticked by mistake publishes nothing.
      const ticked = groups.filter((_, at) => values[`audience-${at}`]);
      return ticked.length || !values["audience-all"] ? ticked : ["everyone"];
    },
  };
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
