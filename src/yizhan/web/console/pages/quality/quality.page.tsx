import {
  Button,
  Card,
  type Column,
  Described,
  Empty,
  Heading,
  href,
  isRunning,
  MarkBadge,
  PagedTable,
  type PageProps,
  Tabs,
  Time,
  usePaged,
} from "#console";
import { t } from "#words";
import { Routing } from "./routing";
import { addQuestion, TestSet } from "./test-set";

interface Rated {
  question: string;
  reply: string;
  opinion: { trace: number; person: string; good: boolean; note: string; at: number };
}

const COLUMNS: Column<Rated>[] = [
  {
    label: t("Question and reply"),
    kind: "main",
    cell: ({ question, reply, opinion }) => (
      <div>
        <Described title={question || t("(erased)")}>{reply}</Described>
        {opinion.note && <q class="verbatim">{opinion.note}</q>}
      </div>
    ),
  },
  {
    label: t("Opinion"),
    cell: ({ opinion }) => <MarkBadge mark={opinion.good ? [t("Helpful"), "good"] : [t("Not helpful"), "bad"]} />,
  },
  { label: t("From"), cell: ({ opinion }) => opinion.person },
  { label: t("When"), cell: ({ opinion }) => <Time at={opinion.at} /> },
  {
    kind: "actions",
    cell: ({ question, opinion: { trace } }) =>
      question && <Button small label={t("Add to the test set")} onClick={() => addQuestion({ question, trace })} />,
  },
];

function Feedback() {
  const list = usePaged<Rated>("/api/quality/feedback", { topics: "messages:posted", gap: 2000 });
  const empty = <Empty title={t("No feedback yet")} about={t("People send /good or /bad after an answer.")} />;
  return (
    <Card>
      <PagedTable
        list={list}
        columns={COLUMNS}
        empty={empty}
        rowKey={({ opinion }) => `${opinion.trace} ${opinion.person}`}
      />
    </Card>
  );
}

export default function Quality({ path: [part] }: PageProps) {
  const parts = [
    { name: "feedback", label: t("Feedback"), View: Feedback, shown: isRunning("handoff") },
    { name: "tests", label: t("Test set"), View: TestSet, shown: isRunning("knowledge") },
    { name: "routing", label: t("Routing"), View: Routing, shown: true },
  ].filter(({ shown }) => shown);
  const links = parts.map(({ name, label }, at) => ({ href: at ? href("quality", name) : href("quality"), label }));
  const View = (parts.find(({ name }) => name === part) ?? parts[0])?.View ?? Routing;
  return (
    <>
      <Heading
        title={t("Quality")}
        about={t("What people thought of the answers, how your test questions score, and how well the router chose.")}
      />
      <Tabs label={t("Measures of quality")} links={links} />
      <View />
    </>
  );
}
