// The console's components. Each returns a DOM node.

import { randomId, Refused } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { date, t } from "./words.js";

export const heading = (title, about, ...actions) =>
  h("header.page-head", h("div", h("h1", title), about && h("p.muted", about)), h(".row", actions));

export const card = ({ title, about, actions }, ...children) =>
  h(
    "section.card",
    title && h("header", h("div", h("h2", title), about && h("p.muted", about)), h(".row", actions)),
    children,
  );

/** Tiles of { label, value, note }. */
export const stats = (tiles) =>
  h(".stats", tiles.map(({ label, value, note }) => h(".card", h(".muted", label), h("strong", value), h("small.muted", note))));

/** `tone` is good, warn, bad or accent. */
export const badge = (text, tone) => h("span.badge", { class: tone }, text);

export const empty = (title, hint, action, symbol = "inbox") =>
  h(".empty", icon(symbol), h("h3", title), hint && h("p.muted", hint), action);

/** This year's dates leave the year to the tooltip. */
export function time(at) {
  const then = new Date(at * 1000), recent = then.getFullYear() === new Date().getFullYear();
  const short = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };
  return h("time", { datetime: then.toISOString(), title: date(at) }, date(at, recent ? short : undefined));
}

/** The lines that explain a turn, its verdict first. */
export const traceOf = (lines) => h("ol.trace", lines.map((line) => h("li.verbatim", line)));

/** Pairs of a label and its value. */
export const facts = (pairs) => h("dl.facts", pairs.map(([label, value]) => [h("dt", label), h("dd", value)]));

/** Links of { href, label } to this page's own sub-paths. The first is shown when none matches. */
export function tabs(links) {
  const current = links.find(({ href }) => href === location.hash) ?? links[0];
  return h("nav.tabs", links.map((link) => h("a", { href: link.href, "aria-current": link === current && "page" }, link.label)));
}

/** Takes no second press until `work` has ended. Unlike `disabled`, this keeps the keyboard's focus. */
async function busy(node, work) {
  if (node.ariaBusy) return;
  node.ariaBusy = "true";
  try {
    await work();
  } finally {
    node.ariaBusy = null;
  }
}

/** `kind` is any of primary, danger, quiet and small. With `iconOnly` the label is its tooltip. */
export function button(label, act, { kind, icon: symbol, iconOnly } = {}) {
  const named = iconOnly ? { "aria-label": label, title: label, "data-icon": true } : {};
  const onclick = () => busy(node, act);
  const node = h("button.button", { type: "button", class: kind, onclick, ...named }, symbol && icon(symbol), !iconOnly && label);
  return node;
}

/** `type` is an input's, or textarea. `options`, an object from value to label, makes a menu. */
export function input({ options, value, type = "text", ...attributes }) {
  if (options) {
    const choices = Object.entries(options).map(([key, label]) => h("option", { value: key, selected: key === value }, label));
    return h("select", attributes, choices);
  }
  if (type === "textarea") return h("textarea", { rows: 4, ...attributes }, value);
  return h("input", { type, [type === "checkbox" ? "checked" : "value"]: value, ...attributes });
}

export function field({ label, hint, ...rest }) {
  const id = `field-${randomId()}`;
  const control = input({ id, "aria-describedby": hint && `${id}-hint`, ...rest });
  return h(".field", h("label", { for: id }, label), control, hint && h("small.muted", { id: `${id}-hint` }, hint));
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "file") return [...control.files];
  if (control.type === "number") return control.value === "" ? null : control.valueAsNumber;
  return control.value;
}

/** `fields` are arguments to `field`. `send` is given their values by name, and a refusal shows in the form. */
export function form({ fields, submit, send, danger, cancel }) {
  const problem = h("p.problem", { role: "alert" });
  async function attempt() {
    fill(problem);
    try {
      await send(Object.fromEntries(fields.map(({ name }) => [name, valueOf(node.elements.namedItem(name))])));
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      fill(problem, error.message);
    }
  }
  function onsubmit(event) {
    event.preventDefault();
    busy(node, attempt);
  }
  const confirm = h("button.button", { class: danger ? "danger" : "primary" }, submit);
  const node = h("form.form", { onsubmit }, fields.map(field), problem, h(".row", cancel && button(t("Cancel", "取消"), cancel), confirm));
  return node;
}

/** Opens at once. Escape closes it, and so does `.close()`. */
export function dialog(title, ...children) {
  const close = button(t("Close", "关闭"), () => node.close(), { kind: "quiet", icon: "close", iconOnly: true });
  const node = h("dialog", { "aria-label": title, onclose: () => node.remove() }, h("header", h("h2", title), close), children);
  document.body.append(node);
  node.showModal();
  node.querySelector("input, select, textarea")?.focus();
  return node;
}

/** A form in a dialog, which closes once `send` has worked. With no fields it asks for confirmation. */
export function ask({ title, about, fields = [], send, ...rest }) {
  const sendAndClose = async (values) => {
    await send(values);
    node.close();
  };
  const node = dialog(title, about && h("p.muted", about), form({ fields, send: sendAndClose, cancel: () => node.close(), ...rest }));
}

export const { toast } = window.oldPages;

/** Text to be copied, such as a token that is shown once. */
export function copyable(text) {
  const box = input({ value: text, readonly: true, "aria-label": t("Text to copy", "要复制的内容"), onfocus: () => box.select() });
  async function copy() {
    box.select();
    // The clipboard's API is missing on plain HTTP.
    await (navigator.clipboard?.writeText(text) ?? document.execCommand("copy"));
    toast(t("Copied", "已复制"));
  }
  return h(".copyable", box, button(t("Copy", "复制"), copy, { icon: "copy" }));
}

export { randomId };
