import { api, isRunning } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { badge, button, card, empty, heading, tabs, time } from "../lib/ui.js";
import { number, t } from "../lib/words.js";

const testSet = isRunning("knowledge") && (await import("../plugins/knowledge/test_set.js"));

const NOBODY = t("Nobody named", "未选出");
const FALLBACKS = { unsure: t("Unsure", "没把握"), invalid: NOBODY, failed: t("Failed", "路由失败") };
const share = (part) => number(part, { style: "percent" });
const quote = (text) => text || t("(erased)", "（已删除）");

async function feedback(follow) {
  const list = await pagedTable({
    load: (cursor) => api.get("/api/quality/feedback", { cursor }),
    empty: empty(t("No feedback yet", "还没有反馈"), t("People send /good or /bad after an answer.", "大家可以在回答之后发送 /good 或 /bad。")),
    columns: [
      { label: t("Question and reply", "问答"), kind: "main", cell: ({ question, reply, opinion }) => h(".tools-text", h("strong.verbatim", quote(question)), h("span.muted", reply), opinion.note && h("q.verbatim", opinion.note)) },
      { label: t("Opinion", "评价"), cell: ({ opinion }) => (opinion.good ? badge(t("Helpful", "有帮助"), "good") : badge(t("Wrong", "不对"), "bad")) },
      { label: t("From", "来自"), cell: ({ opinion }) => opinion.person },
      { label: t("When", "时间"), cell: ({ opinion }) => time(opinion.at) },
      { kind: "actions", cell: ({ question, opinion }) => testSet && question && button(t("Add to the test set", "加入测试集"), () => testSet.addQuestion({ question, trace: opinion.trace }), { kind: "quiet", icon: "add", iconOnly: true }) },
    ],
  });
  follow("messages:posted", list.refresh, 2000);
  return card({}, list);
}

function specialists() {
  const part = (label, key) => ({ label, kind: "number", cell: (row) => share(row[key] / row.turns) });
  return pagedTable({
    load: async () => ({ items: (await api.get("/api/quality/routing")).specialists, next: null }),
    empty: empty(t("Nothing has been routed yet", "还没有路由记录")),
    columns: [
      { label: t("Specialist", "专家"), cell: (row) => h("strong", row.specialist || NOBODY) },
      { label: t("Turns", "次数"), kind: "number", cell: (row) => number(row.turns) },
      { label: t("Confidence", "置信度"), kind: "number", cell: (row) => share(row.mean_confidence) },
      part(t("Fell back", "回退"), "fallbacks"),
      part(t("Passed on", "转交"), "passed_on"),
      part(t("Did not know", "不知道"), "unknown"),
      { label: t("Helpful / wrong", "好评 / 差评"), kind: "number", cell: (row) => `${row.good} / ${row.bad}` },
      { label: t("Time to choose", "路由耗时"), kind: "number", cell: (row) => number(Math.round(1000 * row.mean_seconds), { style: "unit", unit: "millisecond" }) },
    ],
  });
}

async function routing(follow) {
  const { routing: on, specialists: known } = await api.get("/api/quality/routing");
  if (!on && !known.length) {
    const hint = t("With agent.mode set to router, a small model call picks a specialist for each message.", "把 agent.mode 设为 router 后，每条消息会先由模型挑选一位专家。");
    return card({}, empty(t("The router is off", "路由未开启"), hint, h("a.button", { href: "#/settings/file" }, t("Open Settings", "打开设置"))));
  }
  const summary = await specialists();
  const list = await pagedTable({
    load: (cursor) => api.get("/api/quality/routes", { cursor }),
    empty: h("p.muted", t("None yet.", "暂无。")),
    columns: [
      { label: t("Question", "问题"), kind: "main", cell: ({ question }) => h(".tools-text", quote(question)) },
      { label: t("Sent to", "分配给"), cell: ({ route }) => (route.fallback ? badge(FALLBACKS[route.fallback], "warn") : [route.specialist, route.passed_to].filter(Boolean).join(" → ")) },
      { label: t("Confidence", "置信度"), kind: "number", cell: ({ route }) => share(route.confidence) },
      { label: t("When", "时间"), cell: ({ route }) => time(route.at) },
    ],
  });
  follow("messages:posted", () => Promise.all([summary.refresh(), list.refresh()]), 3000);
  return [
    card({ title: t("By specialist", "各专家表现"), about: t("Over the latest 1,000 routed turns.", "统计最近 1,000 次路由。") }, summary),
    card({ title: t("Latest choices", "最近的路由") }, list),
  ];
}

export default async function render({ path, follow }) {
  const shown = [
    isRunning("handoff") && { name: "feedback", label: t("Feedback", "反馈"), view: feedback },
    testSet && { name: "tests", label: t("Test set", "测试集"), view: testSet.tests },
    { name: "routing", label: t("Routing", "路由"), view: routing },
  ].filter(Boolean);
  return [
    heading(t("Quality", "回答质量"), t("What people thought of the answers, how your test questions score, and how well the router chose.", "大家对回答的评价、测试问题的得分，以及路由选得准不准。")),
    tabs(shown.map(({ name, label }, at) => ({ href: at ? `#/quality/${name}` : "#/quality", label }))),
    await (shown.find(({ name }) => name === path[0]) ?? shown[0]).view(follow),
  ];
}
