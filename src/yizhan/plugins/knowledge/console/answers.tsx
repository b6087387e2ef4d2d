// What staff have answered.

import {
  AudiencePicker,
  api,
  ask,
  audienceOf,
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  PagedTable,
  TextField,
  Time,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";
import { type Library, Readers } from "./parts";

interface Saved {
  id: number;
  question: string;
  answer: string;
  author: string;
  audience: string[];
  at: number;
  withheld: boolean;
}

const WITHHELD = "/api/knowledge/answers/withheld";

function Actions({ saved, groups, onDone }: { saved: Saved; groups: string[]; onDone: () => unknown }) {
  const path = `/api/knowledge/answers/${saved.id}`;
  const save = (change: unknown) => api.patch(path, change).then(onDone);
  const edit = () =>
    ask({
      title: saved.question,
      fields: <TextField name="answer" label={t("Answer")} rows={6} required initial={saved.answer} />,
      submit: t("Save"),
      onSubmit: save,
    });
  const share = () =>
    ask({
      title: t("Who is given this answer?"),
      fields: (
        <AudiencePicker
          name="audience"
          groups={groups}
          initial={audienceOf(saved.audience)}
          hint={t("With nothing ticked, only whoever asked.")}
        />
      ),
      submit: t("Save"),
      onSubmit: save,
    });
  const remove = () =>
    ask({
      title: t("Remove this answer?"),
      about: saved.question,
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.delete(path).then(onDone),
    });
  return (
    <>
      {saved.withheld && (
        <Button small label={t("Confirm for everyone")} onClick={() => save({ audience: ["everyone"] })} />
      )}
      <Button small label={t("Change readers")} onClick={share} />
      <Button kind="quiet" icon="edit" iconOnly label={t("Edit")} onClick={edit} />
      <Button kind="quiet" icon="remove" iconOnly label={t("Remove")} onClick={remove} />
    </>
  );
}

function Withheld({ count, onDone }: { count: number; onDone: () => unknown }) {
  const about = t(
    "An earlier version gave them to everyone without asking, and some may be personal. Nobody is given them until you confirm.",
  );
  const all = (label: string, audience: string[]) => (
    <Button
      label={label}
      onClick={() =>
        ask({
          title: label,
          about,
          submit: t("Confirm"),
          onSubmit: () => api.post(WITHHELD, { audience }).then(onDone),
        })
      }
    />
  );
  return (
    <Card title={t("Withheld answers: {count}", { count })} about={about}>
      <div class="row">
        {all(t("Confirm all for everyone"), ["everyone"])}
        {all(t("Keep each to its asker"), [])}
      </div>
    </Card>
  );
}

export function Answers({ groups }: Library) {
  const list = usePaged<Saved>("/api/knowledge/answers", { topics: "entries", gap: 2000 });
  const withheld = useResource<number>(WITHHELD, { topics: "entries", gap: 2000 });
  const reload = () => Promise.all([list.reload(), withheld.reload()]);
  const columns: Column<Saved>[] = [
    {
      label: t("Question and answer"),
      kind: "main",
      cell: ({ question, answer }) => (
        <div class="knowledge-name">
          <strong class="verbatim">{question}</strong>
          <p class="verbatim">{answer}</p>
        </div>
      ),
    },
    {
      label: t("Readers"),
      cell: (saved) =>
        saved.withheld ? <Badge tone="bad">{t("Withheld")}</Badge> : <Readers labels={saved.audience} />,
    },
    { label: t("By"), cell: ({ author }) => author },
    { label: t("Updated"), cell: ({ at }) => <Time at={at} /> },
    { kind: "actions", cell: (saved) => <Actions saved={saved} groups={groups} onDone={reload} /> },
  ];
  const about = t(
    "When staff answer a question in the Inbox, it is kept here, for the asker alone until it is shared.",
  );
  return (
    <>
      {withheld.data ? <Withheld count={withheld.data} onDone={reload} /> : null}
      <Card>
        <PagedTable
          list={list}
          columns={columns}
          empty={<Empty title={t("No approved answers yet")} about={about} />}
        />
      </Card>
    </>
  );
}
