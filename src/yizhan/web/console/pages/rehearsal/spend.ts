import { formatNumber } from "#console";
import { plural, t } from "#words";

export interface Spend {
  calls: number;
  tokens: number;
  cost: number;
}

export function describeSpend({ calls, tokens, cost }: Spend) {
  if (!calls) return t("no model calls");
  const used = plural("{tokens} tokens in {count} model call", "{tokens} tokens in {count} model calls", {
    count: calls,
    tokens: formatNumber(tokens),
  });
  return cost ? t("{used}, cost {cost}", { used, cost: formatNumber(cost, { maximumSignificantDigits: 3 }) }) : used;
}
