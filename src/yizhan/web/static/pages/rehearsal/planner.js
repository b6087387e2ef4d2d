// Choosing a change and a period, then the estimate and the cap.

import { api, isRunning } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ask, card, field, form, toast } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";
import { spend } from "./report.js";

const rules = isRunning("rules") && (await import("../../plugins/rules/keywords.js"));

const USUAL_CAP = 200000;
const CHANGES = {
  ...(rules && { rule: t("A keyword rule", "一条关键词规则") }),
  config: t("An edited config", "修改后的配置"),
  ...(isRunning("knowledge") && { files: t("New documents", "新的文档"), folder: t("A folder of documents", "一个文档文件夹") }),
  none: t("Nothing: today's setup", "不改动，用现在的设置"),
};
const PERIOD = {
  name: "period",
  label: t("Replay", "重放范围"),
  value: "168",
  options: { 24: t("The last day", "最近 1 天"), 168: t("The last 7 days", "最近 7 天"), 720: t("The last 30 days", "最近 30 天"), pins: t("The pinned conversations", "固定的对话") },
};

/** Each gives its fields, and how their values join the proposal. */
async function candidate(kind) {
  if (kind === "rule") return { fields: rules.ruleFields(), read: (rule) => ({ rule }) };
  if (kind === "none") return { fields: [], read: () => ({}) };
  if (kind === "config") {
    const { text: value, version } = await api.get("/api/rehearsal/config");
    const hint = t("Only the rehearsal sees these edits. A marker such as <secret-1> keeps its value.", "这些修改只用于预演。<secret-1> 这样的标记会保留原值。");
    return { fields: [{ name: "text", type: "textarea", rows: 16, spellcheck: "false", label: "config.yaml", value, hint }], read: ({ text }) => ({ config: { text, version } }) };
  }
  const hint = t("Each replaces the document of the same name, in the scratch copy only.", "同名文档会被替换，仅在临时副本中生效。");
  const files = { name: "files", type: "file", multiple: true, webkitdirectory: kind === "folder", required: true, label: t("Documents", "文档"), hint };
  return { fields: [files], read: (values) => values };
}

function confirm(proposal, files, estimate, started) {
  const min = estimate.spend.tokens, hint = min > USUAL_CAP && t("The estimate is over this cap. Raise it, or replay less.", "预计用量超过了这个上限。请调高上限，或缩短重放范围。");
  const cap = { name: "cap", type: "number", min, hint, required: true, value: USUAL_CAP, label: t("Stop at this many tokens", "token 上限") };
  ask({
    title: t("Start the rehearsal?", "开始预演？"),
    about: t(`Turns to replay: ${number(estimate.turns)}. Estimate: ${spend(estimate.spend)}.`, `将重放 ${number(estimate.turns)} 轮。预计：${spend(estimate.spend)}。`),
    fields: [cap],
    submit: t("Start", "开始"),
    async send(values) {
      const body = new FormData();
      body.append("proposal", JSON.stringify({ ...proposal, max_tokens: values.cap }));
      // Without the chosen folder's own name, which the documents that they replace need not share.
      for (const file of files) body.append("documents", file, file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name);
      await api.post("/api/rehearsal", body).then(started);
    },
  });
}

export function planner(started) {
  const body = h("div");
  async function show(kind) {
    const { fields, read } = await candidate(kind);
    async function send({ period, ...values }) {
      const { files = [], ...change } = read(values);
      const proposal = { ...change, hours: period === "pins" ? null : Number(period) };
      const estimate = await api.post("/api/rehearsal/estimate", proposal);
      if (estimate.turns) confirm(proposal, files, estimate, started);
      else toast(t("There is nothing to replay. Choose a longer period.", "没有可重放的对话，请选更长的时间。"), "bad");
    }
    fill(body, form({ fields: [...fields, PERIOD], submit: t("Estimate", "估算"), send }));
  }
  show(Object.keys(CHANGES)[0]);
  return card({}, h(".rehearsal-plan", field({ label: t("What to try", "要试的改动"), options: CHANGES, onchange: ({ target }) => show(target.value) }), body));
}
