import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Described,
  Empty,
  EVERYONE,
  Facts,
  FileField,
  Heading,
  PagedTable,
  Switch,
  showDialog,
  toast,
  usePaged,
} from "#console";
import { t } from "#words";

interface Skill {
  id: number;
  name: string;
  description: string;
  instructions: string;
  keywords: string[];
  intents: string[];
  scripts: string[];
  author: string;
  problem: string;
  published: boolean;
  enabled: boolean;
}

function show({ name, description, keywords, intents, scripts, instructions }: Skill) {
  const lists: [string, string[]][] = [
    [t("Keywords"), keywords],
    [t("Intents"), intents],
    [t("Scripts"), scripts],
  ];
  showDialog({
    title: name,
    about: description,
    wide: true,
    children: (
      <div class="stack">
        <Facts pairs={lists.filter(([, words]) => words.length).map(([label, words]) => [label, words.join(", ")])} />
        <pre class="verbatim">{instructions}</pre>
      </div>
    ),
  });
}

const install = (onDone: () => unknown) =>
  ask<{ zip: [File] }>({
    title: t("Install skills"),
    about: t("A skill steers everyone's answers and may bring scripts, so install only what you trust."),
    fields: <FileField name="zip" accept=".zip" label={t("A zip that holds SKILL.md")} required />,
    submit: t("Install"),
    async onSubmit({ zip }) {
      const body = new FormData();
      body.append("file", zip[0]);
      const names = (await api.post<string[]>("/api/skills", body)).join(", ");
      toast(t("Installed: {names}", { names }));
      await onDone();
    },
  });

const remove = ({ id, name }: Skill, onDone: () => unknown) =>
  ask({
    title: t("Delete this skill?"),
    about: name,
    submit: t("Delete"),
    danger: true,
    onSubmit: () => api.delete(`/api/skills/${id}`).then(onDone),
  });

function reach({ problem, published }: Skill) {
  if (problem) return <Badge tone="bad">{t("Left out")}</Badge>;
  return published ? <Badge tone="good">{EVERYONE}</Badge> : <Badge>{t("Its author")}</Badge>;
}

export default function Skills() {
  const list = usePaged<Skill>("/api/skills", { topics: "entries", gap: 2000 });
  const columns: Column<Skill>[] = [
    {
      label: t("Skill"),
      kind: "main",
      cell: (skill) => <Described title={skill.name}>{skill.problem || skill.description}</Described>,
    },
    { label: t("From"), cell: ({ author }) => author || t("Installed") },
    { label: t("For"), cell: reach },
    {
      label: t("On"),
      cell: ({ id, name, enabled }) => (
        <Switch
          label={name}
          on={enabled}
          onChange={(on) => api.put(`/api/skills/${id}`, { enabled: on }).then(list.reload)}
        />
      ),
    },
    {
      kind: "actions",
      cell: (skill) => (
        <>
          {!skill.problem && <Button small label={t("Read")} onClick={() => show(skill)} />}
          <Button kind="quiet" icon="remove" iconOnly label={t("Delete")} onClick={() => remove(skill, list.reload)} />
        </>
      ),
    },
  ];
  return (
    <>
      <Heading title={t("Skills")} about={t("Instructions that the model is given when a message calls for them.")}>
        <Button label={t("Read the folder again")} onClick={() => api.post("/api/skills/scan").then(list.reload)} />
        <Button kind="primary" icon="add" label={t("Install skills")} onClick={() => install(list.reload)} />
      </Heading>
      <Card>
        <PagedTable
          list={list}
          columns={columns}
          empty={<Empty title={t("No skills yet")} about={t("Install a zip, or write one in chat with /skill.")} />}
        />
      </Card>
    </>
  );
}
