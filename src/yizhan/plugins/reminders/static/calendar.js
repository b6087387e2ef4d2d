import { api } from "../../lib/api.js";
import { h, prose } from "../../lib/dom.js";
import { table } from "../../lib/table.js";
import { ask, button, card, copyable, dialog, empty, facts, heading, toast } from "../../lib/ui.js";
import { language, t } from "../../lib/words.js";
import { day, keepFresh, live, monthPicker, whose } from "../../pages/people/whose.js";

const MOST_SHOWN = 3;
const A_MONDAY = "2024-01-01";
const FULL = { dateStyle: "full" };
const after = (iso, days) => new Date(Date.parse(iso) + days * 86400000).toISOString().slice(0, 10);

function cell(iso, rings, today) {
  const attributes = { "aria-current": iso === today && "date", class: iso < today && "past" };
  const date = h("span.calendar-date", Number(iso.slice(8)));
  if (!rings) return h(".calendar-day", attributes, date);
  const open = () => dialog(day(iso, FULL), facts(rings.map(({ time, text }) => [time, text])));
  return h(
    "button.calendar-day",
    { type: "button", onclick: open, "aria-label": t(`${day(iso, FULL)}, reminders: ${rings.length}`, `${day(iso, FULL)}，${rings.length} 个提醒`), ...attributes },
    date,
    rings.slice(0, MOST_SHOWN).map(({ time, text }) => h("span.calendar-ring", h("b", time), " ", text)),
    rings.length > MOST_SHOWN && h("small.muted", `+${rings.length - MOST_SHOWN}`),
  );
}

function grid({ month, today, rings }) {
  const first = `${month}-01`, byDay = Map.groupBy(rings, (ring) => ring.day);
  const days = Array.from({ length: 31 }, (_, at) => after(first, at)).filter((iso) => iso.startsWith(month));
  const cells = days.map((iso) => cell(iso, byDay.get(iso), today));
  cells[0].style.gridColumnStart = new Date(first).getUTCDay() || 7;
  const weekdays = Array.from({ length: 7 }, (_, at) => h("small.muted", day(after(A_MONDAY, at), { weekday: "short" })));
  return h(".calendar-grid", weekdays, cells);
}

const add = (done) =>
  ask({
    title: t("Add a reminder", "添加提醒"),
    about: t("It rings in your web chat.", "提醒会发到你的网页聊天。"),
    fields: [
      { name: "text", label: t("What", "内容"), required: true, maxlength: 500 },
      { name: "when", label: t("When", "时间"), required: true, maxlength: 200, hint: t("Such as “tomorrow at 3pm” or “every workday at 9am”.", "例如“明天下午3点”或“每个工作日早上9点”。") },
    ],
    submit: t("Add", "添加"),
    async send(values) {
      for (const { html } of await api.post("/api/me/reminders", { ...values, language })) toast(prose(html).textContent);
      await done();
    },
  });

const cancel = ({ key, html }, done) =>
  ask({
    title: t("Delete this reminder?", "删除这个提醒？"),
    about: prose(html).textContent,
    submit: t("Delete", "删除"),
    danger: true,
    send: () => api.delete(`/api/me/reminders/${encodeURIComponent(key)}`).then(done),
  });

const FEED = "/api/me/reminders/feed";

async function subscribe(done) {
  const { url } = await api.post(FEED);
  const about = t("Add this address to your calendar app. It is shown once, and whoever has it can read your reminders.", "把这个地址添加到日历应用。它只显示一次，拿到它的人都能看到你的提醒。");
  dialog(t("Subscribe", "订阅"), h("p.muted", about), copyable(new URL(url, location.href).href));
  await done();
}

const revoke = (done) =>
  ask({
    title: t("Revoke the calendar link?", "作废订阅链接？"),
    about: t("Calendars that use it stop updating. You can then make a new one.", "使用它的日历将不再更新。之后可以生成新的链接。"),
    submit: t("Revoke", "作废"),
    danger: true,
    send: () => api.delete(FEED).then(done),
  });

function draw(person, found, refresh) {
  const columns = [
    { label: t("Reminder", "提醒"), kind: "main", cell: ({ html }) => h(".calendar-line", prose(html)) },
    { label: t("Rings in", "发送到"), cell: ({ chat }) => h("span.muted", chat) },
    { kind: "actions", cell: (each) => button(t("Delete", "删除"), () => cancel(each, refresh), { kind: "quiet", icon: "remove", iconOnly: true }) },
  ];
  const none = empty(t("No reminders", "没有提醒"), t("In chat, say “remind me tomorrow at 3pm to call Mum”.", "在聊天里说“明天下午3点提醒我开会”试试。"), null, "history");
  const link = found.has_feed ? button(t("Revoke the link", "作废订阅链接"), () => revoke(refresh)) : button(t("Subscribe", "订阅"), () => subscribe(refresh));
  const action = person ? whose(person) : [link, button(t("Add a reminder", "添加提醒"), () => add(refresh), { kind: "primary", icon: "add" })];
  return [
    heading(t("Calendar", "日历"), t(`Reminders, in the time of ${found.timezone}.`, `提醒事项，按 ${found.timezone} 时间显示。`), action),
    monthPicker("calendar", person, found.month),
    grid(found),
    card({ title: t("Coming up", "待办提醒") }, found.pending.length ? table(columns, found.pending) : none),
  ];
}

export default async function render(page) {
  const [person = "", month = ""] = page.path;
  const node = await live(() => api.get("/api/me/reminders", { person, month, language }), draw.bind(null, person));
  keepFresh(page, node.refresh);
  return node;
}
