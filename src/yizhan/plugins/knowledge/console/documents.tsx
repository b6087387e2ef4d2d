import { useState } from "preact/hooks";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  CheckField,
  type Column,
  Empty,
  formatNumber,
  Loaded,
  PagedTable,
  Pager,
  Refused,
  showDialog,
  Table,
  TextField,
  Time,
  toast,
  usePaged,
} from "#console";
import { t } from "#words";
import { Members } from "./members";
import {
  type Copy,
  DocumentActions,
  type FoundPassage,
  type Incomplete,
  keptLine,
  type Library,
  leftOut,
  omission,
  Passage,
  Readers,
  ReadersField,
  type Report,
  remarks,
  shortName,
} from "./parts";
import { Uploader } from "./uploader";

interface Held {
  source: string;
  title: string;
  audience: string[];
  passages: number;
  finished: boolean;
  failures: Report["failures"];
  updated: number;
  repeats: string | null;
  left_out: Incomplete[];
  outdated: boolean;
  has_members: boolean;
}

const FRESH = { topics: "entries", gap: 2000 };

function Passages({ source, title, left_out: files }: Held) {
  const list = usePaged<FoundPassage>("/api/knowledge/passages", { query: { source } });
  return (
    <div class="stack">
      {files.length > 0 && (
        <Card title={t("Left out")}>
          <ul class="knowledge-lines">
            {files.flatMap(({ name, omissions }) =>
              omissions.map(({ what, count, places }) => (
                <li key={name + what}>
                  {name !== title && `${name} · `}
                  {omission(what, count)}
                  {places.length > 0 && <span class="muted"> ({places.join("; ")})</span>}
                </li>
              )),
            )}
          </ul>
        </Card>
      )}
      <Loaded resource={list}>
        {({ items }) =>
          items.length ? (
            items.map((each) => <Passage key={each.id} {...each} />)
          ) : (
            <Empty title={t("Nothing could be read from it")} />
          )
        }
      </Loaded>
      <Pager list={list} />
    </div>
  );
}

const addAddress = (groups: string[], onDone: () => unknown) =>
  ask({
    title: t("Add a web page"),
    fields: (
      <>
        <TextField name="url" type="url" label={t("Address")} required placeholder="https://" />
        {groups.length > 0 && <ReadersField groups={groups} />}
      </>
    ),
    submit: t("Add"),
    async onSubmit(page) {
      const report = await api.post<Report>("/api/knowledge/addresses", page);
      await onDone();
      if (!report.added && !report.unchanged && report.failures.length)
        throw new Refused(report.failures.map(({ problem }) => problem).join("\n"));
      if (remarks(report)) toast(remarks(report), "bad");
      if (report.kept.length) toast(report.kept.map(keptLine).join("\n"));
    },
  });

const Name = ({ held }: { held: Held }) => (
  <div class="knowledge-name">
    <button
      type="button"
      class="knowledge-link"
      title={held.source}
      onClick={() => showDialog({ title: held.title, wide: true, children: <Passages {...held} /> })}
    >
      {held.title}
    </button>
    {held.repeats && <Badge tone="warn">{t("Quarantined")}</Badge>}
    {held.failures.map(({ name, problem }) => (
      <small key={name} class="knowledge-failure">
        {name === held.title ? problem : `${name}: ${problem}`}
      </small>
    ))}
    {held.left_out.length > 0 && <small class="muted">{leftOut(held.left_out)}</small>}
    {held.outdated && (
      <small class="muted">{t("An earlier version read it, and may have misread it. Add it again.")}</small>
    )}
  </div>
);

function size({ finished, passages, failures }: Held) {
  if (!finished) return <Badge tone="warn">{t("Unfinished")}</Badge>;
  return !passages && failures.length ? <Badge tone="bad">{t("Failed")}</Badge> : formatNumber(passages);
}

const release = ({ source, original }: Copy, onDone: () => unknown) =>
  ask({
    title: t("Release {name}?", { name: shortName(source) }),
    about: t("All the readers that it was meant for will see what it repeats of {original}.", {
      original: shortName(original),
    }),
    submit: t("Release"),
    danger: true,
    onSubmit: () => api.post("/api/knowledge/documents/release", { source }).then(onDone),
  });

const WATCHED: Column<Library["watched"][number]>[] = [
  { label: t("Folder"), kind: "main", cell: ({ source }) => <code class="verbatim">{source}</code> },
  {
    label: t("State"),
    cell: ({ problem }) =>
      problem ? <small class="knowledge-failure">{problem}</small> : <Badge tone="good">{t("Fine")}</Badge>,
  },
];

export function Documents({ groups, watched }: Library) {
  const [name, setName] = useState("");
  const [failed, setFailed] = useState(false);
  const list = usePaged<Held>("/api/knowledge/documents", { ...FRESH, query: { name: name.trim(), failed } });
  const copies = usePaged<Copy>("/api/knowledge/quarantined", FRESH);
  const reload = () => Promise.all([list.reload(), copies.reload()]);
  const showMembers = ({ source, title }: Held) =>
    void showDialog({ title, wide: true, children: <Members source={source} groups={groups} onDone={reload} /> });
  const columns: Column<Held>[] = [
    { label: t("Document"), kind: "main", cell: (held) => <Name held={held} /> },
    { label: t("Readers"), cell: ({ audience }) => <Readers labels={audience} /> },
    { label: t("Passages"), kind: "number", cell: size },
    { label: t("Updated"), cell: ({ updated }) => <Time at={updated} /> },
    {
      kind: "actions",
      cell: (held) => (
        <>
          {held.has_members && <Button small label={t("Files")} onClick={() => showMembers(held)} />}
          <DocumentActions
            source={held.source}
            title={held.title}
            labels={held.audience}
            groups={groups}
            onDone={reload}
          />
        </>
      ),
    },
  ];
  const copyColumns: Column<Copy>[] = [
    { label: t("Document"), kind: "main", cell: ({ source }) => <span class="verbatim">{shortName(source)}</span> },
    { label: t("Repeats"), cell: ({ original }) => <span class="verbatim">{shortName(original)}</span> },
    { kind: "actions", cell: (copy) => <Button small label={t("Release")} onClick={() => release(copy, reload)} /> },
  ];
  const about = name || failed ? undefined : t("Add a handbook or an FAQ, and it can be asked about at once.");
  return (
    <>
      <Uploader onDone={reload}>
        <Button label={t("Add a web page")} onClick={() => addAddress(groups, reload)} />
      </Uploader>
      {Boolean(copies.data?.items.length) && (
        <Card
          title={t("Copies of restricted text")}
          about={t("Until you release one, it is shown to nobody who may not read its original.")}
        >
          <PagedTable list={copies} columns={copyColumns} rowKey={({ source }) => source} />
        </Card>
      )}
      <Card>
        <div class="row knowledge-filters">
          <TextField
            type="search"
            hideLabel
            label={t("Find by name")}
            placeholder={t("Find by name")}
            value={name}
            onChange={setName}
          />
          <CheckField label={t("Only failures")} value={failed} onChange={setFailed} />
        </div>
        <PagedTable
          list={list}
          columns={columns}
          rowKey={({ source }) => source}
          empty={<Empty icon="file" title={t("No documents to show")} about={about} />}
        />
      </Card>
      {watched.length > 0 && (
        <Card title={t("Watched folders")} about={t("Changes in these are taken up by themselves.")}>
          <Table columns={WATCHED} rows={watched} />
        </Card>
      )}
    </>
  );
}
