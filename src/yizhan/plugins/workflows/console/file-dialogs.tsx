// What is done with a workflow's file as a whole: versions, changes made elsewhere, copies, renaming and deleting.

import { useState } from "preact/hooks";
import {
  api,
  ask,
  Button,
  Empty,
  FileField,
  formatDate,
  href,
  Loaded,
  navigate,
  SelectField,
  showDialog,
  toast,
  useLoad,
  useResource,
} from "#console";
import { t } from "#words";
import { type Draft, forgetDraft } from "./draft";
import { readUpload } from "./overview";
import { askToStart, NameField } from "./parts";
import { type FileText, fileAddress, type Version } from "./types";

const compare = (old: string, changed: string, other?: string) =>
  api.post<{ lines: string[]; combined: string | null }>("/api/flows/compare", { old, new: changed, other });

function Difference({ lines }: { lines: string[] }) {
  if (!lines.length) return <p class="muted">{t("There is no difference.")}</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work by keyboard too.
    <pre class="flows-difference" tabIndex={0}>
      {lines.map((line, at) => {
        const Line = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span";
        return <Line key={at}>{line[0] === "@" ? "…" : line}</Line>;
      })}
    </pre>
  );
}

function Versions({ draft, versions, close }: { draft: Draft; versions: Version[]; close(): void }) {
  // With nothing unsaved, the newest is what is open already.
  const [id, setId] = useState(`${(versions[draft.dirty.value ? 0 : 1] ?? versions[0])?.id}`);
  const chosen = useLoad(id, async () => {
    const { text } = await api.get<FileText>(`/api/flows/versions/${id}`);
    return { text, ...(await compare(draft.text.value, text)) };
  });
  const options = versions.map(({ id, saved, found }): [string, string] => {
    const time = formatDate(saved, { dateStyle: "medium", timeStyle: "medium" });
    return [`${id}`, found ? t("Written outside the console, before {time}", { time }) : t("Saved {time}", { time })];
  });
  async function use(text: string) {
    await draft.write(text);
    close();
    toast(t("That version is open. Save to keep it."));
  }
  return (
    <>
      <SelectField
        label={t("Version")}
        options={options}
        value={id}
        onChange={setId}
        hint={t("Below is what going back to it would change.")}
      />
      <Loaded resource={chosen}>
        {({ text, lines }) => (
          <>
            <Difference lines={lines} />
            <div class="row flows-end">
              <Button
                kind="primary"
                label={t("Go back to this version")}
                disabled={chosen.loading || !lines.length}
                onClick={() => use(text)}
              />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function History({ draft, close }: { draft: Draft; close(): void }) {
  const versions = useResource<Version[]>(`${fileAddress(draft.base.value.name)}/versions`);
  const empty = (
    <Empty icon="history" title={t("No earlier versions")} about={t("One is kept each time that you save.")} />
  );
  return (
    <Loaded resource={versions} empty={empty}>
      {(versions) => <Versions draft={draft} versions={versions} close={close} />}
    </Loaded>
  );
}

export function showHistory(draft: Draft) {
  showDialog((close) => ({
    title: t("Earlier versions"),
    wide: true,
    children: <History draft={draft} close={close} />,
  }));
}

export async function showOtherChange(draft: Draft) {
  await draft.settled();
  const theirs = draft.elsewhere.value;
  if (!theirs || theirs === "gone") return;
  const mine = draft.text.value;
  const { lines, combined } = await compare(draft.base.value.text, theirs.text, mine);
  showDialog((close) => {
    const continueWith = (text: string) => async () => {
      if (!(await draft.write(text))) return;
      draft.buildOn(theirs);
      close();
      if (draft.dirty.value) toast(t("Look it over, and save."));
    };
    return {
      title: t("The file was changed elsewhere"),
      about: t("This was changed since you opened it. If you replace it, it stays among the earlier versions."),
      wide: true,
      children: (
        <>
          <Difference lines={lines} />
          {combined === null && <p>{t("You changed the same lines, so the two cannot be combined.")}</p>}
          <div class="row flows-end">
            <Button label={t("Take theirs, drop mine")} onClick={continueWith(theirs.text)} />
            <Button label={t("Keep only mine")} onClick={continueWith(mine)} />
            {combined !== null && <Button kind="primary" label={t("Keep both")} onClick={continueWith(combined)} />}
          </div>
        </>
      ),
    };
  });
}

function download(draft: Draft) {
  const { name, suffix } = draft.base.value;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([draft.text.value]));
  link.download = name + suffix;
  link.click();
  URL.revokeObjectURL(link.href);
}

function askToReplace(draft: Draft) {
  ask<{ file: [File] }>({
    title: t("Replace it with a file"),
    about: t("The file opens here, and nothing changes until you save."),
    fields: (
      <FileField
        name="file"
        label={t("File")}
        required
        accept={draft.base.value.suffix === ".json" ? ".json" : ".yaml,.yml,.json"}
      />
    ),
    submit: t("Open the file"),
    onSubmit: async ({ file: [file] }) => draft.write((await readUpload(file)).text),
  });
}

function askToCopy(draft: Draft) {
  const { name, suffix } = draft.base.value;
  ask<{ name: string }>({
    title: t("Save a copy"),
    fields: <NameField initial={`${name}-2`} />,
    submit: t("Save a copy"),
    async onSubmit({ name }) {
      await api.post("/api/flows/files", { name, suffix, text: draft.text.value });
      navigate(href("flows", "files", name));
    },
  });
}

function askToRename(draft: Draft) {
  const old = draft.base.value;
  ask<{ name: string }>({
    title: t("Rename {name}", { name: old.name }),
    fields: <NameField initial={old.name} />,
    submit: t("Rename"),
    async onSubmit({ name }) {
      await api.post(`${fileAddress(old.name)}/rename`, { name });
      forgetDraft(old.name);
      draft.buildOn({ ...old, name });
      navigate(href("flows", "files", name), { replace: true });
    },
  });
}

function askToDelete(draft: Draft) {
  const { name } = draft.base.value;
  ask({
    title: t("Delete {name}?", { name }),
    about: t("Runs that have begun go on. What was last saved can be restored from the list of workflows."),
    submit: t("Delete"),
    danger: true,
    async onSubmit() {
      await api.delete(fileAddress(name));
      forgetDraft(name);
      navigate(href("flows"));
    },
  });
}

export async function showFileMenu(draft: Draft) {
  await draft.settled();
  const { name, suffix, text } = draft.base.value;
  const { inputs, mistakes } = draft.outline.value;
  const dirty = draft.dirty.value;
  const actions: [icon: string, label: string, act: (draft: Draft) => unknown, offered?: boolean][] = [
    ["play", t("Start it for real"), () => askToStart({ name, inputs }), !dirty && !mistakes.length],
    ["history", t("Earlier versions"), showHistory],
    ["close", t("Discard unsaved changes"), () => draft.write(text), dirty],
    ["download", t("Download"), download],
    ["upload", t("Replace it with a file"), askToReplace],
    ["copy", t("Save a copy"), askToCopy],
    ["edit", t("Rename"), askToRename],
    ["remove", t("Delete"), askToDelete],
  ];
  showDialog((close) => ({
    title: name + suffix,
    children: (
      <div class="flows-menu">
        {actions.map(([icon, label, act, offered = true]) => {
          function choose() {
            close();
            act(draft);
          }
          return offered && <Button key={label} kind="quiet" icon={icon} label={label} onClick={choose} />;
        })}
      </div>
    ),
  }));
}
