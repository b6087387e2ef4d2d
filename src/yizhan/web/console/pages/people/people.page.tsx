import "./people.css";
import { useState } from "preact/hooks";
import {
  Badge,
  Card,
  type Column,
  Empty,
  Heading,
  href,
  PagedTable,
  type PageProps,
  Tabs,
  TextField,
  Time,
  usePaged,
} from "#console";
import { t } from "#words";
import { Groups } from "./groups";
import { PersonPage } from "./person";
import { type Person, pageOf, Standing } from "./standing";

const COLUMNS: Column<Person>[] = [
  {
    label: t("Name"),
    kind: "main",
    cell: ({ identity, name }) => (
      <a class="people-name" href={pageOf(identity)}>
        {name}
      </a>
    ),
  },
  {
    label: t("Identity"),
    cell: ({ identity, linked }) => (
      <span class="people-badges">
        <code>{identity}</code>
        {linked.length > 0 && <Badge>{t("+{count} linked", { count: linked.length })}</Badge>}
      </span>
    ),
  },
  { label: t("Groups"), cell: (person) => <Standing person={person} /> },
  { label: t("Last wrote"), cell: ({ last_at }) => last_at && <Time at={last_at} /> },
];

function Everyone() {
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const list = usePaged<Person>("/api/people", { query: { name } });
  const label = t("Find by name or identity");
  const empty = (
    <Empty
      title={t("Nobody to show")}
      about={t("People appear once they write directly. For anyone else, type their identity, such as tg:42.")}
    />
  );
  return (
    <Card>
      <div class="row people-search">
        <TextField type="search" label={label} hideLabel placeholder={label} value={typed} onChange={setTyped} />
        {/.:./.test(name) && <a href={pageOf(name)}>{t("Open {typed}", { typed: name })}</a>}
      </div>
      <PagedTable list={list} columns={COLUMNS} rowKey={({ identity }) => identity} empty={empty} />
    </Card>
  );
}

export default function People({ path: [part, identity] }: PageProps) {
  if (part === "person" && identity) return <PersonPage key={identity} identity={identity} />;
  const links = [
    { href: href("people"), label: t("People") },
    { href: href("people", "groups"), label: t("Groups and owners") },
  ];
  return (
    <>
      <Heading title={t("People")} about={t("Who talks to Yizhan, and the groups that decide what they may read.")} />
      <Tabs label={t("People")} links={links} />
      {part === "groups" ? <Groups /> : <Everyone />}
    </>
  );
}
