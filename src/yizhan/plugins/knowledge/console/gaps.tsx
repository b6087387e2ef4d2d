// What went unanswered.

import { useState } from "preact/hooks";
import {
  api,
  ask,
  Button,
  Card,
  CheckList,
  type Column,
  Empty,
  formatNumber,
  isRunning,
  Loaded,
  SelectField,
  Table,
  TextField,
  Time,
  toast,
  useResource,
} from "#console";
import { plural, t } from "#words";
import { type Library, ReadersField } from "./parts";

interface Gap {
  question: string;
  people: number;
  times: number;
  last_asked: number;
  wordings: { question: string; messages: number[] }[];
}

interface Answered {
  told: number;
  not_readers: number;
  quarantined: boolean;
}

function announce({ told, not_readers: barred, quarantined }: Answered) {
  const lines = [
    told
      ? plural("Saved, and sent to {count} person.", "Saved, and sent to {count} people.", { count: told })
      : t("Saved."),
    quarantined && t("It repeats restricted text, and waits for your decision under Documents."),
    barred &&
      plural("{count} person may not read it, and still waits.", "{count} people may not read it, and still wait.", {
        count: barred,
      }),
  ];
  toast(lines.filter(Boolean).join(" "));
}

const answer = ({ question, wordings }: Gap, groups: string[], onDone: () => unknown) =>
  ask<{ question: string; answer: string; audience?: string[]; sendTo: string[] }>({
    title: t("Write the answer"),
    about: groups.length
      ? t("Both are saved as a document, so take out anything personal.")
      : t("Both are saved as a document that everyone may read, so take out anything personal."),
    fields: (
      <>
        <TextField name="question" label={t("Question")} initial={question} required maxLength={2000} />
        <TextField name="answer" label={t("Answer")} rows={5} required maxLength={20000} />
        {groups.length > 0 && <ReadersField groups={groups} />}
        <CheckList
          name="sendTo"
          label={t("Send it to those who asked")}
          hint={t("Only to those who may read it. Their questions leave the Inbox.")}
          options={wordings.map((each, at) => [String(at), each.question])}
          initial={Object.keys(wordings)}
        />
      </>
    ),
    submit: t("Save"),
    async onSubmit({ sendTo, audience = ["everyone"], ...words }) {
      const messages = sendTo.flatMap((at) => wordings[Number(at)]?.messages ?? []);
      announce(await api.post<Answered>("/api/knowledge/gaps/answer", { ...words, audience, messages }));
      await onDone();
    },
  });

const dismiss = ({ question, wordings }: Gap, onDone: () => unknown) =>
  ask({
    title: t("Dismiss this gap?"),
    about: t(
      "“{question}” is listed again only if it is asked again. Nobody is told, and what is in the Inbox stays there.",
      { question },
    ),
    submit: t("Dismiss"),
    onSubmit: () =>
      api.post("/api/knowledge/gaps/dismiss", { messages: wordings.flatMap((each) => each.messages) }).then(onDone),
  });

const PERIODS = Object.fromEntries(["7", "30", "365"].map((days) => [days, t("Last {days} days", { days })]));

export function Gaps({ groups }: Library) {
  const [days, setDays] = useState("30");
  const gaps = useResource<Gap[]>("/api/knowledge/gaps", { query: { days } });
  const columns: Column<Gap>[] = [
    { label: t("Question"), kind: "main", cell: ({ question }) => <span class="verbatim">{question}</span> },
    { label: t("People"), kind: "number", cell: ({ people }) => formatNumber(people) },
    { label: t("Times"), kind: "number", cell: ({ times }) => formatNumber(times) },
    { label: t("Last asked"), cell: (gap) => <Time at={gap.last_asked} /> },
    {
      kind: "actions",
      cell: (gap) => (
        <>
          {isRunning("handoff") && (
            <Button small label={t("Write the answer")} onClick={() => answer(gap, groups, gaps.reload)} />
          )}
          <Button small kind="quiet" label={t("Dismiss")} onClick={() => dismiss(gap, gaps.reload)} />
        </>
      ),
    },
  ];
  return (
    <Card
      title={t("Asked, and not covered")}
      about={t("From the latest 500 such questions.")}
      actions={<SelectField hideLabel label={t("Period")} options={PERIODS} value={days} onChange={setDays} />}
    >
      <Loaded
        resource={gaps}
        empty={
          <Empty
            title={t("Nothing went unanswered")}
            about={t("Questions that the documents do not cover gather here.")}
          />
        }
      >
        {(rows) => <Table columns={columns} rows={rows} rowKey={(gap) => gap.wordings[0]?.messages[0] ?? 0} />}
      </Loaded>
    </Card>
  );
}
