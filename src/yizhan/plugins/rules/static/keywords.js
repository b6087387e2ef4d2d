import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card, empty, facts, form, input, time, toast } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";

const MATCHES = { contains: t("Contains", "包含"), exact: t("Exact", "精确"), fuzzy: t("Fuzzy", "模糊"), regex: t("Regex", "正则") };

export const ruleFields = ({ match, pattern, reply } = {}) => [
  { name: "pattern", label: t("Pattern", "关键词"), value: pattern, required: true, maxlength: 2000 },
  { name: "match", label: t("Match", "匹配方式"), options: MATCHES, value: match },
  { name: "reply", label: t("Reply", "回复"), type: "textarea", value: reply, required: true },
];

export function tester() {
  const found = h("div", { "aria-live": "polite" });
  async function send(asked) {
    const { intents, rule } = await api.get("/api/rules/trial", asked);
    const none = h("span.muted", t("None", "无"));
    const answer = rule && h(".rules-text", h(".row", h("strong", rule.pattern), badge(MATCHES[rule.match])), rule.reply);
    const named = intents.length ? h(".row", intents.map((name) => badge(name, "accent"))) : none.cloneNode(true);
    fill(found, facts([[t("Rule", "命中规则"), answer ?? none], [t("Intents", "意图"), named]]));
  }
  const fields = [{ name: "q", label: t("Try a message", "试一条消息"), required: true, maxlength: 2000 }];
  return card({}, h(".rules-tester", form({ fields, submit: t("Test", "测试"), send }), found));
}

function actions(rule, done) {
  const path = rule.id === null ? `/api/rules/configured/${rule.key}` : `/api/rules/imported/${rule.id}`;
  const about = rule.id !== null && t(`Importing ${rule.source} again undoes this.`, `再次导入 ${rule.source} 会覆盖这次修改。`);
  const seen = { match: rule.match, pattern: rule.pattern, reply: rule.reply };
  const edit = () => ask({ title: t("Edit the rule", "编辑规则"), about, fields: ruleFields(rule), submit: t("Save", "保存"), send: (draft) => api.put(path, { ...draft, seen }).then(done) });
  const remove = () => ask({ title: t("Remove this rule?", "删除这条规则？"), about: rule.pattern, submit: t("Remove", "删除"), danger: true, send: () => api.delete(path).then(done) });
  return h(
    "span",
    button(t("Edit", "编辑"), edit, { kind: "quiet", icon: "edit", iconOnly: true }),
    button(t("Remove", "删除"), remove, { kind: "quiet", icon: "remove", iconOnly: true }),
  );
}

const importSheet = (done) =>
  ask({
    title: t("Import a spreadsheet", "导入表格"),
    about: t("It needs the columns pattern and reply, and may have match. Its rules replace those from a file of the same name.", "需要“关键词”和“回复”两列，可选“匹配方式”。同名文件之前导入的规则会被替换。"),
    fields: [{ name: "sheet", type: "file", label: t("Excel or CSV file", "Excel 或 CSV 文件"), required: true }],
    submit: t("Import", "导入"),
    async send({ sheet }) {
      const body = new FormData();
      body.append("file", sheet[0]);
      const { rules } = await api.post("/api/rules/imported", body);
      toast(t(`Rules imported: ${rules}`, `已导入 ${rules} 条规则`));
      await done();
    },
  });

export async function keywords(follow) {
  const find = t("Find a rule", "查找规则");
  const search = input({ type: "search", placeholder: find, "aria-label": find, maxlength: 2000, oninput: () => list.restart() });
  const list = await pagedTable({
    load: (cursor) => api.get("/api/rules", { cursor, q: search.value }),
    empty: empty(t("No rules to show", "没有规则"), t("A rule gives a fixed reply to a keyword, at once and at no cost.", "规则对关键词给出固定回复，即时且不花钱。")),
    columns: [
      { label: t("Rule", "规则"), kind: "main", cell: (rule) => h(".rules-text", h("strong", rule.pattern), h("span.muted.rules-clipped", rule.reply)) },
      { label: t("Match", "匹配方式"), cell: (rule) => badge(MATCHES[rule.match]) },
      { label: t("From", "来源"), cell: (rule) => h("span.muted", rule.source) },
      { label: t("Hits", "命中"), kind: "number", cell: (rule) => number(rule.hits) },
      { label: t("Last hit", "最近命中"), cell: (rule) => (rule.last_hit ? time(rule.last_hit) : "–") },
      { kind: "actions", cell: (rule) => actions(rule, () => list.refresh()) },
    ],
  });
  follow(["rules:changed", "messages:posted"], list.refresh, 2000);
  const add = () => ask({ title: t("Add a rule", "添加规则"), fields: ruleFields(), submit: t("Save", "保存"), send: (draft) => api.post("/api/rules", draft).then(list.refresh) });
  const bar = h(
    ".row.rules-bar",
    search,
    button(t("Import a spreadsheet", "导入表格"), () => importSheet(list.restart), { icon: "file" }),
    button(t("Add a rule", "添加规则"), add, { kind: "primary", icon: "add" }),
  );
  return [tester(), card({}, bar, list)];
}
