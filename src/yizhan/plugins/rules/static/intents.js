import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card } from "../../lib/ui.js";
import { t } from "../../lib/words.js";
import { tester } from "./keywords.js";

const NAME = {
  name: "name",
  label: t("Name", "名称"),
  placeholder: "domain.payroll",
  required: true,
  pattern: "(social|action|domain)\\..+",
  hint: t("It begins with social., action. or domain.", "以 social.、action. 或 domain. 开头。"),
};

function edit(intent, done) {
  const phrases = { name: "phrases", type: "textarea", rows: 6, label: t("Your phrases, one to a line", "自定义短语，每行一条"), value: intent?.added.join("\n") };
  const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
  ask({
    title: intent?.name ?? t("Add an intent", "添加意图"),
    fields: intent ? [phrases] : [NAME, { ...phrases, required: true }],
    submit: t("Save", "保存"),
    async send({ name = intent.name, phrases: text }) {
      const earlier = intent ? [] : (await api.get("/api/rules/intents")).find((each) => each.name === name)?.added ?? [];
      await api.put("/api/rules/intents", { name, phrases: [...earlier, ...linesOf(text)], seen: intent?.added ?? earlier }).then(done);
    },
  });
}

const phrasesOf = ({ built_in: builtIn, added }) =>
  h(".rules-text", added.length > 0 && h(".row", added.map((phrase) => badge(phrase, "accent"))), h("span.muted.rules-clipped", builtIn.join(" · ")));

export async function intents() {
  const list = await pagedTable({
    load: async () => ({ items: await api.get("/api/rules/intents"), next: null }),
    columns: [
      { label: t("Intent", "意图"), cell: ({ name }) => h("code", name) },
      { cell: phrasesOf },
      { kind: "actions", cell: (intent) => button(t("Add phrases", "补充短语"), () => edit(intent, list.refresh), { kind: "small" }) },
    ],
  });
  const about = t("They spot pleasantries and help to choose skills.", "用来识别寒暄，并帮助挑选技能。");
  const actions = button(t("Add an intent", "添加意图"), () => edit(null, list.refresh), { icon: "add" });
  return [tester(), card({ title: t("Intents", "意图"), about, actions }, list)];
}
