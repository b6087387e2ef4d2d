import "./memory.css";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  formatDate,
  Heading,
  Loaded,
  PagedTable,
  type PageProps,
  TextField,
  Time,
  usePaged,
  useResource,
} from "#console";
import { PERSON_TOPICS, PersonLink, useOnReturn } from "#console/ui/person";
import { plural, t } from "#words";
import { Graph, type GraphData } from "./graph";

const MEMORY = "/api/me/memory";
const DAY = { dateStyle: "medium" } as const;

interface Fact {
  id: number;
  text: string;
  core: boolean;
  since: number;
  until: number | null;
  fades: number | null;
}

type Done = () => Promise<unknown>;

const editProfile = (person: string, lines: string[], done: Done) =>
  ask<{ markdown: string }>({
    title: t("Edit the profile"),
    fields: <TextField name="markdown" rows={10} label={t("One fact a line")} initial={lines.join("\n")} />,
    submit: t("Save"),
    onSubmit: ({ markdown }) => api.put(`${MEMORY}/profile`, { person, markdown }).then(done),
  });

async function forget(person: string, { id: fact, text }: Fact, done: Done) {
  const { messages: count } = await api.post<{ messages: number }>(`${MEMORY}/forget/preview`, { person, fact });
  ask({
    title: t("Forget this for good?"),
    about: count
      ? plural(
          "“{text}” is removed, and {count} message that states it is blanked.",
          "“{text}” is removed, and {count} messages that state it are blanked.",
          { text, count },
        )
      : t("“{text}” is removed.", { text }),
    submit: t("Forget"),
    danger: true,
    onSubmit: () => api.post(`${MEMORY}/forget`, { person, fact }).then(done),
  });
}

function Keeping({ core, until, fades }: Fact) {
  if (until) return <Badge>{t("True until {day}", { day: formatDate(until, DAY) })}</Badge>;
  if (fades) return <Badge tone="warn">{t("Fades {day}", { day: formatDate(fades, DAY) })}</Badge>;
  return core ? <Badge tone="accent">{t("In the profile")}</Badge> : <Badge tone="good">{t("Pinned")}</Badge>;
}

function Profile({ person, lines, done }: { person: string; lines: string[]; done: Done }) {
  const edit = <Button small icon="edit" label={t("Edit")} onClick={() => editProfile(person, lines, done)} />;
  return (
    <Card title={t("Profile")} about={t("Kept in mind in every private conversation.")} actions={edit}>
      {lines.length ? (
        <ul class="memory-lines">
          {lines.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
      ) : (
        <p class="muted">{t("It is empty so far.")}</p>
      )}
    </Card>
  );
}

function PersonsMemory({ person }: { person: string }) {
  const options = { query: { person }, topics: PERSON_TOPICS };
  const summary = useResource<GraphData & { profile: string[] }>(MEMORY, options);
  const facts = usePaged<Fact>(`${MEMORY}/facts`, options);
  const reload = () => Promise.all([summary.reload(), facts.reload()]);
  useOnReturn(reload);
  const columns: Column<Fact>[] = [
    {
      label: t("Fact"),
      kind: "main",
      cell: ({ text, until }) => <span class={`verbatim ${until ? "muted" : ""}`}>{text}</span>,
    },
    { label: t("Since"), cell: ({ since }) => <Time at={since} format={DAY} /> },
    { label: t("Kept"), cell: (fact) => <Keeping {...fact} /> },
    {
      kind: "actions",
      cell: (fact) => (
        <Button kind="quiet" icon="remove" iconOnly label={t("Forget")} onClick={() => forget(person, fact, reload)} />
      ),
    },
  ];
  const empty = (
    <Empty title={t("Nothing is remembered yet")} about={t("In chat, say “remember that I am vegetarian”.")} />
  );
  const about = person ? t("What Yizhan remembers about this person.") : t("What Yizhan remembers about you.");
  return (
    <>
      <Heading title={t("Memory")} about={about}>
        {person && <PersonLink person={person} />}
      </Heading>
      <Loaded resource={summary}>
        {({ profile, nodes, edges }) => (
          <>
            <Profile person={person} lines={profile} done={reload} />
            {edges.length > 0 && (
              <Card title={t("Graph")} about={t("Dashed lines were inferred, and fade if unused.")}>
                <Graph nodes={nodes} edges={edges} />
              </Card>
            )}
            <Card title={t("All facts")}>
              <PagedTable list={facts} columns={columns} empty={empty} />
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}

export default function Memory({ path: [person = ""] }: PageProps) {
  return <PersonsMemory key={person} person={person} />;
}
