import "./logs.css";
import { useState } from "preact/hooks";
import { Badge, Card, type Column, Empty, Heading, PagedTable, SelectField, TextField, Time, usePaged } from "#console";
import { t } from "#words";

interface Line {
  id: number;
  at: number;
  level: number;
  text: string;
}

const LEVELS = { 0: t("All lines"), 30: t("Warnings and errors"), 40: t("Errors") };

function Level({ level }: { level: number }) {
  if (level >= 40) return <Badge tone="bad">{t("Error")}</Badge>;
  return level >= 30 ? <Badge tone="warn">{t("Warning")}</Badge> : <Badge>{t("Info")}</Badge>;
}

const COLUMNS: Column<Line>[] = [
  { label: t("When"), cell: ({ at }) => <Time at={at} format={{ dateStyle: "short", timeStyle: "medium" }} /> },
  { label: t("Level"), cell: ({ level }) => <Level level={level} /> },
  { label: t("Line"), kind: "main", cell: ({ text }) => <div class="logs-text verbatim">{text}</div> },
];

export default function Logs() {
  const [level, setLevel] = useState("0");
  const [words, setWords] = useState("");
  const lines = usePaged<Line>("/api/logs", { query: { level, q: words.trim().slice(0, 200) }, every: 3000 });
  return (
    <>
      <Heading title={t("Logs")} about={t("The last 1,000 lines since the server started, with secrets taken out.")}>
        <TextField
          type="search"
          label={t("Filter")}
          hideLabel
          placeholder={t("Filter")}
          value={words}
          onChange={setWords}
        />
        <SelectField label={t("Level")} hideLabel options={LEVELS} value={level} onChange={setLevel} />
      </Heading>
      <Card class="logs">
        <PagedTable
          list={lines}
          columns={COLUMNS}
          empty={<Empty title={t("No lines to show")} about={t("New ones appear here as they are written.")} />}
        />
      </Card>
    </>
  );
}
