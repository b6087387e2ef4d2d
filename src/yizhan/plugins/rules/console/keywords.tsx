import { useState } from "preact/hooks";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Described,
  Empty,
  Facts,
  FileField,
  Form,
  formatNumber,
  PagedTable,
  SelectField,
  TextField,
  Time,
  toast,
  usePaged,
} from "#console";
import { t } from "#words";

const MATCHES = { contains: t("Contains"), exact: t("Exact"), fuzzy: t("Fuzzy"), regex: t("Regex") };

interface Draft {
  match: keyof typeof MATCHES;
  pattern: string;
  reply: string;
}

interface Rule extends Draft {
  id: number | null;
  key: string;
  source: string;
  hits: number;
  last_hit: number | null;
}

interface Trial {
  intents: string[];
  rule: Draft | null;
}

const RuleFields = ({ match, pattern, reply }: Partial<Draft>) => (
  <>
    <TextField
      name="pattern"
      label={t("Pattern")}
      initial={pattern}
      required
      maxLength={2000}
      keepSpaces={Boolean(pattern)}
    />
    <SelectField name="match" label={t("Match")} options={MATCHES} initial={match} />
    <TextField name="reply" label={t("Reply")} rows={4} initial={reply} required keepSpaces={Boolean(reply)} />
  </>
);

function Found({ intents, rule }: Trial) {
  const none = <span class="muted">{t("None")}</span>;
  const answer = rule && (
    <Described title={rule.pattern} marks={<Badge>{MATCHES[rule.match]}</Badge>}>
      {rule.reply}
    </Described>
  );
  const named = (
    <div class="row">
      {intents.map((name) => (
        <Badge key={name} tone="accent">
          {name}
        </Badge>
      ))}
    </div>
  );
  return (
    <Facts
      pairs={[
        [t("Rule"), answer ?? none],
        [t("Intents"), intents.length ? named : none],
      ]}
    />
  );
}

export function Tester() {
  const [trial, setTrial] = useState<Trial>();
  return (
    <Card>
      <div class="rules-tester">
        <Form<{ q: string }>
          submit={t("Test")}
          onSubmit={(asked) => api.get<Trial>("/api/rules/trial", asked).then(setTrial)}
        >
          <TextField name="q" label={t("Try a message")} required maxLength={2000} />
        </Form>
        <div aria-live="polite">{trial && <Found {...trial} />}</div>
      </div>
    </Card>
  );
}

function Actions({ rule, onDone }: { rule: Rule; onDone: () => unknown }) {
  const path = rule.id === null ? `/api/rules/configured/${rule.key}` : `/api/rules/imported/${rule.id}`;
  const seen = { match: rule.match, pattern: rule.pattern, reply: rule.reply };
  const edit = () =>
    ask<Draft>({
      title: t("Edit the rule"),
      about: rule.id !== null && t("Importing {file} again undoes this.", { file: rule.source }),
      fields: <RuleFields {...seen} />,
      submit: t("Save"),
      onSubmit: (draft) => api.put(path, { ...draft, seen }).then(onDone),
    });
  const remove = () =>
    ask({
      title: t("Remove this rule?"),
      about: rule.pattern,
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.delete(path).then(onDone),
    });
  return (
    <>
      <Button kind="quiet" icon="edit" iconOnly label={t("Edit")} onClick={edit} />
      <Button kind="quiet" icon="remove" iconOnly label={t("Remove")} onClick={remove} />
    </>
  );
}

const importSheet = (onDone: () => unknown) =>
  ask<{ sheet: [File] }>({
    title: t("Import a spreadsheet"),
    about: t(
      "It needs the columns pattern and reply, and may have match. Its rules replace those from a file of the same name.",
    ),
    fields: <FileField name="sheet" label={t("Excel file (only its first sheet is read) or CSV")} required />,
    submit: t("Import"),
    async onSubmit({ sheet }) {
      const body = new FormData();
      body.append("file", sheet[0]);
      const { rules } = await api.post<{ rules: number }>("/api/rules/imported", body);
      toast(t("Rules imported: {rules}", { rules }));
      await onDone();
    },
  });

export function Keywords() {
  const [q, setWords] = useState("");
  const list = usePaged<Rule>("/api/rules", { query: { q }, topics: ["rules:changed", "messages:posted"], gap: 2000 });
  const add = () =>
    ask({
      title: t("Add a rule"),
      fields: <RuleFields />,
      submit: t("Save"),
      onSubmit: (draft) => api.post("/api/rules", draft).then(list.reload),
    });
  const columns: Column<Rule>[] = [
    { label: t("Rule"), kind: "main", cell: ({ pattern, reply }) => <Described title={pattern}>{reply}</Described> },
    { label: t("Match"), cell: ({ match }) => <Badge>{MATCHES[match]}</Badge> },
    { label: t("From"), cell: ({ source }) => <span class="muted">{source}</span> },
    { label: t("Hits"), kind: "number", cell: ({ hits }) => formatNumber(hits) },
    { label: t("Last hit"), cell: (rule) => (rule.last_hit ? <Time at={rule.last_hit} /> : "–") },
    { kind: "actions", cell: (rule) => <Actions rule={rule} onDone={list.reload} /> },
  ];
  const empty = (
    <Empty
      title={t("No rules to show")}
      about={t("A rule gives a fixed reply to a keyword, at once and at no cost.")}
    />
  );
  return (
    <>
      <Tester />
      <Card>
        <div class="row rules-bar">
          <TextField
            type="search"
            hideLabel
            label={t("Find a rule")}
            placeholder={t("Find a rule")}
            value={q}
            onChange={setWords}
          />
          <Button icon="file" label={t("Import a spreadsheet")} onClick={() => importSheet(list.reload)} />
          <Button kind="primary" icon="add" label={t("Add a rule")} onClick={add} />
        </div>
        <PagedTable list={list} columns={columns} rowKey={(rule) => rule.id ?? rule.key} empty={empty} />
      </Card>
    </>
  );
}
