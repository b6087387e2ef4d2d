// config.yaml as text, with line numbers, and mistakes that lead to their lines.

import { api, Refused } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { button, card, empty, toast } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

/** Edits outlive a visit to another page. They may hold a new secret, so they are kept only in memory. */
let draft = null;

export async function fileEditor(signal) {
  let file = await api.get("/api/settings/file");
  if (file.text === null) return card({}, empty(t("config.yaml cannot be read. Correct it on the server.", "config.yaml 无法解析，请在服务器上修正。"), file.problem, null, "warning"));
  const box = h("textarea", { "aria-label": "config.yaml", spellcheck: "false", autocapitalize: "none", wrap: "off", oninput });
  const gutter = h(".settings-gutter", { "aria-hidden": "true" }), problems = h(".problem.stack", { role: "alert" });
  let faulty = [];

  function drawGutter() {
    const lines = box.value.split("\n");
    box.rows = Math.max(14, lines.length + 1);
    fill(gutter, lines.map((_, at) => h("div", { class: faulty.includes(at + 1) && "faulty" }, at + 1)));
  }
  function oninput() {
    draft = { text: box.value, version: draft?.version ?? file.version };
    drawGutter();
  }
  function select(line) {
    const lines = box.value.split("\n"), start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    box.focus({ preventScroll: true });
    box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    gutter.children[line - 1]?.scrollIntoView({ block: "center" });
  }
  function showProblems(text) {
    const found = text.split("\n").filter(Boolean).map((each) => each.match(/^(?:.*?, line (\d+): )?(.*)$/));
    const link = (line) => line && button(t(`Line ${line}`, `第 ${line} 行`), () => select(Number(line)), { kind: "small" });
    faulty = found.map(([, line]) => Number(line));
    fill(problems, found.map(([, line, what]) => h("div", link(line), " ", what)));
    drawGutter();
  }
  const attempt = (work) => async () => {
    showProblems("");
    try {
      await work(draft ?? { text: file.text, version: file.version });
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      showProblems(error.message);
    }
  };
  async function reload() {
    [file, draft] = [await api.get("/api/settings/file"), null];
    box.value = file.text;
    showProblems(file.problem);
  }
  const check = attempt((edited) => api.post("/api/settings/file/check", edited).then(() => toast(t("No mistakes found", "没有发现错误"))));
  const save = attempt(async (edited) => {
    const { needs_restart } = await api.put("/api/settings/file", edited);
    await reload();
    toast(needs_restart ? t("Saved. The database and the listening address change at the next start.", "已保存。数据库和监听地址将在重启后生效。") : t("Saved", "已保存"));
  });

  addEventListener("beforeunload", (event) => draft && event.preventDefault(), { signal });
  box.value = draft?.text ?? file.text;
  showProblems(file.problem);
  const actions = h(".row", button(t("Save", "保存"), save, { kind: "primary" }), button(t("Check", "检查"), check), button(t("Discard edits", "放弃修改"), reload, { kind: "quiet" }));
  const about = t("A marker such as <secret-1> keeps the secret that it stands for. To change a secret, type over its marker.", "<secret-1> 这样的标记会保留它所代表的密钥。要更换密钥，直接用新值替换标记。");
  return card({}, h("p.muted", about), h(".settings-editor", gutter, box), h(".settings-bar.stack", problems, actions));
}
