// Tables. On a phone each row becomes a small card.

import { fill, h } from "./dom.js";
import { button } from "./ui.js";
import { t } from "./words.js";

/** A column is { label, cell: (row) => node or text, kind }, where kind is number, actions, or main: unlabelled on a phone. */
export function table(columns, rows) {
  const head = h("tr", columns.map(({ label, kind }) => h("th", { scope: "col", class: kind }, label)));
  const line = (row) => h("tr", columns.map(({ label, kind, cell }) => h("td", { class: kind, "data-label": kind === "main" ? null : label }, cell(row))));
  return h(".table", h("table", h("thead", head), h("tbody", rows.map(line))));
}

/**
 * Pages through `load(cursor)`, which gives the server's Page. Resolves once the first has come.
 * The node's `refresh()` loads the present page again, and `restart()` the first, as after a filter has changed.
 */
export async function pagedTable({ columns, load, empty }) {
  const body = h("div");
  const previous = button(t("Previous", "上一页"), () => show(cursors.slice(0, -1)), { kind: "small" });
  const following = button(t("Next", "下一页"), () => show([...cursors, next]), { kind: "small" });
  const place = h("span.muted");
  const pager = h(".row.pager", place, previous, following);
  let cursors = [null], next = null, shown, requests = 0;

  async function show(wanted) {
    const request = ++requests;
    const page = await load(wanted.at(-1));
    if (request !== requests) return;
    if (!page.items.length && wanted.length > 1) return show(wanted.slice(0, -1));
    [cursors, next] = [wanted, page.next];
    previous.disabled = cursors.length === 1;
    following.disabled = next === null;
    pager.hidden = previous.disabled && following.disabled;
    fill(place, t(`Page ${cursors.length}`, `第 ${cursors.length} 页`));
    // Drawing the same rows again would only take the keyboard's focus away.
    if (shown === (shown = JSON.stringify(page.items))) return;
    fill(body, page.items.length ? table(columns, page.items) : empty);
  }

  await show(cursors);
  return Object.assign(h("div", body, pager), { refresh: () => show(cursors), restart: () => show([null]) });
}
