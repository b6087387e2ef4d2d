"""A person's reminders, and the month that they fall in."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.config.section import KnownLanguage
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.readers import Person
from yizhan.grammar.dates import Period
from yizhan.grammar.times import read_time
from yizhan.grammar.tokens import Text
from yizhan.grammar.when import When
from yizhan.plugin import Db, Member, Problem
from yizhan.plugins.reminders import feed, formatting, repository, tables
from yizhan.plugins.reminders.planning import AmbiguousTime, plan, replan
from yizhan.plugins.reminders.schedule import Schedule, moment
from yizhan.plugins.reminders.service import DOUBTS, FULL, MOST_PENDING
from yizhan.plugins.reminders.tables import Reminder
from yizhan.web.access import hash_secret
from yizhan.web.idempotency import CreationKey
from yizhan.web.markdown import to_html
from yizhan.web.months import Month, resolve_month, today_of
from yizhan.web.target_person import PersonParam, caller_in, resolve_person

MOST_RINGS_A_DAY = 24

router = APIRouter(prefix="/api/me/reminders", tags=["calendar"])


class NewReminder(BaseModel):
    text: str = Field(max_length=500, pattern=r"\S")
    when: str = Field(max_length=200, examples=["every Friday at 3pm"], description="In words, as in chat.")
    language: KnownLanguage | None = None


class ReminderChange(BaseModel):
    text: str | None = Field(default=None, max_length=500, pattern=r"\S")
    when: str = Field(default="", max_length=200, description="In words. What it does not mention stays as it is.")


@frozen
class Ringing:
    day: date
    time: str
    """On the person's clock."""
    text: str
    key: str
    more: bool
    """That reminder rings more often on that day than is listed."""


@frozen
class PendingReminder:
    key: str
    chat: str
    html: str
    """Its next time, its subject and how it repeats."""
    text: str
    due: float | None
    notes_html: str
    """Only how it repeats."""


@frozen
class CalendarMonth:
    month: str
    today: date
    timezone: str
    rings: list[Ringing]
    pending: list[PendingReminder]
    """Soonest first, whatever their month."""
    has_feed: bool


@frozen
class CalendarLink:
    url: str
    """Only a path, unless `web.public_url` is set."""


@router.get("")
async def show_calendar(ctx: Member, person: PersonParam = "", month: Month = "") -> CalendarMonth:
    """Each reminder's last ring and its coming ones in a month."""

    def read(db: Db) -> CalendarMonth:
        who = resolve_person(db, ctx, person)
        days, zone = resolve_month(month, who, ctx.now), who.timezone
        rings = [ring for each in tables.of(db, who.identities) for ring in _rings(each, days, zone)]
        rings.sort(key=lambda ring: (ring.day, ring.time))
        pending = [_pending(each, who, ctx.language) for each in repository.pending(db, who.identities)]
        has_feed = tables.has_feed(db, who.identities)
        return CalendarMonth(f"{days.first:%Y-%m}", today_of(who, ctx.now), zone.key, rings, pending, has_feed)

    return await ctx.space.store.read(read)


@router.post("", status_code=201)
async def add_reminder(ctx: Member, new: NewReminder, key: CreationKey) -> list[PendingReminder]:
    """It rings in your web chat. Several single times make a reminder each."""
    if ctx.space.name != ctx.host.main.name:
        raise Problem("Web chat, where it would ring, is in the main space.", next_step="Set it there.")
    language = new.language or ctx.language

    def earlier(db: Db) -> list[Reminder]:
        return [each for each in tables.of(db, [ctx.caller.identity]) if each.key.startswith(f"{key}:")]

    def prepare(db: Db) -> tuple[list[Reminder], list[PendingReminder]]:
        who = ctx.person(db)
        made = earlier(db) or _planned(new, key, who, ctx.now, language)
        return made, [_pending(each, who, language) for each in made]

    def save(db: Db) -> None:
        if earlier(db):
            return
        if len(repository.pending(db, ctx.person(db).identities)) + len(made) > MOST_PENDING:
            raise Problem(FULL.say(language, most=MOST_PENDING))
        for reminder in made:
            repository.save(db, reminder, ctx.now)

    # Planning may load a calendar of holidays, which must not hold up other writes.
    made, described = await ctx.space.store.read(prepare)
    await ctx.space.store.write(save)
    return described


@router.post("/feed", status_code=201)
async def make_calendar_link(ctx: Member) -> CalendarLink:
    """A private iCalendar address for your reminders. It is shown once, and replaces any earlier one."""
    if ctx.space.name != ctx.host.main.name:
        raise Problem(feed.MAIN_ONLY, next_step="Make it there.")
    secret = feed.new_secret()
    await ctx.space.store.write(lambda db: tables.put_feed(db, ctx.person(db), hash_secret(secret), ctx.now))
    return CalendarLink((ctx.space.settings().web.public_url or "") + feed.path_of(secret))


