import { address, api, randomId } from "../../lib/api.js";
import { barChart, ringChart } from "../../lib/charts.js";
import { h } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card, dialog, empty, heading, stats } from "../../lib/ui.js";
import { language, number, say, t } from "../../lib/words.js";
import { day, keepFresh, live, monthPicker, whose } from "../../pages/people/whose.js";

const MOST_PARTS = 6;
const money = (amount, currency) => number(amount, { style: "currency", currency, maximumFractionDigits: 2 });
const pathOf = ({ key }) => `/api/me/ledger/entries/${encodeURIComponent(key)}`;

function parts(sums, categories) {
  const all = Object.entries(sums).map(([key, sum]) => ({ name: say(categories[key]), value: Number(sum) })).sort((a, b) => b.value - a.value);
  if (all.length <= MOST_PARTS) return all;
  const rest = all.splice(MOST_PARTS - 1);
  return [...all, { name: t("the rest", "其余"), value: rest.reduce((sum, { value }) => sum + value, 0) }];
}

function budgetTile({ category, amount, currency }, totals, categories) {
  const sums = totals.find((each) => each.currency === currency);
  const left = amount - ((category ? sums?.by_category[category] : sums?.spent) ?? 0), gap = money(Math.abs(left), currency);
  return {
    label: t("Budget", "预算") + (category && ` · ${say(categories[category])}`),
    value: money(amount, currency),
    note: left < 0 ? t(`${gap} over`, `超支 ${gap}`) : t(`${gap} left`, `还剩 ${gap}`),
  };
}

function charts({ totals, categories, budgets }) {
  const [main, ...others] = totals;
  if (!main) return null;
  const { currency } = main, [spent, daily, shares] = [t("Spent", "支出"), t("Spent each day", "每日支出"), t("By category", "分类占比")];
  const tiles = [
    { label: spent, value: money(main.spent, currency) },
    { label: t("Earned", "收入"), value: money(main.earned, currency) },
    ...budgets.map((budget) => budgetTile(budget, totals, categories)),
    ...others.map((other) => ({
      label: t(`Spent in ${other.currency}`, `${other.currency} 支出`),
      value: money(other.spent, other.currency),
      note: other.earned > 0 && t(`Earned ${money(other.earned, other.currency)}`, `收入 ${money(other.earned, other.currency)}`),
    })),
  ];
  const bars = { title: daily, labels: main.by_day.map((_, at) => String(at + 1)), series: [{ name: spent, values: main.by_day.map(Number) }] };
  const ring = { title: shares, parts: parts(main.by_category, categories), format: (sum) => money(sum, currency) };
  const unit = badge(currency);
  return [
    h(".ledger-totals", stats(tiles)),
    main.spent > 0 && h(".columns", card({ title: daily, actions: unit }, barChart(bars)), card({ title: shares }, h(".ledger-ring", ringChart(ring)))),
  ];
}

function edit(entry, categories, done) {
  const options = Object.fromEntries(Object.entries(categories).map(([key, name]) => [key, say(name)]));
  const fields = [
    { name: "item", label: t("What", "项目"), maxlength: 100 },
    { name: "amount", label: t("Amount", "金额"), type: "number", min: 0.01, max: 9999999999, step: 0.01, required: true },
    { name: "currency", label: t("Currency", "币种"), pattern: "[A-Za-z]{3}", required: true },
    { name: "category", label: t("Category", "分类"), options },
    { name: "day", label: t("Day", "日期"), type: "date", required: true },
  ];
  // One dialog is one entry, even if it is corrected before it is saved again.
  const key = randomId();
  function send(values) {
    const body = { ...values, amount: values.amount.toFixed(2), currency: values.currency.toUpperCase() };
    return (entry.key ? api.put(pathOf(entry), body) : api.post("/api/me/ledger/entries", body, key)).then(done);
  }
  const title = entry.key ? t("Correct the entry", "修改记录") : t("Add an entry", "记一笔");
  ask({ title, fields: fields.map((field) => ({ ...field, value: entry[field.name] })), submit: t("Save", "保存"), send });
}

