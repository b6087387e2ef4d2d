import "./calendar.css";
import {
  api,
  ask,
  Button,
  Card,
  type Column,
  Copyable,
  Empty,
  formatDate,
  Heading,
  Loaded,
  Markdown,
  type PageProps,
  session,
  showDialog,
  Table,
  TextField,
  toast,
  useResource,
} from "#console";
import { MonthPicker, PERSON_TOPICS, PersonLink, useOnReturn } from "#console/ui/person";
import { t } from "#words";
import { Month, type Ring, subjectOf } from "./month";

const REMINDERS = "/api/me/reminders";
const FEED = `${REMINDERS}/feed`;

interface Reminder {
  key: string;
  chat: string;
  text: string;
  due: number;
  notes_html: string;
}

interface CalendarMonth {
  month: string;
  today: string;
  timezone: string;
  rings: Ring[];
  pending: Reminder[];
  has_feed: boolean;
}

type Done = () => Promise<unknown>;

const pathOf = ({ key }: Reminder) => `${REMINDERS}/${encodeURIComponent(key)}`;
const nextRing = ({ due }: Reminder, timeZone = session().zone) =>
  formatDate(due, {
    weekday: "short",
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZone,
  });

function confirmSaved(saved: Reminder[]) {
  for (const each of saved) toast(t("Saved. It next rings on {time}.", { time: nextRing(each) }));
}

const add = (done: Done) =>
  ask({
    title: t("Add a reminder"),
    about: t("It rings in your web chat."),
    fields: (
      <>
        <TextField name="text" label={t("What")} required maxLength={500} />
        <TextField
          name="when"
          label={t("When")}
          required
          maxLength={200}
          hint={t("Such as “tomorrow at 3pm” or “every workday at 9am”.")}
        />
      </>
    ),
    submit: t("Add"),
    onSubmit: (values) => api.post<Reminder[]>(REMINDERS, values).then(confirmSaved).then(done),
  });

const edit = (reminder: Reminder, done: Done) =>
  ask<{ text: string; when: string }>({
    title: t("Edit the reminder"),
    fields: (
      <>
        <TextField
          name="text"
          label={t("What")}
          initial={reminder.text}
          required={reminder.text !== ""}
          maxLength={500}
        />
        <div class="muted">
          {t("It next rings on {time}.", { time: nextRing(reminder) })}
          <Markdown html={reminder.notes_html} />
        </div>
        <TextField
          name="when"
          label={t("New time")}
          maxLength={200}
          hint={t("Such as “4pm” or “every Friday at 9am”. Leave it empty to keep the time.")}
        />
      </>
    ),
    submit: t("Save"),
    async onSubmit({ text, when }) {
      confirmSaved([await api.patch<Reminder>(pathOf(reminder), { text: text || null, when })]);
      await done();
    },
  });

const cancel = (reminder: Reminder, done: Done) =>
  ask({
    title: t("Delete this reminder?"),
    about: subjectOf(reminder),
    submit: t("Delete"),
    danger: true,
    onSubmit: () => api.delete(pathOf(reminder)).then(done),
  });

async function subscribe(done: Done) {
  const { url } = await api.post<{ url: string }>(FEED);
  showDialog({
    title: t("Subscribe"),
    about: t("Add this address to your calendar app. It is shown once, and whoever has it can read your reminders."),
    children: <Copyable text={new URL(url, location.href).href} />,
  });
  await done();
}

const revoke = (done: Done) =>
  ask({
    title: t("Revoke the calendar link?"),
    about: t("Calendars that use it stop updating. You can then make a new one."),
    submit: t("Revoke"),
    danger: true,
    onSubmit: () => api.delete(FEED).then(done),
  });

function Pending({ found, own, done }: { found: CalendarMonth; own: boolean; done: Done }) {
  const columns: Column<Reminder>[] = [
    {
      label: t("Reminder"),
      kind: "main",
      cell: (each) => (
        <div class="calendar-line">
          <strong class="verbatim">{subjectOf(each)}</strong>
          <Markdown html={each.notes_html} />
        </div>
      ),
    },
    { label: t("Next ring"), cell: (each) => <time>{nextRing(each, found.timezone)}</time> },
    {
      label: t("Rings in"),
      cell: ({ chat }) => <span class="muted">{chat === `web:${session().name}` ? t("Web chat") : chat}</span>,
    },
    {
      kind: "actions",
      cell: (each) => (
        <>
          {own && <Button kind="quiet" icon="edit" iconOnly label={t("Edit")} onClick={() => edit(each, done)} />}
          <Button kind="quiet" icon="remove" iconOnly label={t("Delete")} onClick={() => cancel(each, done)} />
        </>
      ),
    },
  ];
  return (
    <Card title={t("Coming up")}>
      {found.pending.length ? (
        <Table columns={columns} rows={found.pending} rowKey={({ key }) => key} />
      ) : (
        <Empty
          icon="bell"
          title={t("No reminders")}
          about={t("In chat, say “remind me tomorrow at 3pm to call Mum”.")}
        />
      )}
    </Card>
  );
}

function PersonsCalendar({ person, month }: { person: string; month: string }) {
  const calendar = useResource<CalendarMonth>(REMINDERS, { query: { person, month }, topics: PERSON_TOPICS });
  const { data, reload } = calendar;
  useOnReturn(reload);
  return (
    <>
      <Heading title={t("Calendar")} about={data && t("Reminders, in the time of {zone}.", { zone: data.timezone })}>
        {person ? (
          <PersonLink person={person} />
        ) : (
          <>
            {data && (
              <Button
                label={data.has_feed ? t("Revoke the link") : t("Subscribe")}
                onClick={() => (data.has_feed ? revoke : subscribe)(reload)}
              />
            )}
            <Button kind="primary" icon="add" label={t("Add a reminder")} onClick={() => add(reload)} />
          </>
        )}
      </Heading>
      <Loaded resource={calendar}>
        {(found) => (
          <>
            <MonthPicker page="calendar" person={person} month={found.month} today={found.today} />
            <Month month={found.month} today={found.today} rings={found.rings} />
            <Pending found={found} own={!person} done={reload} />
          </>
        )}
      </Loaded>
    </>
  );
}

export default function Calendar({ path: [person = "", month = ""] }: PageProps) {
  return <PersonsCalendar key={person} person={person} month={month} />;
}