@router.delete("/feed", status_code=204)
async def revoke_calendar_link(ctx: Member) -> None:
    """Your iCalendar address stops working."""
    await ctx.space.store.write(lambda db: tables.remove_feed(db, ctx.person(db).identities))


@router.patch("/{key:path}")
async def change_reminder(ctx: Member, key: str, change: ReminderChange) -> PendingReminder:
    """Give one of your own other words, another time, or both."""

    def own(db: Db) -> Reminder:
        reminder = tables.get(db, key)
        if reminder is None or reminder.due is None or reminder.identity not in ctx.person(db).identities:
            raise HTTPException(404, "You have no such reminder.")
        return reminder

    def save(db: Db) -> PendingReminder:
        reminder = own(db)
        if moved:
            reminder = replace(reminder, schedule=moved.schedule, due=moved.due, warnings=moved.warnings)
        if change.text:
            reminder = replace(reminder, text=" ".join(change.text.split()))
        repository.save(db, reminder, ctx.now)
        return _pending(reminder, ctx.person(db), ctx.language)

    def move(db: Db) -> Reminder:
        return _moved(own(db), change.when, datetime.fromtimestamp(ctx.now, ctx.person(db).timezone), ctx.language)

    moved = await ctx.space.store.read(move) if change.when.strip() else None
    return await ctx.space.store.write(save)


@router.delete("/{key:path}", status_code=204)
async def cancel_reminder(ctx: Member, key: str) -> None:
    """Cancel one of your own. An owner may cancel anyone's."""

    def cancel(db: Db) -> None:
        reminder, caller = tables.get(db, key), caller_in(db, ctx)
        if reminder is None or not (caller.owner or reminder.identity in caller.identities):
            raise HTTPException(404, "You have no such reminder.")
        repository.cancel(db, reminder.key)

    await ctx.space.store.write(cancel)


def _planned(new: NewReminder, key: str, who: Person, now: float, language: Language) -> list[Reminder]:
    local, text, me = datetime.fromtimestamp(now, who.timezone), " ".join(new.text.split()), who.identity
    when = _read_when(new.when, local, language)
    try:
        plans = plan(when, local, text)
    except AmbiguousTime as unclear:
        raise Problem(DOUBTS[unclear.doubt].say(language), field="when") from None
    warnings = sorted(set(filter(None, when.warnings)), reverse=True)
    return [
        Reminder(f"{key}:{place}", me, me, text, language, vars(each.schedule), each.due, now, warnings)
        for place, each in enumerate(plans)
    ]


def _moved(reminder: Reminder, words: str, local: datetime, language: Language) -> Reminder:
    when, due = _read_when(words, local, language), reminder.due or 0
    warnings = sorted(set(filter(None, when.warnings)), reverse=True) or reminder.warnings
    if when.warnings and when == When(warnings=when.warnings):
        return replace(reminder, warnings=warnings)
    old = Schedule.from_json(reminder.schedule)
    if (when.dates or when.delay) and not (when.unit or when.limits_series):
        old = Schedule(old.zone, due)  # One date in place of a series ends the series.
    try:
        # The page shows times on the person's present clock, so that is the one that they mean.
        new = replan(replace(old, zone=str(local.tzinfo)) if when.is_said else old, due, when, local)
    except AmbiguousTime as unclear:
        raise Problem(DOUBTS[unclear.doubt].say(language), field="when") from None
    return replace(reminder, schedule=vars(new.schedule), due=new.due, warnings=warnings)


def _read_when(words: str, local: datetime, language: Language) -> When:
    if (when := read_time(Text(words, local))) is None:
        raise Problem(DOUBTS["no time"].say(language), field="when")
    return when


def _rings(reminder: Reminder, days: Period, zone: ZoneInfo) -> Iterator[Ringing]:
    """A day at a time, so that one which rings each minute is on every day and is still quick to list."""
    start, end = moment(days.first, 0, zone), moment(days.last + timedelta(1), 0, zone)
    while (first := next(repository.rings_of(reminder, start, end), None)) is not None:
        day = datetime.fromtimestamp(first, zone).date()
        midnight = moment(day + timedelta(1), 0, zone)
        found = list(islice(repository.rings_of(reminder, start, midnight), MOST_RINGS_A_DAY + 1))
        for at in found[:MOST_RINGS_A_DAY]:
            time = f"{datetime.fromtimestamp(at, zone):%H:%M}"
            yield Ringing(day, time, reminder.text, reminder.key, more=len(found) > MOST_RINGS_A_DAY)
        start = midnight


def _pending(reminder: Reminder, who: Person, language: Language) -> PendingReminder:
    line, schedule = formatting.line(reminder, language, who.timezone.key), Schedule.from_json(reminder.schedule)
    # The zone that it was set in matters only to the times of a series.
    notes = formatting.notes(reminder, language, who.timezone.key if schedule.unit else schedule.zone)
    return PendingReminder(reminder.key, reminder.chat, to_html(line), reminder.text, reminder.due, to_html(notes))