const remove = (entry, done) =>
  ask({
    title: t("Delete this entry?", "删除这笔记录？"),
    about: `${entry.item} ${money(entry.amount, entry.currency)}`,
    submit: t("Delete", "删除"),
    danger: true,
    send: () => api.delete(pathOf(entry)).then(done),
  });

function importStatement(done) {
  const auto = t("As the file shows", "按文件判断");
  const fields = [
    { name: "file", label: t("Statement", "账单文件"), type: "file", accept: ".csv,.tsv,.xlsx,.xls,.ods", required: true },
    { name: "dates", label: t("Dates", "日期"), options: { "": auto, "day-first": t("day-first", "日在前"), "month-first": t("month-first", "月在前") } },
    { name: "spending", label: t("Spending is", "支出是"), options: { "": auto, negative: t("negative", "负数"), positive: t("positive", "正数") } },
  ];
  async function send({ file: [file], ...hints }) {
    const body = new FormData();
    for (const [name, value] of Object.entries({ file, ...hints, language })) body.append(name, value);
    const report = await api.post("/api/me/ledger/import", body);
    await done();
    const month = report.last_day?.slice(0, 7);
    const link = month && h("a", { href: `#/ledger//${month}`, onclick: () => shown.close() }, t(`Show ${month}`, `查看 ${month}`));
    const shown = dialog(file.name, report.text.split("\n\n").map((line) => h("p", line)), link);
  }
  const about = t("From Alipay, WeChat Pay or a bank. What is in your ledger already is left out.", "支持支付宝、微信支付和银行账单，账本里已有的不会重复记。");
  ask({ title: t("Import a statement", "导入账单"), about, fields, submit: t("Import", "导入"), send });
}

export default async function render(page) {
  const [person = "", asked = ""] = page.path;
  let ledger;
  const top = await live(async () => (ledger = await api.get("/api/me/ledger", { person, month: asked })), charts);
  const { month, today, currency, categories } = ledger;
  const refresh = () => Promise.all([top.refresh(), list.refresh()]);
  const actions = (entry) => [
    button(t("Correct", "修改"), () => edit(entry, categories, refresh), { kind: "quiet", icon: "edit", iconOnly: true }),
    button(t("Delete", "删除"), () => remove(entry, refresh), { kind: "quiet", icon: "remove", iconOnly: true }),
  ];
  const list = await pagedTable({
    load: (cursor) => api.get("/api/me/ledger/entries", { person, month, cursor }),
    empty: empty(t("Nothing was recorded this month", "这个月还没有记账"), t("In chat, say “lunch 12.50”.", "在聊天里说“午饭 35”就能记账。")),
    columns: [
      { label: t("Day", "日期"), cell: (entry) => h("time", { datetime: entry.day }, day(entry.day)) },
      { label: t("What", "项目"), cell: ({ item }) => h("span.verbatim", item) },
      { label: t("Category", "分类"), cell: ({ category }) => badge(say(categories[category]), category === "income" && "good") },
      { label: t("Amount", "金额"), kind: "number", cell: (entry) => (entry.category === "income" ? "+" : "") + money(entry.amount, entry.currency) },
      ...(person ? [] : [{ kind: "actions", cell: actions }]),
    ],
  });
  keepFresh(page, refresh);
  const blank = { currency, category: "food", day: today.startsWith(month) ? today : `${month}-01` };
  const own = [
    button(t("Import", "导入"), () => importStatement(refresh)),
    h("a.button", { href: address("/api/me/ledger/export", { month }), download: true }, t("Export", "导出")),
    button(t("Add an entry", "记一笔"), () => edit(blank, categories, refresh), { kind: "primary", icon: "add" }),
  ];
  top.classList.add("ledger-top");
  return [heading(t("Ledger", "账本"), t("Where the money went.", "钱都花在了哪里。"), person ? whose(person) : own), monthPicker("ledger", person, month), top, card({}, list)];
}
