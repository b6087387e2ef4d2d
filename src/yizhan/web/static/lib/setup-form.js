// Forms for settings that can be tried before they are saved.

import { Refused } from "./api.js";
import { fill, h } from "./dom.js";
import { form, toast } from "./ui.js";
import { t } from "./words.js";

export const SECRET = { type: "password", autocomplete: "new-password" };

/** A form with a second button. `test` resolves to what it found, and saves nothing. */
export function testedForm({ fields, test, save }) {
  const found = h("p.setup-found", { role: "status" });
  let testing = false;
  async function send(values) {
    fill(found);
    if (testing) return fill(found, t("It works: ", "连接成功："), (await test(values)).found);
    await save(values);
    toast(t("Saved", "已保存"));
  }
  const node = form({ fields, submit: t("Save", "保存"), send });
  const tester = h("button.button", t("Test", "测试"));
  node.addEventListener("submit", ({ submitter }) => (testing = submitter === tester), { capture: true });
  node.addEventListener("input", () => fill(found));
  node.lastChild.append(tester);
  node.lastChild.before(found);
  return node;
}

export const listOf = (text) => text.split(/[\n,，]/).map((each) => each.trim()).filter(Boolean);

/** A field for which of somebody else's groups make up each of ours. `groupsOf` reads it back. */
export const groupsField = (groups, hint, placeholder) => ({
  name: "groups",
  label: t("Groups", "分组"),
  type: "textarea",
  rows: 3,
  value: Object.entries(groups ?? {}).flatMap(([ours, theirs]) => theirs.map((name) => `${ours}: ${name}`)).join("\n"),
  hint,
  placeholder,
});

export function groupsOf(text) {
  const groups = new Map();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, ours, theirs] = line.match(/^\s*([^:：]+?)\s*[:：]\s*(\S.*?)\s*$/) ?? [];
    if (!ours) throw new Refused(t(`Write “${line}” as our group, a colon, and theirs.`, `请把“${line}”写成“驿站的分组: 对方的分组”。`), 422);
    groups.set(ours, [...(groups.get(ours) ?? []), theirs]);
  }
  return Object.fromEntries(groups);
}
