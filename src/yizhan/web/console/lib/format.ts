// Numbers and dates. A component that formats a date is drawn again when the account's time zone changes.

import { t } from "#words";
import { locale } from "./language";
import { type Role, signedIn } from "./session";

export const formatNumber = (value: number, options?: Intl.NumberFormatOptions) =>
  value.toLocaleString(locale, options);

const formats = new Map<string, Intl.DateTimeFormat>();

/** The server's list of zones may be newer than the browser's, which then writes dates in its own zone. */
function newFormat(tag: string, options: Intl.DateTimeFormatOptions) {
  try {
    return new Intl.DateTimeFormat(tag, options);
  } catch {
    return new Intl.DateTimeFormat(tag, { ...options, timeZone: undefined });
  }
}

/** Making a format takes far longer than using one. */
function dateFormat(tag: string, options: Intl.DateTimeFormatOptions) {
  const all = { timeZone: signedIn.value?.zone, ...options };
  const key = JSON.stringify([tag, all]);
  const format = formats.get(key) ?? newFormat(tag, all);
  formats.set(key, format);
  return format;
}

/** `at` is in seconds since the epoch. */
export const formatDate = (
  at: number,
  options: Intl.DateTimeFormatOptions = { dateStyle: "medium", timeStyle: "short" },
) => dateFormat(locale, options).format(at * 1000);

/** As 2026-03-02T10:00 in the account's zone, which is what date and time fields take. */
export const localTime = (at: number) =>
  dateFormat("sv", { dateStyle: "short", timeStyle: "short" })
    .format(at * 1000)
    .replace(" ", "T");

export const ROLES: Record<Role, string> = { member: t("Member"), staff: t("Staff"), owner: t("Owner") };
