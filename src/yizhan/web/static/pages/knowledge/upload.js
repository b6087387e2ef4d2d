// Uploads, one file at a time, each with its progress and its result.

import { address, Refused, session } from "../../lib/api.js";
import { fill, h, icon } from "../../lib/dom.js";
import { badge, button } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

const LARGEST_MB = 63;

/** Resolves to the server's report. `fetch` cannot tell how much has been sent. */
export function upload(file, audience = [], onprogress = () => {}) {
  const body = new FormData(), request = new XMLHttpRequest();
  body.append("file", file);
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

function outcome({ added, unchanged }) {
  if (added) return badge(t("Added", "已添加"), "good");
  return unchanged ? badge(t("Unchanged", "没有变化")) : badge(t("Failed", "失败"), "bad");
}

function queued(file, audience) {
  const state = h("span.row", badge(t("Waiting", "等待中"))), problem = h("p.problem");
  function onprogress(share) {
    const label = share < 1 ? t("Sending", "上传中") : t("Reading", "解析中");
    fill(state, h("span.muted", label), h("progress", { value: share < 1 ? share : null, "aria-label": label }));
  }
  async function send() {
    onprogress(0);
    const report = await upload(file, audience, onprogress).catch((error) => ({ failures: [{ name: file.name, problem: error.message }] }));
    fill(state, outcome(report));
    fill(problem, report.failures.map((each) => (each.name === file.name ? each.problem : `${each.name}: ${each.problem}`)).join("\n"));
  }
  return { send, node: h("li", h(".row", h("strong", file.name), state), problem) };
}

/** A place to drop files. `audience()` gives the groups that they are for, and `done` is called after each. */
export function uploader({ audience = () => [], done, extras }) {
  const list = h("ul.knowledge-uploads", { "aria-live": "polite" });
  let last = Promise.resolve();
  function take(files) {
    for (const { node, send } of [...files].map((file) => queued(file, audience()))) {
      list.append(node);
      last = last.then(send);
      last.then(done);
    }
    picker.value = "";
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
    h("p.muted", t("Drop PDF, Word, PowerPoint, Excel, Markdown, text or zip files here.", "把 PDF、Word、PPT、Excel、Markdown、文本或 zip 文件拖到这里。")),
    h(".row", button(t("Choose files", "选择文件"), () => picker.click(), { kind: "primary", icon: "add" }), extras),
    picker,
  );
  return h(".stack", zone, list);
}
