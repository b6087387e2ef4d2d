import { fill, h } from "../../lib/dom.js";
import { button } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

// Safari ends a composition before the Enter that confirmed it arrives, and then only this code tells.
const FROM_INPUT_METHOD = 229;

/** The box to write in. `send` is given the text and the files. */
export function composer(send) {
  let files = [];
  const touch = matchMedia("(pointer: coarse)").matches;
  const chips = h(".row.chat-files");
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => attach(picker.files) });
  const words = { "aria-label": t("Message", "消息"), placeholder: t("Ask a question, or type /help", "提个问题，或输入 /help") };
  const text = h("textarea", { rows: 1, maxlength: 30000, autofocus: !touch, ...words, onkeydown, oninput: resize, onpaste });
  const stop = button(t("Stop", "停止"), () => send("/stop"), { icon: "stop", iconOnly: true });

  function setFiles(chosen) {
    files = chosen;
    const without = (file) => () => setFiles(files.filter((other) => other !== file));
    fill(chips, files.map((file) => button(file.name, without(file), { kind: "small", icon: "close" })));
  }

  function attach(more) {
    setFiles([...files, ...more]);
    picker.value = "";
  }

  function resize() {
    text.style.height = "auto";
    text.style.height = `${text.scrollHeight}px`;
  }

  function submit() {
    if (!text.value.trim() && !files.length) return;
    send(text.value.trim(), files);
    text.value = "";
    setFiles([]);
    resize();
    text.focus();
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || touch || event.isComposing || event.keyCode === FROM_INPUT_METHOD) return;
    event.preventDefault();
    submit();
  }

  function onpaste({ clipboardData }) {
    // Word processors add a picture of whatever text is copied.
    if (!clipboardData.types.includes("text/plain")) attach(clipboardData.files);
  }

  function ondrop(event) {
    if (event.dataTransfer.files.length) event.preventDefault();
    attach(event.dataTransfer.files);
  }

  const tools = [
    button(t("Attach files", "添加文件"), () => picker.click(), { kind: "quiet", icon: "attach", iconOnly: true }),
    text,
    stop,
    button(t("Send", "发送"), submit, { kind: "primary", icon: "send", iconOnly: true }),
  ];
  const node = h(".chat-composer", { ondrop, ondragover: (event) => event.preventDefault() }, chips, h(".chat-tools", tools), picker);
  return Object.assign(node, { setWaiting: (waiting) => (stop.hidden = !waiting) });
}
