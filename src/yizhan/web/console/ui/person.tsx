// What the pages of one person's data share. Their address is #/PAGE/PERSON/MONTH, where an empty person is oneself.

import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "#words";
import { formatDate } from "../lib/format";
import { href } from "../lib/router";
import { Button } from "./button";

/** Their web chat may change their data, and their time zone changes its days. */
export const PERSON_TOPICS = ["chat", "session"];

/** A change made in another app signals nothing here, so it is looked for on coming back from that app. */
export function useOnReturn(reload: () => unknown) {
  const latest = useRef(reload);
  latest.current = reload;
  useLayoutEffect(() => {
    const look = () => latest.current();
    addEventListener("focus", look);
    return () => removeEventListener("focus", look);
  }, []);
}

export const PersonLink = ({ person }: { person: string }) => (
  <Button icon="back" label={person} href={href("people", "person", person)} />
);

/** A day such as 2026-03-02, which is the same in every time zone. */
export const formatDay = (day: string, options: Intl.DateTimeFormatOptions = { month: "short", day: "numeric" }) =>
  formatDate(Date.parse(day) / 1000, { ...options, timeZone: "UTC" });

export const formatMonth = (month: string) => formatDay(`${month}-01`, { year: "numeric", month: "long" });

/** Each day of a month such as 2026-03. */
export const daysOf = (month: string) =>
  Array.from({ length: 31 }, (_, at) => new Date(Date.parse(`${month}-01`) + at * 86_400_000))
    .map((day) => day.toISOString().slice(0, 10))
    .filter((day) => day.startsWith(month));

export function MonthPicker({ page, person, month, today }: Record<"page" | "person" | "month" | "today", string>) {
  function other(step: number) {
    const first = new Date(`${month}-01`);
    first.setUTCMonth(first.getUTCMonth() + step);
    return href(page, person, first.toISOString().slice(0, 7));
  }
  return (
    <div class="row">
      <Button icon="back" iconOnly label={t("Previous month")} href={other(-1)} />
      <h2 style={{ minWidth: "9em", textAlign: "center" }} aria-live="polite">
        {formatMonth(month)}
      </h2>
      <Button icon="forward" iconOnly label={t("Next month")} href={other(1)} />
      {!today.startsWith(month) && <Button kind="quiet" small label={t("This month")} href={href(page, person)} />}
    </div>
  );
}
