// A month's totals, budgets and charts.

import { Badge, BarChart, Card, RingChart, Stats } from "#console";
import { t } from "#words";
import { type LedgerMonth, money, type Totals } from "./model";

const MOST_PARTS = 6;

function partsOf({ by_category }: Totals, names: LedgerMonth["categories"]) {
  const all = Object.entries(by_category)
    .map(([key, sum]) => ({ name: names[key] ?? key, value: Number(sum) }))
    .filter(({ value }) => value > 0)
    .sort((a, b) => b.value - a.value);
  if (all.length <= MOST_PARTS) return all;
  const rest = all.splice(MOST_PARTS - 1);
  return [...all, { name: t("the rest"), value: rest.reduce((sum, { value }) => sum + value, 0) }];
}

const budgetTiles = ({ budgets, totals, categories }: LedgerMonth) =>
  budgets.map(({ category, amount, currency }) => {
    const sums = totals.find((each) => each.currency === currency);
    const left = Number(amount) - Number((category ? sums?.by_category[category] : sums?.spent) ?? 0);
    const gap = money(Math.abs(left), currency);
    return {
      label: category ? `${t("Budget")} · ${categories[category]}` : t("Budget"),
      value: money(amount, currency),
      note: left < 0 ? t("{gap} over", { gap }) : t("{gap} left", { gap }),
    };
  });

export function Summary({ ledger }: { ledger: LedgerMonth }) {
  const [main, ...others] = ledger.totals;
  if (!main) return null;
  const format = (sum: string | number) => money(sum, main.currency);
  const tiles = [
    { label: t("Spent"), value: format(main.spent) },
    { label: t("Earned"), value: format(main.earned) },
    ...budgetTiles(ledger),
    ...others.map(({ currency, spent, earned }) => ({
      label: t("Spent in {currency}", { currency }),
      value: money(spent, currency),
      note: Number(earned) > 0 && t("Earned {sum}", { sum: money(earned, currency) }),
    })),
  ];
  // A day with only a refund has no bar.
  const daily = main.by_day.map((sum) => Math.max(0, Number(sum)));
  return (
    <>
      <div class="ledger-totals">
        <Stats tiles={tiles} />
      </div>
      {Number(main.spent) > 0 && (
        <div class="columns">
          <Card title={t("Spent each day")} actions={<Badge>{main.currency}</Badge>}>
            <BarChart
              title={t("Spent each day")}
              labels={daily.map((_, at) => String(at + 1))}
              series={[{ name: t("Spent"), values: daily }]}
            />
          </Card>
          <Card title={t("By category")}>
            <div class="ledger-ring">
              <RingChart title={t("By category")} parts={partsOf(main, ledger.categories)} format={format} />
            </div>
          </Card>
        </div>
      )}
    </>
  );
}
