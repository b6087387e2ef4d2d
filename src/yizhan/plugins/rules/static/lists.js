import { api } from "../../lib/api.js";
import { barChart } from "../../lib/charts.js";
import { h } from "../../lib/dom.js";
import { pagedTable, table } from "../../lib/table.js";
import { ask, badge, button, card, empty, time } from "../../lib/ui.js";
import { date, number, t } from "../../lib/words.js";

const ENTRIES = "/api/rules/lists/entries";
const KINDS = { person: t("Person", "个人"), chat: t("Chat", "会话"), keyword: t("Keyword", "关键词") };
const DURATIONS = { "": t("For ever", "永久"), "1h": t("An hour", "1 小时"), "1d": t("A day", "1 天"), "7d": t("A week", "7 天"), "30d": t("30 days", "30 天") };

function stateOf({ blocked, unmatched }) {
  if (unmatched) return badge(blocked ? t("Block matches nobody", "屏蔽未匹配到任何人") : t("Allowance matches nobody", "放行未匹配到任何人"), "warn");
  return blocked ? badge(t("Blocked", "屏蔽"), "bad") : badge(t("Allowed", "放行"), "good");
}

const COLUMNS = [
  { label: t("Who or what", "对象"), cell: ({ subject }) => h("strong.verbatim", subject) },
  { label: t("Kind", "类型"), cell: ({ kind }) => KINDS[kind] },
  { label: t("List", "名单"), cell: stateOf },
  { label: t("Until", "截止"), cell: ({ until }) => (until ? time(until) : h("span.muted", DURATIONS[""])) },
];

function trend({ days, stopped, most_counted: most }) {
  const title = t("Stopped in the last 14 days", "最近 14 天拦截的消息"), counts = Object.values(stopped).flat();
  if (!counts.some(Boolean)) return card({ title }, h("p.muted", t("No block has stopped anything.", "还没有拦截过消息。")));
  const labels = days.map((day) => date(Date.parse(day) / 1000, { month: "numeric", day: "numeric", timeZone: "UTC" }));
  const series = Object.entries(stopped).map(([kind, values]) => ({ name: KINDS[kind], values }));
  const about = counts.includes(most) && t(`Counting stops at ${number(most)} of a kind in a day.`, `每类每天最多计到 ${number(most)}。`);
  return card({ title, about }, barChart({ title, labels, series }));
}

const add = (blocked, title, done) =>
  ask({
    title,
    fields: [
      { name: "kind", label: t("Kind", "类型"), options: KINDS },
      { name: "subject", label: t("Id or keyword", "ID 或关键词"), placeholder: "tg:42", required: true, autocapitalize: "none" },
      { name: "duration", label: t("For how long", "时长"), options: DURATIONS },
    ],
    submit: t("Save", "保存"),
    send: (entry) => api.post(ENTRIES, { ...entry, blocked, duration: entry.duration || null }).then(done),
  });

export async function lists() {
  const summary = await api.get("/api/rules/lists");
  const remove = (entry) => button(t("Remove", "移除"), () => api.post(`${ENTRIES}/remove`, entry).then(list.refresh), { kind: "small" });
  const list = await pagedTable({
    load: (cursor) => api.get(ENTRIES, { cursor }),
    empty: empty(t("The lists are empty", "名单是空的"), t("Block a person, a chat or a keyword, for a while or for good.", "可以临时或永久屏蔽某个人、会话或关键词。")),
    columns: [...COLUMNS, { kind: "actions", cell: remove }],
  });
  const [allow, block] = [t("Allow", "放行"), t("Block", "屏蔽")];
  const actions = [button(allow, () => add(false, allow, list.refresh)), button(block, () => add(true, block, list.refresh), { kind: "primary" })];
  const settings = h("a", { href: "#/settings/file" }, t("Settings", "设置"));
  return [
    trend(summary),
    card({ title: t("Entries", "名单"), actions }, list),
    summary.configured.length > 0 && card({ title: t("From config.yaml", "来自 config.yaml"), actions: settings }, table(COLUMNS, summary.configured)),
  ];
}
