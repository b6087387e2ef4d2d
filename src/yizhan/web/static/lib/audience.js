// Choosing who may read something.

import { Refused } from "./api.js";
import { t } from "./words.js";

export const EVERYONE = t("Everyone", "所有人");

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
