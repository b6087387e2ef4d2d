// Uploads, one file at a time, each with its progress and its result.

import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { api, ask, Badge, Button, Callout, Icon, type Refused, toast, useResource } from "#console";
import { plural, t } from "#words";
import { type Chosen, dropped, type IfExists, picked, send, systemFiles } from "./files";
import { keptLine, type Library, leftOut, ReadersField, type Report, remarks } from "./parts";

interface Reading {
  source: string;
  title: string;
  pages_read: number;
  pages: number;
}

interface Upload extends Chosen {
  id: number;
  audience: string[];
  state: "waiting" | "sending" | "clash" | "skipped" | "done";
  sent: number;
  ifExists?: IfExists;
  report?: Report;
  refusal?: string;
}

/** In a longer list, only the files that need attention have a row. */
const MOST_ROWS = 12;
const MOST_SKIPPED_SHOWN = 200;

function Progress({ label, share }: { label: string; share?: number }) {
  return (
    <>
      <span class="muted">{label}</span>
      <progress key={share === undefined} aria-label={label} {...(share !== undefined && { value: share })} />
    </>
  );
}

function ReadingState({ pages_read: read, pages }: Pick<Reading, "pages" | "pages_read">) {
  if (read < pages) return <Progress label={t("Page {read} of {pages}", { read, pages })} share={read / pages} />;
  return <Progress label={pages ? t("Indexing") : t("Reading")} />;
}

const worked = ({ report }: Upload) =>
  Boolean(report && (report.added || report.unchanged || (report.kept.length && !report.failures.length)));
const problemOf = ({ report, refusal, path }: Upload) => refusal ?? (report && remarks(report, path));
const needsAttention = (upload: Upload) =>
  upload.state === "sending" || upload.state === "clash" || Boolean(problemOf(upload) || upload.report?.kept.length);

function State({ upload, reading }: { upload: Upload; reading?: Reading }) {
  const { state, sent, report, ifExists } = upload;
  if (state === "waiting") return <Badge>{t("Waiting")}</Badge>;
  if (state === "skipped") return <Badge>{t("Skipped")}</Badge>;
  if (state === "sending")
    return sent < 1 ? (
      <Progress label={t("Sending")} share={sent} />
    ) : (
      <ReadingState pages={0} pages_read={0} {...reading} />
    );
  if (report?.added) return <Badge tone="good">{ifExists === "replace" ? t("Replaced") : t("Added")}</Badge>;
  return worked(upload) ? <Badge>{t("Unchanged")}</Badge> : <Badge tone="bad">{t("Failed")}</Badge>;
}

function useUploads(onDone: () => unknown) {
  const [uploads, setUploads] = useState<Upload[]>([]);
  const queue = useRef({ last: Promise.resolve(), made: 0 }).current;
  const change = (id: number, changes: Partial<Upload>) =>
    setUploads((all) => all.map((each) => (each.id === id ? { ...each, ...changes } : each)));

  async function run({ id, file, path, audience }: Upload, ifExists: IfExists, neverWiden: boolean) {
    change(id, { state: "sending", sent: 0, ifExists });
    const fields = [
      ["path", path],
      ["if_exists", ifExists],
      ["never_widen", String(neverWiden)],
      ...audience.map((name) => ["audience", name]),
    ];
    try {
      change(id, {
        state: "done",
        report: await send("/api/knowledge/documents", file, fields, (sent) => change(id, { sent })),
      });
      onDone();
    } catch (error) {
      const { status, message } = error as Refused;
      change(id, status === 409 ? { state: "clash" } : { state: "done", refusal: message });
    }
  }

  function enqueue(upload: Upload, ifExists: IfExists, neverWiden = false) {
    if (upload.state !== "waiting") change(upload.id, { state: "waiting" });
    queue.last = queue.last.then(() => run(upload, ifExists, neverWiden));
  }

  function add(chosen: Chosen[], audience: string[]) {
    const added = chosen.map((each): Upload => ({ ...each, id: ++queue.made, audience, state: "waiting", sent: 0 }));
    setUploads((all) => [...all, ...added]);
    for (const upload of added) enqueue(upload, "refuse");
  }

  return { uploads, add, enqueue, skip: ({ id }: Upload) => change(id, { state: "skipped" }) };
}

