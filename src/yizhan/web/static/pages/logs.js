import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { badge, card, empty, heading, input } from "../lib/ui.js";
import { date, t } from "../lib/words.js";
import { keepFresh } from "./conversations/parts.js";

const LOOK_EVERY = 3000;
const LEVELS = { 0: t("All lines", "全部"), 30: t("Warnings and errors", "警告和错误"), 40: t("Errors", "仅错误") };

const levelBadge = (level) => (level >= 40 ? badge(t("Error", "错误"), "bad") : level >= 30 ? badge(t("Warning", "警告"), "warn") : badge(t("Info", "信息")));

export default async function render(page) {
  const level = input({ options: LEVELS, "aria-label": t("Level", "级别"), onchange: () => list.restart() });
  const words = input({ type: "search", maxlength: 200, placeholder: t("Filter", "筛选"), "aria-label": t("Filter", "筛选"), oninput: () => list.restart() });
  const list = await pagedTable({
    load: (cursor) => api.get("/api/logs", { cursor, level: level.value, q: words.value }),
    empty: empty(t("No lines to show", "没有日志"), t("New ones appear here as they are written.", "新日志会自动显示在这里。")),
    columns: [
      { label: t("When", "时间"), cell: ({ at }) => h("time", date(at, { dateStyle: "short", timeStyle: "medium" })) },
      { label: t("Level", "级别"), cell: ({ level }) => levelBadge(level) },
      { label: t("Line", "内容"), kind: "main", cell: ({ text }) => h(".logs-text.verbatim", text) },
    ],
  });
  keepFresh(page, [], list.refresh, 0, LOOK_EVERY);
  return [
    heading(t("Logs", "日志"), t("The last 1,000 lines since the server started, with secrets taken out.", "服务启动以来的最近 1000 行，密钥已隐去。"), words, level),
    card({}, h(".logs", list)),
  ];
}
