// A month as a grid. A day shows each reminder once, however often it rings.

import { showDialog } from "#console";
import { daysOf, formatDay } from "#console/ui/person";
import { t } from "#words";

const MOST_SHOWN = 3;
const A_WEEK_FROM_MONDAY = daysOf("2024-01").slice(0, 7);

export interface Ring {
  day: string;
  time: string;
  text: string;
  key: string;
  more: boolean;
}

export const subjectOf = ({ text }: { text: string }) => text || t("Time is up");

/** Those that ring least in the month come first, as a frequent one is on every day anyway. */
function byReminder(rings: Ring[], inMonth: Map<string, Ring[]>) {
  const count = ({ key }: Ring) => inMonth.get(key)?.length ?? 0;
  const groups = [...Map.groupBy(rings, ({ key }) => key).values()];
  return groups
    .flatMap((group) => (group[0] ? { ...group[0], times: group.map(({ time }) => time) } : []))
    .sort((a, b) => count(a) - count(b));
}

function Day({ day, today, reminders }: { day: string; today: string; reminders: ReturnType<typeof byReminder> }) {
  const shared = {
    class: `calendar-day ${day < today ? "past" : ""}`,
    "aria-current": day === today ? ("date" as const) : undefined,
    style: day.endsWith("-01") ? { gridColumnStart: String(new Date(day).getUTCDay() || 7) } : undefined,
  };
  const date = <span class="calendar-date">{Number(day.slice(8))}</span>;
  if (!reminders.length) return <div {...shared}>{date}</div>;

  const title = formatDay(day, { dateStyle: "full" });
  const open = () =>
    showDialog({
      title,
      children: reminders.map((each) => (
        <div key={each.key}>
          <strong class="verbatim">{subjectOf(each)}</strong>
          <p class="muted">
            {each.times.join(", ")} {each.more && t("and more")}
          </p>
        </div>
      )),
    });
  return (
    <button type="button" onClick={open} title={title} {...shared}>
      {date}
      {reminders.slice(0, MOST_SHOWN).map((each) => (
        <span class="calendar-ring" key={each.key}>
          <b>{each.times.length > 1 ? `${each.times.length}${each.more ? "+" : ""}×` : each.time}</b> {subjectOf(each)}
        </span>
      ))}
      {reminders.length > MOST_SHOWN && <small class="muted">+{reminders.length - MOST_SHOWN}</small>}
    </button>
  );
}

export function Month({ month, today, rings }: { month: string; today: string; rings: Ring[] }) {
  const inMonth = Map.groupBy(rings, ({ key }) => key);
  const byDay = Map.groupBy(rings, ({ day }) => day);
  return (
    <div class="calendar-grid">
      {A_WEEK_FROM_MONDAY.map((day) => (
        <small class="muted" key={`weekday ${day}`}>
          {formatDay(day, { weekday: "short" })}
        </small>
      ))}
      {daysOf(month).map((day) => (
        <Day key={day} day={day} today={today} reminders={byReminder(byDay.get(day) ?? [], inMonth)} />
      ))}
    </div>
  );
}