function UploadList({ uploads, enqueue, skip }: ReturnType<typeof useUploads>) {
  const readings = useResource<Reading[]>("/api/knowledge/readings", { topics: "readings" }).data ?? [];
  const ours = uploads.find(({ state }) => state === "sending");
  const ourReading = readings.find(({ source }) => source === `upload:${ours?.path}`);
  const clashes = uploads.filter(({ state }) => state === "clash");
  const isLong = uploads.length > MOST_ROWS;
  return (
    <>
      {isLong && (
        <p role="status">
          {t("Files taken in: {count} of {total}", { count: uploads.filter(worked).length, total: uploads.length })}
        </p>
      )}
      {clashes.length > 1 && (
        <Callout tone="warn">
          <div class="row">
            {t(
              "{count} files differ from documents of the same name. Replacing them all gives none of them more readers.",
              { count: clashes.length },
            )}
            <Button
              small
              label={t("Replace all")}
              onClick={() => clashes.map((each) => enqueue(each, "replace", true))}
            />
            <Button small label={t("Skip all")} onClick={() => clashes.map(skip)} />
          </div>
        </Callout>
      )}
      <ul class="knowledge-uploads" aria-live={isLong ? "off" : "polite"}>
        {(isLong ? uploads.filter(needsAttention) : uploads).map((upload) => (
          <li key={upload.id}>
            <div class="row">
              <strong>{upload.path}</strong>
              {upload.state === "clash" ? (
                <>
                  <Button small label={t("Replace")} onClick={() => enqueue(upload, "replace")} />
                  <Button small label={t("Keep both")} onClick={() => enqueue(upload, "keep_both")} />
                  <Button small label={t("Skip")} onClick={() => skip(upload)} />
                </>
              ) : (
                <State upload={upload} reading={ourReading} />
              )}
            </div>
            {upload.state === "clash" && (
              <small>{t("A document with this name is already here, with other text or other readers.")}</small>
            )}
            {problemOf(upload) && <small class="knowledge-failure">{problemOf(upload)}</small>}
            {upload.report?.kept.map((each) => (
              <small key={each.name}>{keptLine(each)}</small>
            ))}
            {Boolean(upload.report?.left_out.length) && (
              <small class="muted">{leftOut(upload.report?.left_out ?? [])}</small>
            )}
          </li>
        ))}
        {readings
          .filter((each) => each !== ourReading)
          .map((reading) => (
            <li key={reading.source}>
              <div class="row">
                <strong>{reading.title}</strong>
                <ReadingState {...reading} />
              </div>
            </li>
          ))}
      </ul>
    </>
  );
}

/** A place to drop files and folders. Where there are groups, it asks who may read them. */
export function Uploader({ onDone, children }: { onDone: () => unknown; children?: ComponentChildren }) {
  const queue = useUploads(onDone);
  const [isOver, setOver] = useState(false);
  const [skipped, setSkipped] = useState<string[]>([]);
  const filePicker = useRef<HTMLInputElement>(null);

  async function take(all: Chosen[]) {
    const [system, { groups }] = await Promise.all([systemFiles(all), api.get<Library>("/api/knowledge")]);
    const unwanted = new Set(system);
    const chosen = all.filter(({ path }) => !unwanted.has(path)).sort((a, b) => a.path.localeCompare(b.path));
    setSkipped(system.sort());
    if (!chosen[0]) return toast(t("There are no files to add in that."), "bad");
    if (!groups.length) return queue.add(chosen, []);
    ask<{ audience: string[] }>({
      title: chosen[1]
        ? t("Who may read these {count} files?", { count: chosen.length })
        : t("Who may read {name}?", { name: chosen[0].path }),
      fields: <ReadersField groups={groups} />,
      submit: t("Add"),
      onSubmit: ({ audience }) => queue.add(chosen, audience),
    });
  }

  function onPicked({ target }: Event) {
    const picker = target as HTMLInputElement;
    const chosen = picked(picker.files);
    picker.value = "";
    take(chosen);
  }

  function chooseFolder() {
    const picker = Object.assign(document.createElement("input"), {
      type: "file",
      webkitdirectory: true,
      onchange: onPicked,
    });
    picker.click();
  }

  function onDrag(event: DragEvent) {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") dropped(event.dataTransfer).then(take);
  }

  return (
    <div class="stack">
      <section
        class={`knowledge-drop ${isOver ? "over" : ""}`}
        aria-label={t("Add documents")}
        onDragOver={onDrag}
        onDragLeave={onDrag}
        onDrop={onDrag}
      >
        <Icon name="upload" />
        <p class="muted">
          {t("Drop files or folders here: PDF, Word, PowerPoint, Excel, email, Markdown, text or zip.")}
        </p>
        <div class="row">
          <Button kind="primary" icon="add" label={t("Choose files")} onClick={() => filePicker.current?.click()} />
          <Button icon="folder" label={t("Choose a folder")} onClick={chooseFolder} />
          {children}
        </div>
        <input ref={filePicker} type="file" multiple hidden onChange={onPicked} />
      </section>
      {skipped.length > 0 && (
        <details class="more">
          <summary>
            {plural("Skipped {count} hidden or system file", "Skipped {count} hidden or system files", {
              count: skipped.length,
            })}
          </summary>
          <p class="verbatim muted">
            {skipped.slice(0, MOST_SKIPPED_SHOWN).join("\n")}
            {skipped.length > MOST_SKIPPED_SHOWN && "\n…"}
          </p>
        </details>
      )}
      <UploadList {...queue} />
    </div>
  );
}
