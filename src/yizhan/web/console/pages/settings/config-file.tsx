// config.yaml as text, with line numbers, and mistakes that lead to their lines.

import { signal } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { api, Button, Card, Empty, Loaded, Refused, toast, useResource } from "#console";
import { t } from "#words";

interface Edited {
  text: string;
  version: string;
}

/** Edits outlive a visit to another page. They may hold a new secret, so they are kept only in memory. */
const draft = signal<Edited | null>(null);
addEventListener("beforeunload", (event) => draft.peek() && event.preventDefault());

/** In every language a mistake begins with the file's name and its line's number, and then a colon. */
const mistakesIn = (message: string) =>
  message
    .split("\n")
    .filter(Boolean)
    .map((each) => {
      const [, line, what = each] = each.match(/^config\.yaml[^\d:：]*(\d+)[^:：]*[:：]\s*(.*)$/) ?? [];
      return { line: Number(line), what };
    });

function Editor({ file, problem, reload }: { file: Edited; problem: string; reload: () => Promise<void> }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const gutter = useRef<HTMLDivElement>(null);
  const [refusal, setRefusal] = useState<string>();
  const edited = () => draft.value ?? file;
  const lines = edited().text.split("\n");
  const mistakes = mistakesIn(refusal ?? problem);

  function select(line: number) {
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    box.current?.focus({ preventScroll: true });
    box.current?.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    gutter.current?.children[line - 1]?.scrollIntoView({ block: "center" });
  }
  async function attempt(work: () => Promise<void>) {
    setRefusal("");
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      setRefusal(error.message);
    }
  }
  async function discard() {
    await reload();
    draft.value = null;
    setRefusal(undefined);
  }
  async function check() {
    await api.post("/api/settings/file/check", edited());
    toast(t("No mistakes found"));
  }
  async function save() {
    const { needs_restart } = await api.put<{ needs_restart: boolean }>("/api/settings/file", edited());
    await discard();
    toast(needs_restart ? t("Saved. The database and the listening address change at the next start.") : t("Saved"));
  }
  function onInput({ target }: Event) {
    draft.value = { text: (target as HTMLTextAreaElement).value, version: edited().version };
  }

  return (
    <>
      <p class="muted">
        {t(
          "A marker such as <secret-1> keeps the secret that it stands for. To change a secret, type over its marker.",
        )}
      </p>
      <div class="settings-editor">
        <div class="settings-gutter" aria-hidden="true" ref={gutter}>
          {lines.map((_, at) => (
            <div key={at} class={mistakes.some(({ line }) => line === at + 1) ? "faulty" : undefined}>
              {at + 1}
            </div>
          ))}
        </div>
        <textarea
          ref={box}
          aria-label="config.yaml"
          spellcheck={false}
          autocapitalize="none"
          wrap="off"
          rows={Math.max(14, lines.length + 1)}
          value={edited().text}
          onInput={onInput}
        />
      </div>
      <div class="settings-bar stack">
        {mistakes.length > 0 && (
          <div class="problem stack" role="alert">
            {mistakes.map(({ line, what }, at) => (
              <div key={at}>
                {line > 0 && <Button small label={t("Line {line}", { line })} onClick={() => select(line)} />} {what}
              </div>
            ))}
          </div>
        )}
        <div class="row">
          <Button kind="primary" label={t("Save")} onClick={() => attempt(save)} />
          <Button label={t("Check")} onClick={() => attempt(check)} />
          <Button kind="quiet" label={t("Discard edits")} onClick={discard} />
        </div>
      </div>
    </>
  );
}

export function ConfigFile() {
  const file = useResource<{ text: string | null; version: string; problem: string }>("/api/settings/file");
  return (
    <Card>
      <Loaded resource={file}>
        {({ text, version, problem }) =>
          text === null ? (
            <Empty icon="warning" title={t("config.yaml cannot be read. Correct it on the server.")} about={problem} />
          ) : (
            <Editor file={{ text, version }} problem={problem} reload={file.reload} />
          )
        }
      </Loaded>
    </Card>
  );
}
