// The test set: its questions, its score, and real questions to add to it.

import { api, Refused } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card, empty, input, stats, time, toast } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";

const PATH = "/api/quality/tests";
const NO_ANSWER = t("The documents have no answer", "文档中没有答案");
const RESULTS = {
  right: [t("Right", "答对"), "good"],
  wrong: [t("Wrong", "答错"), "bad"],
  offered: [t("Offered", "给出线索"), "warn"],
  missed: [t("Missed", "没找到"), "bad"],
  declined: [t("Declined", "正确拒答"), "good"],
};

/** `trace` is the turn that a real question came from. */
export function addQuestion({ question = "", source = "", trace = null }, done) {
  async function send({ none, ...values }) {
    if (!none && !values.expected.trim() && !values.source.trim()) throw new Refused(t("Say what is expected.", "请填写预期内容。"), 422);
    await api.post(`${PATH}/questions`, { ...values, trace, ...(none && { expected: "", source: "" }) });
    toast(t("It is in the test set", "已加入测试集"));
    await done?.();
  }
  ask({
    title: t("Add a test question", "添加测试问题"),
    fields: [
      { name: "question", label: t("Question", "问题"), value: question, required: true },
      { name: "expected", label: t("Words that the answer must have", "答案必须包含的文字"), hint: t("As the document has them, such as 15 days.", "按文档原文填写，例如 15天。") },
      { name: "source", label: t("Document that it must cite", "必须引用的文档"), value: source },
      { name: "none", type: "checkbox", label: NO_ANSWER },
    ],
    submit: t("Add", "添加"),
    send,
  });
}

const importSheet = (done) =>
  ask({
    title: t("Import questions", "导入问题"),
    about: t('The columns are question, and expected or source. Write "no answer" where the documents have none.', "表头为“问题”，以及“答案”或“来源”。文档中没有答案的，填“无答案”。"),
    fields: [{ name: "files", type: "file", label: t("Spreadsheet", "表格"), accept: ".xlsx,.xlsm,.xls,.ods,.csv,.tsv", required: true }],
    submit: t("Import", "导入"),
    async send({ files }) {
      const body = new FormData();
      body.append("file", files[0]);
      const added = await api.post(`${PATH}/import`, body);
      toast(t(`${added.new} new, ${added.changed} changed`, `新增 ${added.new} 条，修改 ${added.changed} 条`));
      await done();
    },
  });

const remove = ({ id, question }, done) =>
  ask({ title: t("Remove this question?", "移除这个问题？"), about: question, submit: t("Remove", "移除"), danger: true, send: () => api.delete(`${PATH}/questions/${id}`).then(done) });

function score({ last, before, better, worse, running }) {
  const tile = ([key, [label]]) => ({ label, value: number(last.counts[key]), note: before && t(`was ${before.counts[key]}`, `上次 ${before.counts[key]}`) });
  const compared = before && t(` · ${better} better and ${worse} worse than the run before`, ` · 比上次好 ${better} 条，差 ${worse} 条`);
  return [
    last && stats(Object.entries(RESULTS).map(tile)),
    (running || last) && h("p.muted", { role: "status" }, running ? t("Running…", "正在运行…") : [time(last.at), compared]),
  ];
}

function described({ question, expected, source, cited }) {
  const wanted = [expected && `“${expected}”`, source].filter(Boolean).join(" · ") || NO_ANSWER;
  return h(".tools-text", h("strong.verbatim", question), h("span.muted", t("Expected: ", "预期："), wanted), cited && h("span.muted", t("Cited: ", "引用："), cited));
}

function outcome({ result, previous }) {
  if (!result) return badge(t("Not run", "未运行"));
  return h("span.row", badge(...RESULTS[result]), previous && previous !== result && h("small.muted", t("was ", "上次 "), RESULTS[previous][0]));
}

export async function tests(follow) {
  const summary = h(".stack"), misses = input({ type: "checkbox", onchange: () => list.restart() });
  const showScore = async () => fill(summary, score(await api.get(PATH)));
  const refresh = () => Promise.all([showScore(), list.refresh(), recent.refresh()]);
  const list = await pagedTable({
    load: (cursor) => api.get(`${PATH}/questions`, { cursor, misses: misses.checked }),
    empty: empty(t("No questions to show", "没有可显示的问题"), t("Import a spreadsheet, or add what people asked.", "导入一张表格，或添加大家问过的问题。")),
    columns: [
      { label: t("Question", "问题"), kind: "main", cell: described },
      { label: t("Result", "结果"), cell: outcome },
      { kind: "actions", cell: (each) => button(t("Remove", "移除"), () => remove(each, refresh), { kind: "quiet", icon: "remove", iconOnly: true }) },
    ],
  });
  const recent = await pagedTable({
    load: (cursor) => api.get(`${PATH}/recent`, { cursor }),
    empty: h("p.muted", t("None yet.", "暂无。")),
    columns: [
      { label: t("Question", "问题"), kind: "main", cell: ({ question }) => h("span.verbatim", question) },
      { label: t("Answered from", "回答依据"), cell: ({ answered, source }) => (answered ? source : badge(t("Not answered", "未回答"), "warn")) },
      { kind: "actions", cell: (asked) => button(t("Add to the test set", "加入测试集"), () => addQuestion({ ...asked, source: asked.answered ? asked.source : "" }, refresh), { kind: "small" }) },
    ],
  });
  await showScore();
  follow("evaluations", refresh, 500);
  const actions = [
    button(t("Import", "导入"), () => importSheet(refresh)),
    button(t("Add a question", "添加问题"), () => addQuestion({}, refresh)),
    button(t("Run", "运行"), () => api.post(`${PATH}/runs`).then(showScore), { kind: "primary" }),
  ];
  const about = t("Each is asked as a chat with no model would ask it. Nothing is sent.", "按不使用模型的方式逐条提问，不会发送任何消息。");
  return [
    summary,
    card({ title: t("Test set", "测试集"), about, actions }, h("label.row", misses, t("Only misses", "只看未答对的")), list),
    card({ title: t("Lately asked", "最近的提问") }, recent),
  ];
}
