// The workflows and their runs.

import { useState } from "preact/hooks";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  Empty,
  FileField,
  Heading,
  href,
  Loaded,
  navigate,
  PagedTable,
  SelectField,
  Table,
  TextField,
  Time,
  useControl,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";
import { hasDraft } from "./draft";
import { STATES } from "./names";
import { askToStart, NameField, StateBadge } from "./parts";
import { type FileText, fileAddress, type ListedFlow, type Run, type Version } from "./types";

type Example = { name: string; about: string };

async function create(file: object) {
  navigate(href("flows", "files", (await api.post<FileText>("/api/flows/files", file)).name));
}

function StartFrom({ examples }: { examples: Example[] }) {
  const { value, set, attributes } = useControl<string>({ name: "example", label: "" }, { blank: "" });
  return (
    <fieldset class="field flows-choices" {...attributes}>
      <legend>{t("Start from")}</legend>
      {[{ name: "", about: t("Only its inputs and its result.") }, ...examples].map(({ name, about }) => (
        <label key={name}>
          <input type="radio" name="example" checked={value === name} onInput={() => set(name)} />
          <span>
            <strong>{name || t("A blank")}</strong>
            <small class="muted">{about}</small>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

async function askForNew() {
  const examples = await api.get<Example[]>("/api/flows/examples");
  ask<object>({
    title: t("New workflow"),
    fields: [<NameField key="name" />, <StartFrom key="from" examples={examples} />],
    submit: t("Create"),
    onSubmit: create,
  });
}

export function readUpload(file: File) {
  const form = new FormData();
  form.append("file", file);
  return api.post<FileText>("/api/flows/upload", form);
}

function askForUpload() {
  ask<{ file: [File]; name: string }>({
    title: t("Upload a workflow"),
    fields: (
      <>
        <FileField
          name="file"
          label={t("File")}
          required
          accept=".yaml,.yml,.json"
          hint={t("YAML, or JSON as PurrCat saves it.")}
        />
        <TextField name="name" label={t("Name")} hint={t("If empty, the file's.")} />
      </>
    ),
    submit: t("Upload"),
    async onSubmit({ file: [file], name }) {
      const read = await readUpload(file);
      await create({ ...read, name: name || read.name });
    },
  });
}

function whoMayStart({ allow, problem }: ListedFlow) {
  if (problem) return "–";
  return allow.includes("*") ? t("Anyone") : [t("Owners"), ...allow].join(", ");
}

function Files() {
  const flows = useResource<ListedFlow[]>("/api/flows", { topics: "flows", gap: 3000 });
  const empty = (
    <Empty icon="branch" title={t("No workflows yet")} about={t("Draw one from a blank, or change an example.")}>
      <Button label={t("Make the first one")} onClick={askForNew} />
    </Empty>
  );
  const named = ({ name, description, problem }: ListedFlow) => (
    <div class="flows-name">
      <span>
        <a href={href("flows", "files", name)}>{name}</a>{" "}
        {hasDraft(name) && <Badge tone="warn">{t("Unsaved changes")}</Badge>}
      </span>
      <span class="muted">{problem || description}</span>
    </div>
  );
  const actions = (flow: ListedFlow) => (
    <>
      {flow.problem ? (
        <Badge tone="bad">{t("Has a mistake")}</Badge>
      ) : (
        <Button small label={t("Start")} onClick={() => askToStart(flow)} />
      )}
      <Button small label={t("Edit")} href={href("flows", "files", flow.name)} />
    </>
  );
  return (
    <Card>
      <Loaded resource={flows} empty={empty}>
        {(rows) => (
          <Table
            rows={rows}
            columns={[
              { label: t("Workflow"), kind: "main", cell: named },
              { label: t("Who may start it"), cell: whoMayStart },
              { kind: "actions", cell: actions },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Runs() {
  const [state, setState] = useState("");
  const list = usePaged<Run>("/api/flows/runs", { query: { state: state || null }, topics: "flows" });
  const states = (["running", "waiting", "completed", "error", "cancelled"] as const).map((name) => [
    name,
    STATES[name][0],
  ]);
  const options = { "": t("Any state"), ...Object.fromEntries(states) };
  const named = ({ id, flow, trial, error }: Run) => (
    <div class="flows-name">
      <span>
        <a href={href("flows", "runs", id)}>{`${flow} #${id}`}</a> {trial && <Badge>{t("Trial")}</Badge>}
      </span>
      <span class="muted">{error}</span>
    </div>
  );
  return (
    <Card
      title={t("Runs")}
      actions={<SelectField label={t("State")} hideLabel options={options} value={state} onChange={setState} />}
    >
      <PagedTable
        list={list}
        empty={
          <Empty
            icon="history"
            title={t("No runs")}
            about={t("Start one here, in chat with /flow, on a schedule or by a webhook.")}
          />
        }
        columns={[
          { label: t("Run"), kind: "main", cell: named },
          { label: t("State"), cell: (run) => <StateBadge state={run.state} /> },
          { label: t("Started by"), cell: (run) => run.starter },
          { label: t("When"), cell: (run) => <Time at={run.created} /> },
        ]}
      />
    </Card>
  );
}

function Deleted() {
  const { data, reload } = useResource<Version[]>("/api/flows/deleted");
  const restore = async ({ id }: Version) => create(await api.get<FileText>(`/api/flows/versions/${id}`));
  const forget = ({ flow }: Version) =>
    ask({
      title: t("Delete every version of {name} for good?", { name: flow }),
      submit: t("Delete for good"),
      danger: true,
      onSubmit: () => api.delete(`${fileAddress(flow)}/versions`).then(reload),
    });
  const actions = (last: Version) => (
    <>
      <Button small label={t("Restore")} onClick={() => restore(last)} />
      <Button small kind="quiet" label={t("Delete for good")} onClick={() => forget(last)} />
    </>
  );
  if (!data?.length) return null;
  return (
    <Card title={t("Deleted workflows")}>
      <Table
        rows={data}
        columns={[
          { label: t("Workflow"), kind: "main", cell: ({ flow }) => flow },
          { label: t("Last saved"), cell: ({ saved }) => <Time at={saved} /> },
          { kind: "actions", cell: actions },
        ]}
      />
    </Card>
  );
}

export const Overview = () => (
  <>
    <Heading title={t("Workflows")} about={t("Steps that run in order, wait for people, and survive a restart.")}>
      <Button icon="upload" label={t("Upload")} onClick={askForUpload} />
      <Button kind="primary" icon="add" label={t("New workflow")} onClick={askForNew} />
    </Heading>
    <Files />
    <Runs />
    <Deleted />
  </>
);
