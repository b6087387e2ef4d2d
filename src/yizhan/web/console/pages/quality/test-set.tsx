// The test set: its questions, its score, and real questions to add to it.

import { useState } from "preact/hooks";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  CheckField,
  type Column,
  Described,
  Empty,
  FileField,
  formatNumber,
  type Mark,
  MarkBadge,
  PagedTable,
  Refused,
  Stats,
  TextField,
  Time,
  toast,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";

type Result = "right" | "wrong" | "offered" | "missed" | "declined";
type Done = () => unknown;

interface Run {
  at: number;
  counts: Record<Result, number>;
}

interface Score {
  last: Run | null;
  before: Run | null;
  better: number;
  worse: number;
  running: boolean;
}

interface Case {
  id: number;
  question: string;
  expected: string;
  source: string;
  cited: string;
  result: Result | null;
  previous: Result | null;
}

interface Asked {
  trace: number;
  question: string;
  source: string;
  answered: boolean;
}

const PATH = "/api/quality/tests";
const FRESH = { topics: "evaluations" };
const NO_ANSWER = t("The documents have no answer");
const RESULTS: Record<Result, Mark> = {
  right: [t("Right"), "good"],
  wrong: [t("Wrong"), "bad"],
  offered: [t("Offered"), "warn"],
  missed: [t("Missed"), "bad"],
  declined: [t("Declined"), "good"],
};

/** `trace` is the turn that a real question came from. */
export function addQuestion({ question, source, trace }: Partial<Asked>, done?: Done) {
  async function onSubmit({ none, ...values }: { none: boolean; expected: string; source: string }) {
    const blank = t("Say what is expected.");
    if (!(none || values.expected || values.source)) throw new Refused(blank, 422, { expected: blank });
    await api.post(`${PATH}/questions`, { ...values, trace, ...(none && { expected: "", source: "" }) });
    toast(t("It is in the test set"));
    await done?.();
  }
  const fields = (
    <>
      <TextField name="question" label={t("Question")} initial={question} required />
      <TextField
        name="expected"
        label={t("Words that the answer must have")}
        hint={t("As the document has them, such as 15 days.")}
      />
      <TextField name="source" label={t("Document that it must cite")} initial={source} />
      <CheckField name="none" label={NO_ANSWER} />
    </>
  );
  ask({ title: t("Add a test question"), fields, submit: t("Add"), onSubmit });
}

const importSheet = (done: Done) =>
  ask<{ files: [File] }>({
    title: t("Import questions"),
    about: t("The columns are question, and expected or source. Write “no answer” where the documents have none."),
    fields: <FileField name="files" label={t("Spreadsheet")} accept=".xlsx,.xlsm,.xls,.ods,.csv,.tsv" required />,
    submit: t("Import"),
    async onSubmit({ files: [file] }) {
      const body = new FormData();
      body.append("file", file);
      const { new: added, changed } = await api.post<{ new: number; changed: number }>(`${PATH}/import`, body);
      toast(t("{added} new, {changed} changed", { added, changed }));
      await done();
    },
  });

const remove = ({ id, question }: Case, done: Done) =>
  ask({
    title: t("Remove this question?"),
    about: question,
    submit: t("Remove"),
    danger: true,
    onSubmit: () => api.delete(`${PATH}/questions/${id}`).then(done),
  });

function Scores({ score: { last, before, better, worse, running } }: { score: Score }) {
  const tile = (result: Result) => ({
    label: RESULTS[result][0],
    value: formatNumber(last?.counts[result] ?? 0),
    note: before && t("was {earlier}", { earlier: before.counts[result] }),
  });
  return (
    <>
      {last && <Stats tiles={(Object.keys(RESULTS) as Result[]).map(tile)} />}
      {(running || last) && (
        <p class="muted" role="status">
          {running ? t("Running…") : last && <Time at={last.at} />}
          {!running && before && ` · ${t("{better} better and {worse} worse than the run before", { better, worse })}`}
        </p>
      )}
    </>
  );
}

function Expectation({ each: { question, expected, source, cited } }: { each: Case }) {
  const wanted = [expected && `“${expected}”`, source].filter(Boolean).join(" · ") || NO_ANSWER;
  return (
    <Described title={question}>
      <div>{t("Expected: {wanted}", { wanted })}</div>
      {cited && <div>{t("Cited: {cited}", { cited })}</div>}
    </Described>
  );
}

const Outcome = ({ each: { result, previous } }: { each: Case }) => (
  <span class="row">
    <MarkBadge mark={result ? RESULTS[result] : [t("Not run")]} />
    {previous && previous !== result && (
      <small class="muted">{t("was {earlier}", { earlier: RESULTS[previous][0] })}</small>
    )}
  </span>
);

export function TestSet() {
  const [misses, setMisses] = useState(false);
  const score = useResource<Score>(PATH, FRESH);
  const cases = usePaged<Case>(`${PATH}/questions`, { query: { misses }, ...FRESH });
  const recent = usePaged<Asked>(`${PATH}/recent`, FRESH);
  const reload = () => Promise.all([score.reload(), cases.reload(), recent.reload()]);
  const caseColumns: Column<Case>[] = [
    { label: t("Question"), kind: "main", cell: (each) => <Expectation each={each} /> },
    { label: t("Result"), cell: (each) => <Outcome each={each} /> },
    {
      kind: "actions",
      cell: (each) => (
        <Button kind="quiet" icon="remove" iconOnly label={t("Remove")} onClick={() => remove(each, reload)} />
      ),
    },
  ];
  const adopt = (asked: Asked) => addQuestion({ ...asked, source: asked.answered ? asked.source : "" }, reload);
  const recentColumns: Column<Asked>[] = [
    { label: t("Question"), kind: "main", cell: ({ question }) => <span class="verbatim">{question}</span> },
    {
      label: t("Answered from"),
      cell: ({ answered, source }) => (answered ? source : <Badge tone="warn">{t("Not answered")}</Badge>),
    },
    {
      kind: "actions",
      cell: (asked) => <Button small label={t("Add to the test set")} onClick={() => adopt(asked)} />,
    },
  ];
  const actions = (
    <>
      <Button label={t("Import")} onClick={() => importSheet(reload)} />
      <Button label={t("Add a question")} onClick={() => addQuestion({}, reload)} />
      <Button kind="primary" label={t("Run")} onClick={() => api.post(`${PATH}/runs`).then(score.reload)} />
    </>
  );
  const empty = (
    <Empty title={t("No questions to show")} about={t("Import a spreadsheet, or add what people asked.")} />
  );
  return (
    <>
      {score.data && <Scores score={score.data} />}
      <Card
        title={t("Test set")}
        about={t("Each is asked as a chat with no model would ask it. Nothing is sent.")}
        actions={actions}
      >
        <CheckField label={t("Only misses")} value={misses} onChange={setMisses} />
        <PagedTable list={cases} columns={caseColumns} empty={misses ? <Empty title={t("No misses")} /> : empty} />
        {score.data?.last && (
          <p class="muted">
            {t(
              "Offered: the right passage was only suggested. Missed: it was not found. Declined: there is no answer, and none was given.",
            )}
          </p>
        )}
      </Card>
      <Card title={t("Lately asked")} about={t("Questions that were answered from a document, or not at all.")}>
        <PagedTable
          list={recent}
          columns={recentColumns}
          rowKey={(asked) => asked.trace}
          empty={<p class="muted">{t("None yet.")}</p>}
        />
      </Card>
    </>
  );
}
