// What went unanswered, and what staff have answered.

import { api } from "../../lib/api.js";
import { audienceFields } from "../../lib/audience.js";
import { fill, h } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card, empty, input, time, toast } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";
import { audience } from "./parts.js";
import { remarks, upload } from "./upload.js";

const ANSWER = { name: "answer", type: "textarea", label: t("Answer", "答案"), required: true, rows: 6 };

const fillGap = ({ question }, done) =>
  ask({
    title: t("Write the answer", "补充答案"),
    about: t("Both are saved as a document that everyone may read, so take out anything personal.", "问题和答案会保存为所有人可见的文档，请先删去个人信息。"),
    fields: [{ name: "question", label: t("Question", "问题"), value: question, required: true }, ANSWER],
    submit: t("Save", "保存"),
    async send({ question, answer }) {
      const name = [...question.replace(/[\\/"]/g, " ")].slice(0, 120).join("");
      const trouble = remarks(await upload(new File([`# ${question}\n\n${answer}\n`], `${name}.md`), ["everyone"], "keep_both"));
      toast(trouble || t("Saved", "已保存"), trouble ? "bad" : "good");
      await done();
    },
  });

export async function gaps() {
  const options = Object.fromEntries(["7", "30", "365"].map((days) => [days, t(`Last ${days} days`, `最近 ${days} 天`)]));
  const days = input({ options, value: "30", "aria-label": t("Period", "时间范围"), onchange: () => list.restart() });
  const list = await pagedTable({
    load: async () => ({ items: await api.get("/api/knowledge/gaps", { days: days.value }), next: null }),
    empty: empty(t("Nothing went unanswered", "没有答不上的问题"), t("Questions that the documents do not cover gather here.", "文档没有覆盖的问题会汇总在这里。")),
    columns: [
      { label: t("Question", "问题"), cell: ({ question }) => h("span.verbatim", question) },
      { label: t("People", "人数"), kind: "number", cell: ({ people }) => number(people) },
      { label: t("Times", "次数"), kind: "number", cell: ({ times }) => number(times) },
      { label: t("Last asked", "最近提问"), cell: (gap) => time(gap.last_asked) },
      { kind: "actions", cell: (gap) => button(t("Write the answer", "补充答案"), () => fillGap(gap, list.refresh), { kind: "small" }) },
    ],
  });
  return card({ title: t("Asked, and not covered", "问到了，但文档里没有"), about: t("From the latest 500 such questions.", "统计最近 500 次这样的提问。"), actions: days }, list);
}

function actions(saved, groups, done) {
  const path = `/api/knowledge/answers/${saved.id}`, submit = t("Save", "保存");
  const { fields, chosen } = audienceFields(groups, saved.audience);
  const edit = () => ask({ title: saved.question, fields: [{ ...ANSWER, value: saved.answer }], submit, send: (change) => api.patch(path, change).then(done) });
  const share = () =>
    ask({
      title: t("Who is given this answer?", "谁可以看到这条解答？"),
      about: t("If any group is ticked, only those groups. With nothing ticked, only whoever asked.", "勾选了分组则只有这些分组可见；都不勾选则仅提问者可见。"),
      fields,
      submit,
      send: (values) => api.patch(path, { audience: chosen(values) }).then(done),
    });
  const remove = () => ask({ title: t("Remove this answer?", "移除这条解答？"), about: saved.question, submit: t("Remove", "移除"), danger: true, send: () => api.delete(path).then(done) });
  const confirm = () => api.patch(path, { audience: ["everyone"] }).then(done);
  return [
    saved.withheld && button(t("Confirm for everyone", "确认公开"), confirm, { kind: "small" }),
    button(t("Change readers", "更改可见范围"), share, { kind: "small" }),
    button(t("Edit", "编辑"), edit, { kind: "quiet", icon: "edit", iconOnly: true }),
    button(t("Remove", "移除"), remove, { kind: "quiet", icon: "remove", iconOnly: true }),
  ];
}

function withheldNotice(count, done) {
  const about = t(
    "An earlier version gave them to everyone without asking, and some may be personal. Nobody is given them until you confirm.",
    "旧版本未经确认就向所有人公开了它们，其中可能有个人信息。在你确认之前，任何人都不会得到这些解答。",
  );
  const all = (label, audience) =>
    button(label, () => ask({ title: label, about, submit: t("Confirm", "确认"), send: () => api.post("/api/knowledge/answers/withheld", { audience }).then(done) }));
  const actions = [all(t("Confirm all for everyone", "全部确认公开"), ["everyone"]), all(t("Keep each to its asker", "全部仅提问者可见"), [])];
  return card({ title: t(`Withheld answers: ${count}`, `${count} 条解答已暂停使用`), about, actions });
}

export async function answers({ groups, follow }) {
  const notice = h("div");
  async function count() {
    const withheld = await api.get("/api/knowledge/answers/withheld");
    fill(notice, withheld > 0 && withheldNotice(withheld, refresh));
    notice.hidden = withheld === 0;
  }
  const refresh = () => Promise.all([list.refresh(), count()]);
  const list = await pagedTable({
    load: (cursor) => api.get("/api/knowledge/answers", { cursor }),
    empty: empty(t("No approved answers yet", "还没有人工解答"), t("When staff answer a question in the Inbox, it is kept here, for the asker alone until it is shared.", "客服在收件箱回答的问题会保存在这里，共享之前仅提问者可见。")),
    columns: [
      { label: t("Question and answer", "问答"), kind: "main", cell: ({ question, answer }) => h(".knowledge-answer", h("strong.verbatim", question), h("p.verbatim", answer)) },
      { label: t("Readers", "可见范围"), cell: (saved) => (saved.withheld ? badge(t("Withheld", "待确认"), "bad") : audience(saved.audience)) },
      { label: t("By", "解答人"), cell: ({ author, at }) => h(".knowledge-name", author, time(at)) },
      { kind: "actions", cell: (saved) => actions(saved, groups, refresh) },
    ],
  });
  await count();
  follow("entries", refresh, 2000);
  return [notice, card({}, list)];
}
