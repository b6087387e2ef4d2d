import {
  api,
  ask,
  Badge,
  BarChart,
  Button,
  Card,
  type Column,
  Empty,
  formatDate,
  formatNumber,
  href,
  Loaded,
  PagedTable,
  SelectField,
  Table,
  TextField,
  Time,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";

const ENTRIES = "/api/rules/lists/entries";
const KINDS: Record<string, string> = { person: t("Person"), chat: t("Chat"), keyword: t("Keyword") };
const DURATIONS = { "": t("For ever"), "1h": t("An hour"), "1d": t("A day"), "7d": t("A week"), "30d": t("30 days") };

interface Entry {
  kind: string;
  subject: string;
  blocked: boolean;
  unmatched: boolean;
  until: number | null;
}

interface Summary {
  configured: Entry[];
  days: string[];
  stopped: Record<string, number[]>;
  most_counted: number;
}

function stateOf({ blocked, unmatched }: Entry) {
  if (unmatched)
    return <Badge tone="warn">{blocked ? t("Block matches nobody") : t("Allowance matches nobody")}</Badge>;
  return blocked ? <Badge tone="bad">{t("Blocked")}</Badge> : <Badge tone="good">{t("Allowed")}</Badge>;
}

const COLUMNS: Column<Entry>[] = [
  { label: t("Who or what"), kind: "main", cell: ({ subject }) => <strong class="verbatim">{subject}</strong> },
  { label: t("Kind"), cell: ({ kind }) => KINDS[kind] },
  { label: t("List"), cell: stateOf },
  {
    label: t("Until"),
    cell: ({ until }) => (until ? <Time at={until} /> : <span class="muted">{DURATIONS[""]}</span>),
  },
];

function Trend({ days, stopped, most_counted: most }: Summary) {
  const title = t("Stopped in the last 14 days");
  const counts = Object.values(stopped).flat();
  const labels = days.map((day) =>
    formatDate(Date.parse(day) / 1000, { month: "numeric", day: "numeric", timeZone: "UTC" }),
  );
  const series = Object.entries(stopped).map(([kind, values]) => ({ name: KINDS[kind] ?? kind, values }));
  return (
    <Card
      title={title}
      about={counts.includes(most) && t("Counting stops at {most} of a kind in a day.", { most: formatNumber(most) })}
    >
      {counts.some(Boolean) ? (
        <BarChart title={title} labels={labels} series={series} />
      ) : (
        <p class="muted">{t("No block has stopped anything.")}</p>
      )}
    </Card>
  );
}

const add = (blocked: boolean, onDone: () => unknown) =>
  ask<{ duration: string }>({
    title: blocked ? t("Block") : t("Allow"),
    fields: (
      <>
        <SelectField name="kind" label={t("Kind")} options={KINDS} />
        <TextField name="subject" label={t("Id or keyword")} code placeholder="tg:42" required />
        <SelectField name="duration" label={t("For how long")} options={DURATIONS} />
      </>
    ),
    submit: t("Save"),
    onSubmit: (entry) => api.post(ENTRIES, { ...entry, blocked, duration: entry.duration || null }).then(onDone),
  });

export function Lists() {
  const summary = useResource<Summary>("/api/rules/lists");
  const list = usePaged<Entry>(ENTRIES);
  const remove = (entry: Entry) => (
    <Button small label={t("Remove")} onClick={() => api.post(`${ENTRIES}/remove`, entry).then(list.reload)} />
  );
  const actions = (
    <>
      <Button label={t("Allow")} onClick={() => add(false, list.reload)} />
      <Button kind="primary" label={t("Block")} onClick={() => add(true, list.reload)} />
    </>
  );
  const empty = (
    <Empty
      title={t("The lists are empty")}
      about={t("Block a person, a chat or a keyword, for a while or for good.")}
    />
  );
  return (
    <Loaded resource={summary}>
      {(data) => (
        <>
          <Trend {...data} />
          <Card title={t("Entries")} actions={actions}>
            <PagedTable
              list={list}
              columns={[...COLUMNS, { kind: "actions", cell: remove }]}
              rowKey={({ blocked, kind, subject }) => `${blocked}${kind}${subject}`}
              empty={empty}
            />
          </Card>
          {data.configured.length > 0 && (
            <Card title={t("From config.yaml")} actions={<a href={href("settings", "file")}>{t("Settings")}</a>}>
              <Table columns={COLUMNS} rows={data.configured} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
