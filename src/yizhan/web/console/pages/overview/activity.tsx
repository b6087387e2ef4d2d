// The period's figures and charts.

import {
  BarChart,
  Button,
  Card,
  Empty,
  formatDate,
  formatNumber,
  href,
  LineChart,
  Stats,
  session,
  type Tone,
} from "#console";
import { t } from "#words";

export const CATEGORIES = {
  answered: { name: t("Answered"), tone: "good" },
  held: { name: t("Held for a person"), tone: "accent" },
  unknown: { name: t("Not known"), tone: "warn" },
  failed: { name: t("Stopped or unreadable"), tone: "bad" },
  other: { name: t("Command or courtesy"), tone: undefined },
  ignored: { name: t("Ignored"), tone: undefined },
} satisfies Record<string, { name: string; tone: Tone | undefined }>;

export type Category = keyof typeof CATEGORIES;

interface Totals extends Record<Category, number> {
  seconds: number;
  model_calls: number;
  unpriced_calls: number;
  cost: number | null;
  prompt_tokens: number;
  cached_tokens: number;
}

export interface Activity {
  periods: { start: number; totals: Totals }[];
  totals: Totals;
}

interface Measure {
  title: string;
  note: (sums: Totals) => string;
  of: (sums: Totals) => number | null;
  format: (value: number) => string;
  top?: number;
  chart?: typeof BarChart;
}

const ratio = (part: number, whole: number) => (whole ? part / whole : null);
const asked = (sums: Totals) => sums.answered + sums.unknown + sums.held + sums.failed;
const short = (value: number) => formatNumber(value, { notation: "compact", maximumSignificantDigits: 3 });
const seconds = (value: number) => formatNumber(value, { style: "unit", unit: "second", maximumSignificantDigits: 2 });
const percent = (value: number) => formatNumber(value, { style: "percent" });

const MEASURES: Measure[] = [
  {
    title: t("Share answered"),
    note: () => t("of questions and requests"),
    of: (sums) => ratio(sums.answered, asked(sums)),
    format: percent,
    top: 1,
  },
  {
    title: t("Time to reply"),
    note: () => t("on average"),
    of: (sums) => ratio(sums.seconds, sums.answered + sums.unknown),
    format: seconds,
  },
  {
    title: t("Cost"),
    note({ model_calls, unpriced_calls }) {
      const counts = { calls: short(model_calls), unpriced: short(unpriced_calls) };
      return unpriced_calls
        ? t("no price is set for {unpriced} of {calls} model calls", counts)
        : t("model calls: {calls}", counts);
    },
    of: (sums) => (sums.model_calls ? sums.cost : null),
    format: short,
    chart: BarChart,
  },
  {
    title: t("Cache hits"),
    note: () => t("of prompt tokens"),
    of: (sums) => ratio(sums.cached_tokens, sums.prompt_tokens),
    format: percent,
    top: 1,
  },
];

const HOURS = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

export function Charts({ periods, totals, hourly }: Activity & { hourly: boolean }) {
  const turns = asked(totals) + totals.other + totals.ignored;
  if (!turns && !totals.model_calls) {
    return (
      <Card>
        <Empty title={t("No messages in this period")} about={t("Charts appear once people write.")}>
          <Button href={href("chat")} label={t("Ask a question")} />
        </Empty>
      </Card>
    );
  }
  // Days are summed in the server's zone, so they are named in it.
  const days = { month: "numeric", day: "numeric", timeZone: session().timezone } as const;
  const labels = periods.map(({ start }) => formatDate(start, hourly ? HOURS : days));
  const over = (read: Measure["of"]) => periods.map((period) => read(period.totals));
  const series = Object.entries(CATEGORIES).map(([kind, { name }]) => ({
    name,
    values: over((sums) => sums[kind as Category]),
    grey: kind === "ignored",
  }));
  const tiles = MEASURES.map(({ title, note, of, format }) => {
    const value = of(totals);
    return { label: title, value: value === null ? "–" : format(value), note: note(totals) };
  });
  return (
    <>
      <Stats tiles={[{ label: t("Turns"), value: formatNumber(turns), note: t("a burst counts once") }, ...tiles]} />
      <Card title={t("Turns")}>
        <BarChart title={t("Turns")} labels={labels} series={series} format={short} />
      </Card>
      <div class="overview-trends">
        {MEASURES.filter(({ of }) => of(totals) !== null).map(
          ({ title, of, format, top, chart: Chart = LineChart }) => (
            <Card key={title} title={title}>
              <Chart
                title={title}
                labels={labels}
                format={format}
                top={top}
                series={[{ name: title, values: over(of) }]}
              />
            </Card>
          ),
        )}
      </div>
    </>
  );
}
