// The box to write in.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, formatNumber, Icon, randomId } from "#console";
import { t } from "#words";
import { type Attached, dropFile, keepFile, refusalOf } from "./files";
import { draft, editDraft, post, sendDraft } from "./unsent";

const LONGEST_TEXT = 32_000;
// Safari ends a composition before the Enter that confirmed it arrives, and then only this code tells.
const FROM_INPUT_METHOD = 229;
const touch = matchMedia("(pointer: coarse)").matches;

// Never through the outbox: a stop that came late would end some later reply.
const stop = () => post({ key: randomId(), text: "/stop", files: [] });

export const focusComposer = () => document.querySelector<HTMLElement>(".chat-composer textarea")?.focus();

function detach(file: Attached) {
  editDraft({ files: draft.peek().files.filter(({ id }) => id !== file.id) });
  dropFile(file);
  focusComposer();
}

export function Composer({ answering }: { answering: boolean }) {
  const { text, files } = draft.value;
  const [problems, setProblems] = useState<string[]>([]);
  const [saving, setSaving] = useState(0);
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);

  useLayoutEffect(() => void (touch || queueMicrotask(focusComposer)), []);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    if (text) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  function attach(chosen: FileList | null | undefined) {
    if (!chosen?.length) return;
    const refusals = [];
    for (const file of chosen) {
      const refusal = refusalOf(file, draft.peek().files);
      if (refusal) refusals.push(refusal);
      else {
        const { attached, kept } = keepFile(file);
        editDraft({ files: [...draft.peek().files, attached] });
        setSaving((count) => count + 1);
        kept.then(() => setSaving((count) => count - 1));
      }
    }
    setProblems(refusals);
    focusComposer();
  }

  function submit() {
    const { text, files } = draft.peek();
    if (!text.trim() && !files.length) return;
    if ([...text].length > LONGEST_TEXT) {
      const most = formatNumber(LONGEST_TEXT);
      return setProblems([t("A message can have up to {most} characters. Attach longer text as a file.", { most })]);
    }
    setProblems([]);
    sendDraft();
    focusComposer();
  }

  function onKeyDown(event: KeyboardEvent) {
    const composing = event.isComposing || event.keyCode === FROM_INPUT_METHOD;
    if (event.key !== "Enter" || event.shiftKey || touch || composing) return;
    event.preventDefault();
    submit();
  }

  function onPaste({ clipboardData }: ClipboardEvent) {
    // Word processors add a picture of whatever text is copied.
    if (!clipboardData?.types.includes("text/plain")) attach(clipboardData?.files);
  }

  // A file that is dropped anywhere else would replace the console.
  useLayoutEffect(() => {
    const leaving = new AbortController();
    function take(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") attach(event.dataTransfer.files);
    }
    for (const type of ["dragover", "drop"] as const) addEventListener(type, take, { signal: leaving.signal });
    return () => leaving.abort();
  }, []);

  function onPicked() {
    attach(picker.current?.files);
    if (picker.current) picker.current.value = "";
  }

  return (
    <div class="chat-composer" aria-busy={saving > 0 || undefined}>
      {problems.length > 0 && (
        <div class="problem chat-refusal" role="alert">
          <span>{problems.join("\n")}</span>
          <Button kind="quiet" icon="close" iconOnly label={t("Close")} onClick={() => setProblems([])} />
        </div>
      )}
      {files.length > 0 && (
        <div class="row chat-files">
          {files.map((file) => (
            <span class="chat-file" key={file.id}>
              <Icon name="file" />
              <span>{file.name}</span>
              <Button
                kind="quiet"
                icon="close"
                iconOnly
                label={t("Remove {name}", { name: file.name })}
                onClick={() => detach(file)}
              />
            </span>
          ))}
        </div>
      )}
      <div class="chat-tools">
        <Button kind="quiet" icon="attach" iconOnly label={t("Attach files")} onClick={() => picker.current?.click()} />
        <textarea
          ref={box}
          rows={1}
          value={text}
          aria-label={t("Message")}
          placeholder={t("Ask a question, or type /help")}
          onInput={({ currentTarget }) => editDraft({ text: currentTarget.value })}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        {answering && <Button icon="stop" iconOnly label={t("Stop")} onClick={stop} />}
        <Button kind="primary" icon="send" iconOnly label={t("Send")} onClick={submit} />
      </div>
      <input type="file" multiple hidden ref={picker} onChange={onPicked} />
    </div>
  );
}
