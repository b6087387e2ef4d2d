import { useState } from "preact/hooks";
import {
  api,
  ask,
  Button,
  Callout,
  Card,
  type Column,
  Empty,
  formatNumber,
  Heading,
  href,
  Loaded,
  type PageProps,
  Table,
  Tabs,
  TextField,
  Time,
  toast,
  useResource,
} from "#console";
import { t } from "#words";
import { Planner, type Rule } from "./planner";
import { type Findings, Report } from "./report";
import "./rehearsal.css";

const PATH = "/api/rehearsal";

interface Pin {
  id: number;
  at: number;
  chat: string;
  traces: number[];
}

interface Rehearsal {
  state: "none" | "running" | "done" | "failed";
  done: number;
  total: number;
  problem: string;
  findings: Findings | null;
}

function Pins() {
  const pins = useResource<Pin[]>(`${PATH}/pins`);
  async function add() {
    const chats = await api.get<{ items: { id: string }[] }>("/api/conversations");
    const hint = t("Its current conversation is pinned.");
    ask({
      title: t("Pin a conversation"),
      fields: (
        <TextField
          name="chat"
          label={t("Chat")}
          placeholder="tg:42"
          suggestions={chats.items.map(({ id }) => id)}
          hint={hint}
          code
          required
        />
      ),
      submit: t("Pin"),
      onSubmit: (chosen) => api.post(`${PATH}/pins`, chosen).then(pins.reload),
    });
  }
  const unpin = ({ id }: Pin) => api.delete(`${PATH}/pins/${id}`).then(pins.reload);
  const columns: Column<Pin>[] = [
    { label: t("Number"), cell: ({ id }) => <strong>{id}</strong> },
    {
      label: t("Chat"),
      cell: ({ chat }) => (chat ? <a href={href("conversations", "chat", chat)}>{chat}</a> : t("(erased)")),
    },
    { label: t("Turns"), kind: "number", cell: ({ traces }) => formatNumber(traces.length) },
    { label: t("Pinned"), cell: ({ at }) => <Time at={at} /> },
    { kind: "actions", cell: (pin) => <Button small label={t("Unpin")} onClick={() => unpin(pin)} /> },
  ];
  const about = t("Pin a conversation that went well, and a rehearsal tells you if a change would break it.");
  return (
    <Card title={t("Regression cases")} actions={<Button icon="add" label={t("Pin a conversation")} onClick={add} />}>
      <Loaded resource={pins} empty={<Empty title={t("Nothing is pinned")} about={about} />}>
        {(rows) => <Table columns={columns} rows={rows} />}
      </Loaded>
    </Card>
  );
}

function Stage({ rehearsal, reload }: { rehearsal: Rehearsal; reload: () => Promise<void> }) {
  const { state, done, total, problem, findings } = rehearsal;
  const [rule, setRule] = useState<Rule>();
  const discard = () => api.delete(PATH).then(reload);
  async function start(tried?: Rule) {
    setRule(tried);
    await reload();
  }
  async function adopt() {
    await api.post("/api/rules", rule);
    setRule(undefined);
    toast(t("The rule is now in force"));
  }
  return (
    <>
      {problem && <Callout tone="bad">{problem}</Callout>}
      {state === "running" && (
        <Card title={t("Rehearsing")} actions={<Button label={t("Stop")} onClick={discard} />}>
          <progress
            class="rehearsal-progress"
            aria-label={t("Progress")}
            {...(total > 0 && { max: total, value: done })}
          />
          <p role="status">{total ? t("Replayed {done} of {total}", { done, total }) : t("Making a scratch copy…")}</p>
        </Card>
      )}
      {findings && (
        <Report findings={findings}>
          <Button label={t("New rehearsal")} onClick={discard} />
          {rule && <Button kind="primary" label={t("Add this rule")} onClick={adopt} />}
        </Report>
      )}
      {/* It is only hidden, so that the next try starts from what was typed. */}
      <div hidden={state === "running" || state === "done"}>
        <Planner onStart={start} />
      </div>
    </>
  );
}

export default function RehearsalPage({ path: [part] }: PageProps) {
  const latest = useResource<Rehearsal>(PATH, { topics: "rehearsal", gap: 300 });
  const links = [
    { href: href("rehearsal"), label: t("Rehearse") },
    { href: href("rehearsal", "pins"), label: t("Pinned conversations") },
  ];
  return (
    <>
      <Heading title={t("Rehearsal")} about={t("Try a change on what people really asked. Nothing is sent.")} />
      <Tabs label={t("Parts of the rehearsal")} links={links} />
      {part === "pins" ? (
        <Pins />
      ) : (
        <Loaded resource={latest}>{(found) => <Stage rehearsal={found} reload={latest.reload} />}</Loaded>
      )}
    </>
  );
}
