import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card, empty, facts, heading, time } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";

const HABITS = {
  emoji: t("Emoji", "用表情"),
  full_stop: t("Ends with a full stop", "以句号结尾"),
  exclamation: t("Exclamation marks", "用感叹号"),
  question: t("Asks a question", "提问"),
  tilde: t("Tildes", "用波浪号"),
  lower_case: t("Begins in lower case", "小写开头"),
  lines: t("Several lines", "分多行"),
  markup: t("Lists and bold", "列表和加粗"),
};

const habit = ([name, share]) => [
  h("span", HABITS[name] ?? name),
  h(".style-bar", h("i", { style: { width: `${100 * share}%` } })),
  h("span.muted", number(share, { style: "percent" })),
];

const score = (done) =>
  ask({
    title: t("Score this style", "给文风打分"),
    about: t("The model answers what you once answered, with the style and without. Each reply takes two model calls.", "模型会带着和不带文风各答一遍你回复过的消息，每条需要调用两次模型。"),
    fields: [{ name: "replies", type: "number", label: t("Replies, at most", "最多用几条回复"), value: 20, min: 1, max: 100, required: true }],
    submit: t("Score", "打分"),
    send: (asked) => api.post("/api/style/scores", asked).then(done),
  });

function profile({ version, instruction }, actions) {
  const { length, words, habits } = version.traits;
  const about = facts([
    [t("Usual length", "常见长度"), t(`${length} characters`, `${length} 字`)],
    [t("Favourite words", "常用词"), words.length ? h(".row", words.map((word) => badge(word, "accent"))) : "–"],
    [t("Learned on", "学习来源"), version.channels.join(", ")],
  ]);
  const told = h("details", h("summary", t("What the model is told", "交给模型的说明")), h("p.muted", instruction));
  const title = t(`Version ${version.id}`, `第 ${version.id} 版`);
  return card({ title, actions }, h(".columns", h(".style-facts", about, told), h(".style-habits", Object.entries(habits).map(habit))));
}

export default async function render({ follow }) {
  const current = h("div");
  const use = (version) => api.put("/api/style", { version }).then(refresh);
  const figure = (key) => (row) => (row.score ? number(row.score[key], { minimumFractionDigits: 2, maximumFractionDigits: 2 }) : "–");
  const list = await pagedTable({
    load: (cursor) => api.get("/api/style/versions", { cursor }),
    empty: h("p.muted", t("None yet.", "暂无。")),
    columns: [
      { label: t("Version", "版本"), cell: ({ version }) => h("strong", version.id) },
      { label: t("Learned", "学习时间"), cell: ({ version }) => time(version.at) },
      { label: t("Messages", "消息数"), kind: "number", cell: ({ version }) => number(version.learned_from) },
      { label: t("Likeness", "相似度"), kind: "number", cell: figure("likeness") },
      { label: t("With no style", "不带文风时"), kind: "number", cell: figure("baseline") },
      { kind: "actions", cell: ({ version }) => (version.active ? badge(t("In use", "使用中"), "good") : button(t("Use this one", "使用此版"), () => use(version.id), { kind: "small" })) },
    ],
  });
  async function refresh() {
    const [inUse] = await Promise.all([api.get("/api/style"), list.refresh()]);
    const actions = [button(t("Score", "打分"), () => score(list.refresh), { kind: "small" }), button(t("Stop using", "停用"), () => use(0), { kind: "small" })];
    const hint = t("It is learned from what you write through a signed-in account, and takes at least 10 messages.", "文风从你本人账号发出的消息中学习，至少需要 10 条。");
    fill(current, inUse ? profile(inUse, actions) : card({}, empty(t("No style is in use", "未使用文风"), hint, null, "edit")));
  }
  await refresh();
  follow("style:changed", refresh);
  const learn = button(t("Learn from my messages", "从我的消息学习"), () => api.post("/api/style/versions").then(refresh), { kind: "primary" });
  return [heading(t("Style", "文风"), t("Answers that sound like you.", "让回答像你本人写的。"), learn), current, card({ title: t("Versions", "版本") }, list)];
}
