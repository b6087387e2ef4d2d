// Uploads, one file at a time, each with its progress and its result.

import { address, api, Refused, session } from "../../lib/api.js";
import { audienceFields } from "../../lib/audience.js";
import { fill, h, icon } from "../../lib/dom.js";
import { ask, badge, button } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";
import { leftOut, READERS_HINT, shortName } from "./parts.js";

const LARGEST_MB = 63;

/** Resolves to the server's report. `fetch` cannot tell how much has been sent. */
export function upload(file, audience = [], ifExists = "refuse", onprogress = () => {}) {
  const body = new FormData(), request = new XMLHttpRequest();
  body.append("file", file);
  body.append("if_exists", ifExists);
  for (const name of audience) body.append("audience", name);
  return new Promise((resolve, reject) => {
    if (file.size > LARGEST_MB * 2 ** 20) {
      throw new Refused(t(`It is over ${LARGEST_MB} MB. Add it on the server with yizhan kb add.`, `文件超过 ${LARGEST_MB} MB，请在服务器上用 yizhan kb add 添加。`), 413);
    }
    request.open("POST", address("/api/knowledge/documents"));
    request.setRequestHeader("X-CSRF-Token", session.csrf);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onprogress(loaded / total);
    request.onloadend = () => {
      const fallback = t("It could not be sent. Check that it is a file, and that the server is up.", "发送失败。请确认这是文件而非文件夹，且服务器在运行。");
      if (request.status === 200) resolve(request.response);
      else reject(new Refused(request.response?.error?.message ?? fallback, request.status));
    };
    request.send(body);
  });
}

const repeats = ({ source, original }) =>
  t(
    `${shortName(source)} repeats the restricted ${shortName(original)}, and waits for your decision.`,
    `${shortName(source)} 与受限文档 ${shortName(original)} 内容重复，等待你确认。`,
  );

/** What a report has to say beyond success, a line for each thing. */
export const remarks = ({ failures, quarantined = [] }, name) =>
  [...failures.map((each) => (each.name === name ? each.problem : `${each.name}: ${each.problem}`)), ...quarantined.map(repeats)].join("\n");

function outcome({ added, unchanged }, ifExists) {
  if (added && ifExists === "replace") return badge(t("Replaced", "已替换"), "good");
  if (added) return badge(t("Added", "已添加"), "good");
  return unchanged ? badge(t("Unchanged", "没有变化")) : badge(t("Failed", "失败"), "bad");
}

export function readingState({ pages_read: read, pages }) {
  const paging = read < pages, other = pages ? t("Indexing", "建立索引中") : t("Reading", "解析中");
  const label = paging ? t(`Page ${number(read)} of ${number(pages)}`, `第 ${number(read)} 页，共 ${number(pages)} 页`) : other;
  return [h("span.muted", label), h("progress", { value: paging ? read / pages : null, "aria-label": label })];
}

/** By source, where each upload under way shows its state. */
const underWay = new Map();

/** False if the file that is being read is not an upload on this page. */
export function showInUpload(reading) {
  const state = underWay.get(reading.source);
  if (state?.isConnected) fill(state, readingState(reading));
  return Boolean(state?.isConnected);
}

function queued(file, audience, done) {
  const state = h("span.row", badge(t("Waiting", "等待中"))), problem = h("p.problem"), omitted = h("small.muted");
  function onprogress(share) {
    const label = share < 1 ? t("Sending", "上传中") : t("Reading", "解析中");
    fill(state, h("span.muted", label), h("progress", { value: share < 1 ? share : null, "aria-label": label }));
  }
  function askToReplace() {
    const choice = (label, act) => button(label, act, { kind: "small" });
    const skip = () => [fill(state, badge(t("Skipped", "已跳过"))), fill(problem)];
    fill(state, choice(t("Replace", "替换"), () => send("replace")), choice(t("Keep both", "都保留"), () => send("keep_both")), choice(t("Skip", "跳过"), skip));
    fill(problem, t("A document with this name is already here, with other text or other readers.", "已有同名文档，内容或可见范围不同。"));
  }
  async function send(ifExists) {
    onprogress(0);
    const failed = ({ status, message }) => (status === 409 ? null : { failures: [{ name: file.name, problem: message }] });
    underWay.set(`upload:${file.name}`, state);
    const report = await upload(file, audience, ifExists, onprogress).catch(failed);
    underWay.delete(`upload:${file.name}`);
    if (!report) return askToReplace();
    fill(state, outcome(report, ifExists));
    fill(problem, remarks(report, file.name));
    fill(omitted, leftOut(report.left_out ?? []));
    done();
  }
  return { send, node: h("li", h(".row", h("strong", file.name), state), problem, omitted) };
}

/** A place to drop files. Where there are groups it asks who may read them. `done` is called after each. */
export function uploader({ done, extras }) {
  const list = h("ul.knowledge-uploads", { "aria-live": "polite" });
  let last = Promise.resolve();
  function enqueue(files, audience) {
    for (const { node, send } of files.map((file) => queued(file, audience, done))) {
      list.append(node);
      last = last.then(() => send("refuse"));
    }
  }
  async function take([...files]) {
    picker.value = "";
    if (!files.length) return;
    const { groups } = await api.get("/api/knowledge");
    if (!groups.length) return enqueue(files, []);
    const { fields, required } = audienceFields(groups);
    const what = files.length > 1 ? t(`these ${files.length} files`, `这 ${files.length} 个文件`) : files[0].name;
    const title = t(`Who may read ${what}?`, `谁可以看 ${what}？`);
    ask({ title, about: READERS_HINT, fields, submit: t("Add", "添加"), send: (values) => enqueue(files, required(values)) });
  }
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => take(picker.files) });
  const over = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  const zone = h(
    ".knowledge-drop",
    { ondragover: over(true), ondragleave: over(false), ondrop: over(false) },
    icon("file"),
    h("p.muted", t("Drop PDF, Word, PowerPoint, Excel, email, Markdown, text or zip files here.", "把 PDF、Word、PPT、Excel、邮件、Markdown、文本或 zip 文件拖到这里。")),
    h(".row", button(t("Choose files", "选择文件"), () => picker.click(), { kind: "primary", icon: "add" }), extras),
    picker,
  );
  return h(".stack", zone, list);
}
