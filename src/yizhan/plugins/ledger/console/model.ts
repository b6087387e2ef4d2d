import { formatNumber } from "#console";

export const LEDGER = "/api/me/ledger";

/** Amounts are decimals written as text. */
export interface Entry {
  key: string;
  day: string;
  item: string;
  amount: string;
  currency: string;
  category: string;
}

export interface Totals {
  currency: string;
  spent: string;
  earned: string;
  by_category: Record<string, string>;
  by_day: string[];
}

export interface LedgerMonth {
  month: string;
  today: string;
  currency: string;
  categories: Record<string, string>;
  totals: Totals[];
  budgets: Pick<Entry, "category" | "amount" | "currency">[];
}

export const money = (amount: string | number, currency: string) =>
  formatNumber(Number(amount), { style: "currency", currency, maximumFractionDigits: 2 });
