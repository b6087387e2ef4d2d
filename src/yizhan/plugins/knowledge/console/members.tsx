// The files in a zip, each with its own readers and actions.

import {
  api,
  ask,
  Badge,
  Button,
  type Column,
  Empty,
  FileField,
  formatNumber,
  PagedTable,
  Refused,
  toast,
  usePaged,
} from "#console";
import { t } from "#words";
import { send } from "./files";
import { DocumentActions, type MemberState, Readers, remarks } from "./parts";

interface Member {
  source: string;
  name: string;
  audience: string[];
  passages: number;
  problem: string;
  state: MemberState;
}

const replace = ({ source, name }: Member, onDone: () => unknown) =>
  ask<{ files: [File] }>({
    title: t("Replace {name}", { name }),
    about: t("It keeps its name and readers, and stays when the zip is read again."),
    fields: <FileField name="files" label={t("New file")} required />,
    submit: t("Replace"),
    async onSubmit({ files: [file] }) {
      const report = await send("/api/knowledge/members/replace", file, [["source", source]]);
      if (!report.added && !report.unchanged) throw new Refused(remarks(report));
      if (remarks(report)) toast(remarks(report), "bad");
      await onDone();
    },
  });

const restore = ({ source, name }: Member, onDone: () => unknown) =>
  ask({
    title: t("Use the zip's version of {name}?", { name }),
    about: t("It comes back when the zip is next uploaded or read."),
    submit: t("Confirm"),
    onSubmit: () => api.post("/api/knowledge/members/restore", { source }).then(onDone),
  });

const Name = ({ name, state, problem, passages }: Member) => (
  <div class="knowledge-name">
    <strong>{name}</strong>
    {state === "removed" && <Badge tone="bad">{t("Removed")}</Badge>}
    {state === "replaced" && <Badge tone="accent">{t("Replaced")}</Badge>}
    {state === "separate" && !passages && !problem && (
      <small class="muted">{t("It comes back when the zip is next uploaded or read.")}</small>
    )}
    {problem && <small class="knowledge-failure">{problem}</small>}
  </div>
);

export function Members({ source, groups, onDone }: { source: string; groups: string[]; onDone: () => unknown }) {
  const list = usePaged<Member>("/api/knowledge/members", { query: { source }, topics: "entries", gap: 2000 });
  const reload = () => Promise.all([list.reload(), onDone()]);
  const actions = (member: Member) => (
    <>
      {["removed", "replaced"].includes(member.state) && (
        <Button small label={t("Use the zip's version")} onClick={() => restore(member, reload)} />
      )}
      {member.state !== "removed" && (
        <>
          <Button kind="quiet" icon="upload" iconOnly label={t("Replace")} onClick={() => replace(member, reload)} />
          <DocumentActions
            source={member.source}
            title={member.name}
            labels={member.audience}
            groups={groups}
            onDone={reload}
          />
        </>
      )}
    </>
  );
  const columns: Column<Member>[] = [
    { label: t("File"), kind: "main", cell: (member) => <Name {...member} /> },
    { label: t("Readers"), cell: ({ audience, state }) => <Readers labels={state === "removed" ? [] : audience} /> },
    { label: t("Passages"), kind: "number", cell: ({ passages }) => formatNumber(passages) },
    { kind: "actions", cell: actions },
  ];
  return <PagedTable list={list} columns={columns} empty={<Empty icon="folder" title={t("It holds no files")} />} />;
}
