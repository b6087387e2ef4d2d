// What the pages of one person's data share. Their address is #/PAGE/PERSON/MONTH, where an empty person is oneself.

import { h, icon } from "../../lib/dom.js";
import { date, t } from "../../lib/words.js";

export const whose = (person) => h("a.button", { href: `#/people/person/${encodeURIComponent(person)}` }, person);

/** A day such as 2026-03-02, which is the same in every time zone. */
export const day = (iso, options = { month: "short", day: "numeric" }) => date(Date.parse(iso) / 1000, { ...options, timeZone: "UTC" });

export function monthPicker(page, person, month) {
  function link(step, label, shape) {
    const other = new Date(`${month}-01`);
    other.setUTCMonth(other.getUTCMonth() + step);
    const href = `#/${page}/${encodeURIComponent(person)}/${other.toISOString().slice(0, 7)}`;
    return h("a.button", { href, "aria-label": label, title: label, "data-icon": true }, icon(shape));
  }
  const name = h("h2", day(`${month}-01`, { year: "numeric", month: "long" }));
  return h(".row.people-month", link(-1, t("Previous month", "上个月"), "M15 6l-6 6 6 6"), name, link(1, t("Next month", "下个月"), "M9 6l6 6-6 6"));
}

/** A node that `draw` fills from what `load` gives, now and at each `refresh()` that finds a change. */
export async function live(load, draw) {
  const node = h(".people-person");
  let shown;
  async function refresh() {
    const found = await load();
    if (shown !== (shown = JSON.stringify(found))) node.replaceChildren(...[draw(found, refresh)].flat(Infinity).filter(Boolean));
  }
  await refresh();
  return Object.assign(node, { refresh });
}

/** Their web chat is signalled. A change made in another app is looked for on coming back from it. */
export function keepFresh({ follow, signal }, refresh) {
  addEventListener("focus", follow("chat", refresh), { signal });
}
