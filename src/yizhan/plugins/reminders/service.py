"""What each request about reminders would do. It only reads: the changes come back as a plan's edits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from yizhan.core.json import Json
from yizhan.core.wording import fold
from yizhan.grammar.dates import Period
from yizhan.grammar.when import When
from yizhan.pipeline.edits import Edit, Plan, Records, combined
from yizhan.pipeline.tables import messages
from yizhan.plugin import Db, Phrase, Turn, answered
from yizhan.plugins.reminders import finding, formatting, repository, tables
from yizhan.plugins.reminders.buttons import tag_of
from yizhan.plugins.reminders.planning import Ambiguity, AmbiguousTime, plan, replan
from yizhan.plugins.reminders.requests import Cancel, Change, Create, Done, Request, Show, Snooze, Target
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

MOST_PENDING = 200
SNOOZE_WITHIN = 86400
JUST_RUNG = 600
DONE_WITHIN = 4 * 3600

LISTED = Phrase("Your reminders: {lines}")
WHICH = Phrase("Which one? Reply with its number. {lines}")
NO_MATCH = Phrase("No reminder fits that. Yours are: {lines}")
NONE = Phrase("You have no reminders.")
NONE_THEN = Phrase("You have no reminders then.")
FINISHED = Phrase("Good, that is done: {text}")
NOTHING_RANG = Phrase("No reminder has rung in the last day, so there is none to snooze.")
FULL = Phrase("You can have {most} reminders. Cancel some first.")
ASSUMED = Phrase("I assumed that time of day. Reply with another to change it.")
ASSUMED_AM = Phrase("I assumed am. Reply with another time to change it.")
ASSUMED_PM = Phrase("I assumed pm. Reply with another time to change it.")
UNDELIVERED = Phrase("Not delivered to its own chat: {text} ({when})")
DOUBTS: dict[Ambiguity, Phrase] = {
    "no time": Phrase("When should I remind you? For example: tomorrow at 3pm."),
    "which day": Phrase("Which day do you mean? For example: Friday at 3pm."),
    "passed": Phrase("That time has passed. When should I remind you?"),
    "impossible": Phrase("There is no such time. When should I remind you?"),
    "unread": Phrase(
        "I could not read all of that time. When should I remind you? For example: weekdays at 8am, or 5 April at 3pm."
    ),
    "too often": Phrase("I can repeat once a minute at most. How often?"),
}

REMINDERS_LISTED = answered("reminders_listed", Phrase("reminders were listed"))
TOO_MANY_REMINDERS = answered("too_many_reminders", Phrase("there are too many reminders"))
REMINDER_SAVED = answered("reminder_saved", Phrase("a reminder was saved"))
NO_SUCH_REMINDER = answered("no_such_reminder", Phrase("no reminder fitted"))
TIME_UNCLEAR = answered("time_unclear", Phrase("a reminder's time was unclear"))
REMINDER_DONE = answered("reminder_done", Phrase("a reminder was done"))
REMINDER_CANCELLED = answered("reminder_cancelled", Phrase("a reminder was cancelled"))

_CLAIM = (
    r"(?i)\b(?:I(?:['’]ll| will) (?:remind|ping|wake) you|you(?:['’]ll| will) (?:be reminded|get a reminder)"
    r"|I(?:['’]ve| have)? (?:just |now )?(?:set|created|added|scheduled|cancell?ed|deleted|moved|changed|updated)\b"
    r"[^.\n]{0,30}\b(?:reminder|alarm|timer)"
    r"|(?:reminder|alarm|timer)s?\b[^.\n]{0,50}\b(?:ha(?:s|ve) been|is now) (?:set|created|scheduled|cancell?ed|moved))"
    r"|(?:(?m:^)|[.!,] )\W*(?:your )?(?:reminder|alarm|timer)(?: is)? (?:set|created|scheduled|cancell?ed|moved)\b"
    r"|我会[^。\n]{0,20}(?:提醒|叫醒?)[你您]|[帮为给][你您](?:设[置定]?|创建|添加|取消|定)[好了][^。\n]{0,30}(?:提醒|闹钟)"
    r"|已经?(?:[帮为给][你您])?(?:设[置定]?|创建|添加|取消|修改)[^。\n]{0,30}(?:提醒|闹钟)"
    r"|(?:提醒|闹钟)已经?(?:设|创建|取消|改)"
)


def _get(db: Db, turn: Turn, key: str) -> Json | None:
    reminder = tables.get(db, key)
    return vars(reminder) if reminder and reminder.identity in turn.asker.identities else None


def _put(db: Db, turn: Turn, key: str, row: Json | None) -> None:
    if row is None:
        repository.cancel(db, key)
        return
    reminder, schedule = Reminder(**row), Schedule.from_json(row["schedule"])
    # A series that is put back does not make up the rings that it missed.
    if schedule.unit and reminder.due and reminder.due < turn.now:
        reminder = replace(reminder, due=schedule.after(turn.now))
    repository.save(db, reminder, turn.now)


REMINDERS = Records(
    "reminders",
    Phrase("reminder"),
    (
        Phrase("Reminder set: {lines}"),
        Phrase("Reminder changed: {lines}"),
        Phrase("Reminder cancelled: {lines}"),
    ),
    line=lambda row, turn: formatting.line(Reminder(**row), turn.language, turn.asker.timezone.key),
    # What was set in this chat was said in this chat.
    audiences=lambda row, turn: () if row["chat"] == turn.chat.id else (turn.asker.audience,),
    get=_get,
    put=_put,
    claim=_CLAIM,
    evidence=("list_reminders", "*calendar*", "*todo*", "*task*", "*flow*"),
)


def editing(old: Reminder | None, new: Reminder | None) -> Edit:
    """A reminder with no ring left is removed."""
    key = next(each.key for each in (old, new) if each)
    return Edit(REMINDERS, key, vars(old) if old else None, vars(new) if new and new.due else None)


def _parted(schedule: Schedule, named: When) -> tuple[Schedule, Schedule] | None:
    """A series in two, for "from Monday" or "on Sundays": the part that stays as it is, and the part that is meant."""
    if named.starts and not named.until and schedule.every == 1 and schedule.unit != "year":
        first = schedule.span_of(Period(named.starts, named.starts))[0]
        return replace(schedule, until=min(first - 1, schedule.until or first)), replace(
            schedule, start=max(first, schedule.start)
        )
    days = set(schedule.weekdays or range(7))
    meant = days & set(named.weekdays) if named.unit else set()
    if not meant or meant == days:
        return None
    return replace(schedule, weekdays=tuple(sorted(days - meant))), replace(schedule, weekdays=tuple(sorted(meant)))


@dataclass(frozen=True)
class ReminderService:
    db: Db
    turn: Turn
    key: str
    """Names what this request creates."""
    about: Sequence[str] = ()
    """The keys of the reminders just spoken of."""
    tag: str = ""
    """Of the reminder whose ring a command names."""

    def plan(self, requests: Sequence[Request]) -> Plan | None:
        """None if one of them turns out to be about something else."""
        try:
            plans = [replace(self, key=f"{self.key}:{n}")._plan(request) for n, request in enumerate(requests)]
        except AmbiguousTime as unclear:
            question = DOUBTS[unclear.doubt].say(self.turn.language)
            return Plan(TIME_UNCLEAR, text=question, asks=True, sure=unclear.doubt != "unread")
        if None in plans:
            return None
        whole = combined([each for each in plans if each])
        added = sum(edit.before is None for edit in whole.edits)
        if added and len(self._pending()) + added > MOST_PENDING:
            return Plan(TOO_MANY_REMINDERS, text=FULL.say(self.turn.language, most=MOST_PENDING), asks=True)
        return whole

    def _plan(self, request: Request) -> Plan | None:
        match request:
            case Create():
                return self.create(request)
            case Show():
                return self.show(request.when)
            case Snooze():
                return self._snooze(request)
            case Done() if request.target == Target() and (rung := self._last_rung(DONE_WITHIN)):
                return self._finish(rung)
            case _:
                return self._alter(request)

    def create(self, new: Create) -> Plan:
        """Raises AmbiguousTime, as do the other changes."""
        turn, plans = self.turn, plan(new.when, self._now, new.subject)
        warnings = sorted(set(filter(None, new.when.warnings)), reverse=True)
        made = [
            Reminder(
                f"{self.key}:{n}",
                turn.asker.identity,
                turn.chat.id,
                new.subject,
                turn.language,
                vars(each.schedule),
                each.due,
                turn.now,
                warnings,
                new.is_task,
            )
            for n, each in enumerate(plans)
        ]
        halves = {each.schedule.local(each.due).hour < 12 for each in plans}
        halves |= {minute % 1440 < 720 for each in plans for minute in each.schedule.minutes}
        half = None if len(halves) > 1 else ASSUMED_AM if True in halves else ASSUMED_PM
        assumed = {"hour": ASSUMED, "half": half}.get(plans[0].assumed)
        return self._saving([editing(None, each) for each in made], assumed=assumed, sure=not new.when.doubtful)

    def show(self, when: When | None = None) -> Plan:
        found = [each for each in self._pending() if when is None or finding.fits(each, when, self._today)]
        if when and finding.days_named(when, self._today):
            found = [replace(each, due=finding.rings(each, when, self._today)[0]) for each in found]
            found.sort(key=lambda each: each.due or 0)
        listing = self._listing(LISTED, found) if found else self._says(NONE_THEN if when else NONE)
        undelivered = filter(None, map(self._undelivered, tables.of(self.db, self.turn.asker.identities)))
        return replace(listing, text="\n\n".join([listing.text, *undelivered]))

    def cancel(self, reminder: Reminder, target: Target) -> Plan:
        """The whole reminder, or only the rings of a series that the target names."""
        schedule, when = Schedule.from_json(reminder.schedule), target.when or When()
        days, sure = finding.days_named(when, self._today), not when.doubtful
        if not schedule.unit or not (days or target.once or when.weekdays or when.times or when.part):
            return Plan(REMINDER_CANCELLED, (editing(reminder, None),), sure=sure)
        if days and when.starts and not when.until:
            schedule = replace(schedule, until=schedule.span_of(days[0])[0] - 1)
        elif days and not (when.times or when.part):
            for each in days:
                schedule = schedule.skipping(*schedule.span_of(each))
            # "The Friday reminder" may be the name of the whole series.
            sure &= not (when.weekdays and schedule.weekdays == when.weekdays and not target.once)
        elif days or target.once:
            for due in finding.rings(reminder, when, self._today) if days else [reminder.due or 0]:
                schedule = schedule.skipping(due, due)
        elif when.weekdays and (left := tuple(set(schedule.weekdays or range(7)) - set(when.weekdays))):
            schedule = replace(schedule, weekdays=tuple(sorted(left)))
        elif not when.weekdays and (left := tuple(set(schedule.minutes) - set(finding.minutes_named(schedule, when)))):
            schedule = replace(schedule, minutes=tuple(sorted(left)))
        else:
            return Plan(REMINDER_CANCELLED, (editing(reminder, None),), sure=sure)
        return Plan(REMINDER_SAVED, (editing(reminder, self._on(reminder, schedule)),), sure=sure)

    def change(self, reminder: Reminder, change: Change) -> Plan:
        """The whole reminder, or only the ring of a series that the target names."""
        schedule, named, when = Schedule.from_json(reminder.schedule), change.target.when or When(), change.when
        sure = not (named.doubtful or (when and when.doubtful))
        if schedule.minutes and when and when.times and not when.has_day and (parts := _parted(schedule, named)):
            others = self._on(reminder, parts[0])
            part = replace(self._on(reminder, parts[1]), key=self.key, created=self.turn.now, rang=None, message=None)
            return self._saving([editing(None, self._changed(part, change)), editing(reminder, others)], sure=sure)
        if schedule.unit and not change.subject and not (when and (when.unit or not when.is_said)):
            rings = finding.rings(reminder, named, self._today) or ([reminder.due or 0] if change.target.once else [])
            if not rings and when and (when.dates or when.delay) and not when.starts:
                # "Move it to 9 tomorrow" moves one ring: that day's if it has one, and otherwise the next.
                rings = finding.rings(reminder, when.day, self._today)
                rings, sure = rings or [reminder.due or 0], sure and bool(rings)
            if rings:
                moved = self.move_one(reminder, rings[0], change)
                return replace(moved, sure=sure and len(rings) == 1)
            if when and when.times and len(schedule.minutes) > len(when.times):
                kept = set(schedule.minutes) - set(finding.minutes_named(schedule, named))
                planned = replan(replace(schedule, minutes=()), reminder.due or 0, when, self._now).schedule
                schedule = replace(schedule, minutes=tuple(sorted(kept | set(planned.minutes))))
                return self._saving([editing(reminder, self._on(reminder, schedule))], sure=sure and bool(kept))
        return self._saving([editing(reminder, self._changed(reminder, change))], sure=sure)

    def move_one(self, series: Reminder, ring: float, change: Change) -> Plan:
        schedule = Schedule.from_json(series.schedule)
        single = replace(
            series, key=self.key, schedule=vars(Schedule(schedule.zone, ring)), due=ring, created=self.turn.now
        )
        rest = self._on(series, schedule.skipping(ring, ring))
        return self._saving(
            [editing(None, self._changed(replace(single, rang=None, message=None), change)), editing(series, rest)]
        )

    def _on(self, reminder: Reminder, schedule: Schedule) -> Reminder:
        now = self.turn.now
        schedule = replace(schedule, skipped=tuple(stretch for stretch in schedule.skipped if stretch[1] > now))
        return replace(reminder, schedule=vars(schedule), due=schedule.after(now))

    def _changed(self, reminder: Reminder, change: Change) -> Reminder:
        old, due = Schedule.from_json(reminder.schedule), reminder.due or self.turn.now
        if change.subject:
            return replace(reminder, text=change.subject)
        if change.when is None:
            if When(warnings=(abs(change.shift),)).is_too_far(self._today):
                raise AmbiguousTime("impossible")
            due += change.shift
            if due <= self.turn.now:
                raise AmbiguousTime("passed")
            return replace(reminder, due=due, schedule=vars(old if old.unit else replace(old, start=due)))
        warnings = list(change.when.warnings) or reminder.warnings
        if change.when == When(warnings=change.when.warnings):
            return replace(reminder, warnings=warnings)
        new = replan(old, due, change.when, self._now)
        return replace(reminder, due=new.due, schedule=vars(new.schedule), warnings=warnings)

    def _alter(self, request: Cancel | Change | Done) -> Plan | None:
        target, pending = request.target, self._pending()
        if isinstance(request, Change) and request.when and request.when.is_too_far(self._today):
            request = replace(request, when=When(impossible=True))
        found, exact = finding.meant(target, pending, self.about, self._today)
        if isinstance(request, Change) and not found and not target.words and self._last_rung(JUST_RUNG):
            return self._snooze(Snooze(request.when)) if request.when and request.when.is_said else None
        if not target.named and not (found and self._is_ours(request, exact=exact)):
            return None
        if not found:
            return replace(self._listing(NO_MATCH, pending) if pending else self._says(NONE), asks=True)
        several = isinstance(request, Cancel) and (
            target.every or bool(target.when and target.when.names_day and not target.words)
        )
        if len(found) > 1 and not several:
            return replace(self._listing(WHICH, found), asks=True)
        if isinstance(request, Change):
            whole = self.change(found[0], request)
        else:
            today = When(dates=(self._today,))
            only = replace(target, when=target.when or today, once=True) if isinstance(request, Done) else target
            whole = combined([self.cancel(each, only) for each in found])
        # With no words and nothing just spoken of, even a person's only reminder is a guess.
        guessed = (
            not exact
            or (len(found) > 1 and not target.every)
            or not (target.named or self.about or isinstance(request, Change))
        )
        return replace(whole, sure=whole.sure and not guessed)

    def _is_ours(self, request: Cancel | Change | Done, *, exact: bool) -> bool:
        """Without the word "reminder", it must name one of ours, or follow talk of one."""
        target = request.target
        if target.words:
            return exact
        return (bool(self.about) and not isinstance(request, Done)) or bool(
            target.when and (target.once or isinstance(request, Change))
        )

    def answer_ring(self, request: Snooze | Done) -> Plan | None:
        """None if nothing of theirs has rung. It never falls back on a reminder that is still to come."""
        return (
            self.plan([request])
            if self._last_rung(SNOOZE_WITHIN if isinstance(request, Snooze) else DONE_WITHIN)
            else None
        )

    def _last_rung(self, within: float) -> Reminder | None:
        """The one that is named, or whose ring is quoted, or else the last to have rung."""
        rung = [each for each in tables.of(self.db, self.turn.asker.identities) if each.rang and not each.is_task]
        quoted = fold(self.turn.messages[-1].quoted if self.turn.messages else "")
        # Where there are no buttons, a ring ends with their commands.
        if self.tag or "/snooze #" in quoted:
            rung = [each for each in rung if tag_of(each) in (self.tag or quoted)]
        elif quoted:
            rung = [each for each in rung if "⏰" in quoted and quoted.rstrip().endswith(fold(each.text))]
        else:
            rung = [each for each in rung if (each.rang or 0) > self.turn.now - within]
        return max(rung, key=lambda each: each.rang or 0, default=None)

    def _snooze(self, request: Snooze) -> Plan | None:
        last, when = self._last_rung(SNOOZE_WITHIN if request.named else JUST_RUNG), request.when
        rang = (last.rang or 0) if last else 0
        # Just after setting a reminder, "put it off" means that one, unless another has rung since.
        if (
            when.delay
            and request.postpones
            and any(each.key in self.about and each.created > rang for each in self._pending())
        ):
            return self._alter(Change(Target(), shift=when.delay.length))
        if last is None:
            return self._says(NOTHING_RANG) if request.named else None
        again = self.create(Create(last.text, when))
        return replace(
            again, edits=tuple(replace(edit, after=edit.shown | {"chat": last.chat}) for edit in again.edits)
        )

    def _finish(self, rung: Reminder) -> Plan:
        """A snooze of it that is still to come is dropped, and a series goes on."""
        snoozes = [each for each in self._pending() if each.text == rung.text and each.created >= (rung.rang or 0)]
        edits = tuple(editing(each, None) for each in snoozes if not each.schedule["unit"])
        text = FINISHED.say(self.turn.language, text=formatting.subject(rung))
        return Plan(REMINDER_DONE, edits, text, audiences=REMINDERS.audiences(vars(rung), self.turn))

    @property
    def _now(self) -> datetime:
        return self.turn.local_time

    @property
    def _today(self) -> date:
        return self._now.date()

    def _pending(self) -> list[Reminder]:
        return repository.pending(self.db, self.turn.asker.identities)

    def _undelivered(self, reminder: Reminder) -> str:
        recent = reminder.message and (reminder.rang or 0) > self.turn.now - 7 * 86400
        message = messages.get(self.db, reminder.message or 0) if recent else None
        if message is None or message.state in ("queued", "sending", "sent"):
            return ""
        when = formatting.moment(Schedule.from_json(reminder.schedule), message.at, self.turn.language)
        return UNDELIVERED.say(self.turn.language, text=formatting.subject(reminder), when=when)

    def _saving(self, edits: Sequence[Edit], *, assumed: Phrase | None = None, sure: bool = True) -> Plan:
        language, saved = self.turn.language, [Reminder(**edit.shown) for edit in edits]
        notes = [assumed.say(language)] if assumed else []
        for each in saved:
            if (schedule := Schedule.from_json(each.schedule)).lacks_calendar(each.due or 0):
                notes.append(formatting.NO_CALENDAR.say(language, year=schedule.local(each.due or 0).year))
        # A reminder in any other zone names it in its own line.
        if any(each.schedule["zone"] == self.turn.asker.timezone.key for each in saved):
            notes.append(self.turn.zone_note)
        return Plan(REMINDER_SAVED, tuple(edits), "\n\n".join(filter(None, notes)), sure=sure)

    def _listing(self, phrase: Phrase, found: Sequence[Reminder]) -> Plan:
        lines = "\n".join(f"{n}. {REMINDERS.line(vars(each), self.turn)}" for n, each in enumerate(found, 1))
        text, keys = phrase.say(self.turn.language, lines=f"\n\n{lines}"), tuple(each.key for each in found)
        return Plan(REMINDERS_LISTED, text=text, audiences=(self.turn.asker.audience,), about=keys)

    def _says(self, phrase: Phrase) -> Plan:
        return Plan(NO_SUCH_REMINDER, text=phrase.say(self.turn.language), audiences=(self.turn.asker.audience,))
