import "./ledger.css";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  type Column,
  Empty,
  Heading,
  href,
  Loaded,
  NumberField,
  navigate,
  PagedTable,
  type PageProps,
  randomId,
  SelectField,
  TextField,
  usePaged,
  useResource,
} from "#console";
import { formatDay, MonthPicker, PERSON_TOPICS, PersonLink, useOnReturn } from "#console/ui/person";
import { t } from "#words";
import { exportPeriod, importStatement } from "./files";
import { type Entry, LEDGER, type LedgerMonth, money } from "./model";
import { Summary } from "./summary";

const ENTRIES = `${LEDGER}/entries`;
const LARGEST = 9_999_999_999;

type Done = () => Promise<unknown>;

const pathOf = (key: string) => `${ENTRIES}/${encodeURIComponent(key)}`;
const inCents = (amount: number | null) =>
  amount === null || Number(amount.toFixed(2)) === amount ? undefined : t("Use at most two decimal places.");

function edit(entry: Partial<Entry>, ledger: LedgerMonth, done: Done) {
  // One dialog is one entry, even if it is corrected before it is saved again.
  const newKey = randomId();
  const amount = entry.amount ? Number(entry.amount) : null;
  const isRefund = amount !== null && amount < 0;
  ask<Omit<Entry, "key" | "amount"> & { amount: number }>({
    title: entry.key ? t("Correct the entry") : t("Add an entry"),
    fields: (
      <>
        <TextField name="item" label={t("What")} initial={entry.item} maxLength={100} />
        <div class="field-row">
          <NumberField
            name="amount"
            label={t("Amount")}
            initial={amount}
            min={isRefund ? -LARGEST : 0.01}
            max={LARGEST}
            validate={inCents}
            required
          />
          <TextField name="currency" label={t("Currency")} initial={entry.currency} required />
        </div>
        <div class="field-row">
          <SelectField name="category" label={t("Category")} initial={entry.category} options={ledger.categories} />
          <TextField
            name="day"
            type="date"
            label={t("Day")}
            initial={entry.day}
            min="1970-01-01"
            max="2099-12-31"
            required
          />
        </div>
      </>
    ),
    submit: t("Save"),
    async onSubmit(values) {
      const body = { ...values, amount: values.amount.toFixed(2) };
      await (entry.key ? api.put(pathOf(entry.key), body) : api.post(ENTRIES, body, newKey));
      // An entry that is saved into another month would seem to have vanished.
      if (values.day.startsWith(ledger.month)) await done();
      else navigate(href("ledger", "", values.day.slice(0, 7)));
    },
  });
}

function add(ledger: LedgerMonth, done: Done) {
  const { currency, month, today } = ledger;
  edit({ currency, category: "food", day: today.startsWith(month) ? today : `${month}-01` }, ledger, done);
}

const remove = ({ key, item, amount, currency }: Entry, done: Done) =>
  ask({
    title: t("Delete this entry?"),
    about: `${item} ${money(amount, currency)}`,
    submit: t("Delete"),
    danger: true,
    onSubmit: () => api.delete(pathOf(key)).then(done),
  });

function columnsOf(ledger: LedgerMonth, own: boolean, done: Done): Column<Entry>[] {
  const actions: Column<Entry> = {
    kind: "actions",
    cell: (entry) => (
      <>
        <Button kind="quiet" icon="edit" iconOnly label={t("Correct")} onClick={() => edit(entry, ledger, done)} />
        <Button kind="quiet" icon="remove" iconOnly label={t("Delete")} onClick={() => remove(entry, done)} />
      </>
    ),
  };
  return [
    { label: t("Day"), cell: ({ day }) => <time dateTime={day}>{formatDay(day)}</time> },
    { label: t("What"), kind: "main", cell: ({ item }) => <span class="verbatim">{item}</span> },
    {
      label: t("Category"),
      cell: ({ category }) => (
        <Badge tone={category === "income" ? "good" : undefined}>{ledger.categories[category]}</Badge>
      ),
    },
    {
      label: t("Amount"),
      kind: "number",
      cell: ({ category, amount, currency }) =>
        (category === "income" && Number(amount) > 0 ? "+" : "") + money(amount, currency),
    },
    ...(own ? [actions] : []),
  ];
}

function PersonsLedger({ person, month }: { person: string; month: string }) {
  const options = { query: { person, month }, topics: PERSON_TOPICS };
  const ledger = useResource<LedgerMonth>(LEDGER, options);
  const entries = usePaged<Entry>(ENTRIES, options);
  const reload = () => Promise.all([ledger.reload(), entries.reload()]);
  useOnReturn(reload);
  const { data } = ledger;
  const empty = <Empty title={t("Nothing was recorded this month")} about={t("In chat, say “lunch 12.50”.")} />;
  return (
    <>
      <Heading title={t("Ledger")} about={t("Where the money went.")}>
        {person && <PersonLink person={person} />}
        {!person && data && (
          <>
            <Button label={t("Import")} onClick={() => importStatement(reload)} />
            <Button label={t("Export")} onClick={() => exportPeriod(data.month)} />
            <Button kind="primary" icon="add" label={t("Add an entry")} onClick={() => add(data, reload)} />
          </>
        )}
      </Heading>
      <Loaded resource={ledger}>
        {(found) => (
          <>
            <MonthPicker page="ledger" person={person} month={found.month} today={found.today} />
            <Summary ledger={found} />
            <Card class="ledger-entries">
              <PagedTable
                list={entries}
                columns={columnsOf(found, !person, reload)}
                rowKey={({ key }) => key}
                empty={empty}
              />
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}

export default function Ledger({ path: [person = "", month = ""] }: PageProps) {
  return <PersonsLedger key={person} person={person} month={month} />;
}
