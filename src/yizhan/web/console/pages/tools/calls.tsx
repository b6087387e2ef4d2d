// The log of calls, below those that still wait for approval.

import {
  Badge,
  Button,
  Card,
  type Column,
  Described,
  Empty,
  Facts,
  formatNumber,
  href,
  type Mark,
  MarkBadge,
  PagedTable,
  showDialog,
  Table,
  Time,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";

interface Asked {
  at: number;
  chat: string;
  person: string;
  tool: string;
  arguments: string;
}

interface Call extends Asked {
  id: number;
  state: "started" | "done" | "failed" | "refused";
  error: string;
  seconds: number;
  decision: { state: string; by: string } | null;
}

interface WaitingCall extends Asked {
  number: number;
  mine: boolean;
}

const FRESH = { topics: ["messages:posted", "approvals", "flows"], gap: 2000 };
const STATES: Record<Call["state"], Mark> = {
  done: [t("Done"), "good"],
  failed: [t("Failed"), "bad"],
  refused: [t("Refused"), "warn"],
  started: [t("Unfinished")],
};

const duration = (seconds: number) => formatNumber(Math.round(1000 * seconds), { style: "unit", unit: "millisecond" });

function decisionOn({ decision }: Call) {
  if (!decision) return t("Not needed");
  const name = decision.by || t("(erased)");
  if (decision.state === "approved") return t("Approved by {name}", { name });
  return decision.state === "rejected" ? t("Rejected by {name}", { name }) : t("Nobody decided");
}

function showCall(call: Call) {
  const facts = (
    <Facts
      pairs={[
        [t("When"), <Time at={call.at} />],
        [t("Asked by"), call.person],
        [t("Chat"), <a href={href("conversations", "chat", call.chat)}>{call.chat}</a>],
        [t("Approval"), decisionOn(call)],
        [t("Took"), duration(call.seconds)],
      ]}
    />
  );
  const children = (
    <>
      {facts}
      <pre class="verbatim">{call.arguments}</pre>
      {call.error && <p class="problem">{call.error}</p>}
    </>
  );
  showDialog({ title: call.tool, children });
}

function Waiting() {
  const { data } = useResource<WaitingCall[]>("/api/tools/calls/waiting", FRESH);
  const columns: Column<WaitingCall>[] = [
    { label: t("Tool"), kind: "main", cell: (call) => <Described title={call.tool}>{call.arguments}</Described> },
    { label: t("Asked by"), cell: (call) => call.person },
    { label: t("When"), cell: (call) => <Time at={call.at} /> },
    {
      kind: "actions",
      cell: ({ mine }) =>
        mine ? (
          <Button small label={t("Decide in the inbox")} href={href("inbox")} />
        ) : (
          <Badge>{t("For someone else to decide")}</Badge>
        ),
    },
  ];
  return data?.length ? (
    <Card title={t("Waiting for approval")}>
      <Table columns={columns} rows={data} rowKey={(call) => call.number} />
    </Card>
  ) : null;
}

export function Calls() {
  const columns: Column<Call>[] = [
    {
      label: t("Tool"),
      kind: "main",
      cell: (call) => <Described title={call.tool}>{call.error || call.arguments}</Described>,
    },
    { label: t("Asked by"), cell: (call) => call.person },
    {
      label: t("Approval"),
      cell: (call) => <span class={call.decision ? undefined : "muted"}>{decisionOn(call)}</span>,
    },
    { label: t("Result"), cell: (call) => <MarkBadge mark={STATES[call.state]} /> },
    { label: t("When"), cell: (call) => <Time at={call.at} /> },
    { kind: "actions", cell: (call) => <Button small label={t("Details")} onClick={() => showCall(call)} /> },
  ];
  const empty = (
    <Empty title={t("No tool has run yet")} about={t("Calls by a model or a workflow are kept here for 30 days.")} />
  );
  return (
    <>
      <Waiting />
      <Card>
        <PagedTable list={usePaged<Call>("/api/tools/calls", FRESH)} columns={columns} empty={empty} />
      </Card>
    </>
  );
}
