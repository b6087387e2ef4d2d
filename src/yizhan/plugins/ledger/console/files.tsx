// Importing a statement, and exporting a period.

import { useState } from "preact/hooks";
import { address, api, ask, FileField, href, Refused, SelectField, showDialog, TextField } from "#console";
import { daysOf, formatMonth } from "#console/ui/person";
import { t } from "#words";
import { LEDGER } from "./model";

const LAST_DAY = "9999-12-31";

function showReport(title: string, { text, last_day }: { text: string; last_day: string | null }) {
  const month = last_day?.slice(0, 7);
  showDialog((close) => ({
    title,
    children: (
      <>
        <p class="verbatim">{text}</p>
        {month && (
          <a href={href("ledger", "", month)} onClick={close}>
            {t("Show {month}", { month })}
          </a>
        )}
      </>
    ),
  }));
}

export function importStatement(done: () => Promise<unknown>) {
  const auto = { "": t("As the file shows") };
  ask<{ file: [File]; dates: string; spending: string }>({
    title: t("Import a statement"),
    about: t("From Alipay, WeChat Pay or a bank. What is in your ledger already is left out."),
    fields: (
      <>
        <FileField name="file" label={t("Statement")} accept=".csv,.tsv,.xlsx,.xls,.ods" required />
        <div class="field-row">
          <SelectField
            name="dates"
            label={t("Dates")}
            options={{ ...auto, "day-first": t("day-first"), "month-first": t("month-first") }}
          />
          <SelectField
            name="spending"
            label={t("Spending is")}
            options={{ ...auto, negative: t("negative"), positive: t("positive") }}
          />
        </div>
      </>
    ),
    submit: t("Import"),
    async onSubmit({ file: [file], ...hints }) {
      const body = new FormData();
      for (const [name, value] of Object.entries({ file, ...hints })) body.append(name, value);
      const report = await api.post<Parameters<typeof showReport>[1]>(`${LEDGER}/import`, body);
      await done();
      showReport(file.name, report);
    },
  });
}

function PeriodFields({ month }: { month: string }) {
  const [period, setPeriod] = useState("month");
  const options = {
    month: formatMonth(month),
    year: t("All of {year}", { year: month.slice(0, 4) }),
    all: t("Everything"),
    days: t("Choose the days"),
  };
  return (
    <>
      <SelectField name="period" label={t("Period")} options={options} value={period} onChange={setPeriod} />
      {period === "days" && (
        <div class="field-row">
          <TextField name="first" type="date" label={t("First day")} initial={`${month}-01`} max={LAST_DAY} required />
          <TextField
            name="last"
            type="date"
            label={t("Last day")}
            initial={daysOf(month).at(-1)}
            max={LAST_DAY}
            required
          />
        </div>
      )}
      <SelectField name="format" label={t("Format")} options={{ xlsx: "Excel", csv: "CSV" }} />
    </>
  );
}

export function exportPeriod(month: string) {
  const year = month.slice(0, 4);
  ask<{ period: "month" | "year" | "all" | "days"; first?: string; last?: string; format: string }>({
    title: t("Export the ledger"),
    fields: <PeriodFields month={month} />,
    submit: t("Export"),
    onSubmit({ period, first = "", last = "", format }) {
      const backwards = t("This is before the first day.");
      if (last < first) throw new Refused(backwards, 422, { last: backwards });
      const periods = {
        month: { month },
        year: { first: `${year}-01-01`, last: `${year}-12-31` },
        all: { first: "0001-01-01" },
        days: { first, last },
      };
      const file = address(`${LEDGER}/export`, { ...periods[period], format });
      Object.assign(document.createElement("a"), { href: file, download: "" }).click();
    },
  });
}
