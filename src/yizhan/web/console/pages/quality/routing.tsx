// How well the router chose.

import {
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  formatNumber,
  href,
  Loaded,
  PagedTable,
  Table,
  Time,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";

type Counted = "turns" | "fallbacks" | "passed_on" | "unknown" | "good" | "bad" | "mean_confidence" | "mean_seconds";
type Specialist = { specialist: string } & Record<Counted, number>;

interface Choice {
  question: string;
  route: { trace: number; at: number; specialist: string; passed_to: string; fallback: string; confidence: number };
}

const FRESH = { topics: "messages:posted", gap: 3000 };
const NOBODY = t("Nobody named");
const FALLBACKS: Record<string, string> = { unsure: t("Unsure"), invalid: NOBODY, failed: t("Failed") };

const percent = (part: number) => formatNumber(part, { style: "percent" });
const figure = (label: string, cell: (row: Specialist) => string): Column<Specialist> => ({
  label,
  kind: "number",
  cell,
});

const SPECIALISTS: Column<Specialist>[] = [
  { label: t("Specialist"), kind: "main", cell: (row) => <strong>{row.specialist || NOBODY}</strong> },
  figure(t("Turns"), (row) => formatNumber(row.turns)),
  figure(t("Confidence"), (row) => percent(row.mean_confidence)),
  figure(t("Fell back"), (row) => percent(row.fallbacks / row.turns)),
  figure(t("Passed on"), (row) => percent(row.passed_on / row.turns)),
  figure(t("Did not know"), (row) => percent(row.unknown / row.turns)),
  figure(t("Helpful / not"), (row) => `${row.good} / ${row.bad}`),
  figure(t("Time to choose"), (row) =>
    formatNumber(Math.round(1000 * row.mean_seconds), { style: "unit", unit: "millisecond" }),
  ),
];

const CHOICES: Column<Choice>[] = [
  {
    label: t("Question"),
    kind: "main",
    cell: ({ question }) => <span class="verbatim">{question || t("(erased)")}</span>,
  },
  {
    label: t("Sent to"),
    cell: ({ route }) =>
      route.fallback ? (
        <Badge tone="warn">{FALLBACKS[route.fallback]}</Badge>
      ) : (
        [route.specialist, route.passed_to].filter(Boolean).join(" → ")
      ),
  },
  { label: t("Confidence"), kind: "number", cell: ({ route }) => percent(route.confidence) },
  { label: t("When"), cell: ({ route }) => <Time at={route.at} /> },
];

function Routed({ specialists }: { specialists: Specialist[] }) {
  const choices = usePaged<Choice>("/api/quality/routes", FRESH);
  return (
    <>
      <Card
        title={t("By specialist")}
        about={t(
          "Over the latest 1,000 routed turns. A turn falls back to the general agent when the router is unsure or fails.",
        )}
      >
        <Table columns={SPECIALISTS} rows={specialists} rowKey={(row) => row.specialist} />
      </Card>
      <Card title={t("Latest choices")}>
        <PagedTable list={choices} columns={CHOICES} rowKey={({ route }) => route.trace} />
      </Card>
    </>
  );
}

export function Routing() {
  const quality = useResource<{ routing: boolean; specialists: Specialist[] }>("/api/quality/routing", FRESH);
  const off = (
    <Empty
      title={t("The router is off")}
      about={t("With agent.mode set to router, a small model call picks a specialist for each message.")}
    >
      <Button label={t("Open Settings")} href={href("settings", "file")} />
    </Empty>
  );
  return (
    <Loaded resource={quality}>
      {({ routing, specialists }) =>
        specialists.length ? (
          <Routed specialists={specialists} />
        ) : (
          <Card>{routing ? <Empty title={t("Nothing has been routed yet")} /> : off}</Card>
        )
      }
    </Loaded>
  );
}
