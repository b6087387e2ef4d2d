import { api, session } from "../lib/api.js";
import { barChart, lineChart } from "../lib/charts.js";
import { fill, h } from "../lib/dom.js";
import { table } from "../lib/table.js";
import { badge, card, empty, heading, stats, tabs, time } from "../lib/ui.js";
import { date, language, number, t } from "../lib/words.js";
import { chatAddress, keepFresh, VERDICTS } from "./conversations/parts.js";

const SPANS = { week: t("7 days", "7 天"), day: t("24 hours", "24 小时"), month: t("30 days", "30 天") };
const STATES = {
  up: [t("Connected", "已连接"), "good"],
  down: [t("Failing", "异常"), "bad"],
  unknown: [t("Not connected yet", "尚未连接"), "warn"],
  off: [t("Turned off", "已停用")],
};
const MODEL_STATES = { ...STATES, up: [t("No failure seen", "未见异常"), "good"] };
const { ignored, ...REPLIES } = VERDICTS;
const CATEGORIES = { ...REPLIES, failed: [t("Stopped or unreadable", "已停止或无法读取"), "bad"], other: [t("Command or courtesy", "命令或寒暄")], ignored };

const ratio = (part, whole) => (whole ? part / whole : null);
const asked = (sums) => sums.answered + sums.unknown + sums.held + sums.failed;
const short = (value) => number(value, { notation: "compact", maximumSignificantDigits: 3 });
const percent = (share) => number(share, { style: "percent" });
const seconds = (value) => `${number(value, { maximumSignificantDigits: 2 })} ${t("s", "秒")}`;

const MEASURES = [
  {
    title: t("Share answered", "回答率"),
    note: () => t("of questions and requests", "占提问和请求"),
    of: (sums) => ratio(sums.answered, asked(sums)),
    format: percent,
    share: true,
  },
  {
    title: t("Time to reply", "回复用时"),
    note: () => t("on average", "平均值"),
    of: (sums) => ratio(sums.seconds, sums.answered + sums.unknown),
    format: seconds,
  },
  {
    title: t("Cost", "费用"),
    note: ({ model_calls: calls, unpriced_calls: unpriced }) =>
      unpriced
        ? t(`no price is set for ${short(unpriced)} of ${short(calls)} model calls`, `${short(calls)} 次模型调用中有 ${short(unpriced)} 次未设置价格`)
        : t(`model calls: ${short(calls)}`, `调用模型 ${short(calls)} 次`),
    of: (sums) => (sums.model_calls ? sums.cost : null),
    format: short,
    chart: barChart,
  },
  {
    title: t("Cache hits", "缓存命中"),
    note: () => t("of prompt tokens", "占输入 token"),
    of: (sums) => ratio(sums.cached_tokens, sums.prompt_tokens),
    format: percent,
    share: true,
  },
];

function charts({ periods, totals }, span) {
  const turns = asked(totals) + totals.other + totals.ignored;
  if (!turns && !totals.model_calls) {
    const chat = h("a.button", { href: "#/chat" }, t("Ask a question", "去提问"));
    return card({}, empty(t("No messages in this period", "这段时间没有消息"), t("Charts appear once people write.", "有人发消息后，这里会显示图表。"), chat));
  }
  const style = span === "day" ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } : { month: "numeric", day: "numeric" };
  const labels = periods.map(({ start }) => date(start, { ...style, timeZone: session.timezone }));
  const over = (read) => periods.map((period) => read(period.totals));
  const tile = ({ title, note, of, format }) => ({ label: title, value: of(totals) === null ? "–" : format(of(totals)), note: note(totals) });
  function trend({ title, of, format, share, chart = lineChart }) {
    // In quarters, which are the chart's four steps, so that the scale never runs past 100%.
    const values = over((sums) => (share && of(sums) !== null ? 4 * of(sums) : of(sums)));
    const scaled = share ? (value) => format(value / 4) : format;
    return card({ title }, chart({ title, labels, format: scaled, series: [{ name: title, values }] }));
  }
  const title = t("Turns", "处理量"), series = Object.entries(CATEGORIES).map(([kind, [name]]) => ({ name, values: over((sums) => sums[kind]), grey: kind === "ignored" }));
  return [
    stats([{ label: title, value: number(turns), note: t("a burst counts once", "连续消息计一次") }, ...MEASURES.map(tile)]),
    card({ title }, barChart({ title, labels, series, format: short })),
    h(".overview-trends", MEASURES.filter(({ of }) => of(totals) !== null).map(trend)),
  ];
}

function links(title, list, items, states, none) {
  const line = ({ name, kind, state, problem }) =>
    h(".overview-link", h("strong", name), h("span.muted", kind), badge(...states[state]), problem && h("p.problem", problem));
  const actions = h("a.button.small", { href: `#/settings/${list}` }, t("Manage", "管理"));
  return card({ title, actions }, items.length ? items.map(line) : h("p.muted", none));
}

const health = ({ channels, models, config_broken, search, plugins }) => [
  Object.entries(plugins).map(([name, why]) => h("p.problem", t(`The plugin ${name} could not be loaded. `, `插件 ${name} 加载失败。`), why)),
  search.length > 0 && h("p.problem", t("Answers go by keywords for now. ", "目前只按关键词回答。"), search.join(" ")),
  config_broken && h("a.problem", { href: "#/settings/file" }, t("config.yaml has a mistake, so its last good version is in force.", "config.yaml 有错误，当前仍在使用上一个正确的版本。")),
  h(
    ".columns",
    links(t("Channels", "渠道"), "channels", channels, STATES, t("Only web chat so far.", "目前只有网页聊天。")),
    links(t("Models", "模型"), "models", models, MODEL_STATES, t("None, so answers are quoted from documents.", "没有模型，回答直接引用文档。")),
  ),
];

const DECISION_COLUMNS = [
  { label: t("When", "时间"), cell: ({ at }) => time(at) },
  { label: t("Chat", "会话"), cell: (row) => h("a", { href: chatAddress(row.chat, row.message) }, row.chat_name || row.chat) },
  { label: t("Message", "消息"), cell: ({ asked }) => h(".overview-text", asked) },
  { label: t("Decision", "结果"), cell: (row) => badge(...CATEGORIES[row.counts_as]) },
  { label: t("Reason", "原因"), cell: ({ reason }) => h(".overview-text.muted", reason) },
];

const decisions = (rows) => rows.length > 0 && card({ title: t("Recent decisions", "最近的处理") }, table(DECISION_COLUMNS, rows));

/** A part of the page that is drawn again only when its data has changed. */
function part(address, query, draw) {
  const node = h(".overview-part");
  let shown;
  async function load() {
    const data = await api.get(`/api/overview/${address}`, query);
    if (shown !== (shown = JSON.stringify(data))) fill(node, draw(data));
  }
  return { node, load };
}

export default async function render(page) {
  const span = Object.hasOwn(SPANS, page.path[0]) ? page.path[0] : "week";
  const parts = [part("activity", { span }, (data) => charts(data, span)), part("health", {}, health), part("decisions", { language }, decisions)];
  const load = () => Promise.all(parts.map((each) => each.load()));
  await load();
  keepFresh(page, "messages:posted", load, 3000);
  return [
    heading(t("Overview", "概览"), t("What was asked, how it went, and what it cost.", "问了多少、答得怎样、花了多少。")),
    tabs(Object.entries(SPANS).map(([name, label]) => ({ href: `#/overview/${name}`, label }))),
    parts.map(({ node }) => node),
  ];
}
