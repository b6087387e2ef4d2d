"""Plans a new reminder, or a change to one that has been found: the whole of it, or some rings of a series."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from yizhan.core.frozen import frozen
from yizhan.grammar.dates import Period
from yizhan.grammar.when import When
from yizhan.pipeline.edits import Edit, Plan
from yizhan.plugin import Phrase, Turn, answered
from yizhan.plugins.reminders import finding, formatting
from yizhan.plugins.reminders.planning import AmbiguousTime, plan, replan
from yizhan.plugins.reminders.records import editing
from yizhan.plugins.reminders.requests import Change, Create, Target
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

ASSUMED = Phrase("I assumed that time of day. Reply with another to change it.")
ASSUMED_AM = Phrase("I assumed am. Reply with another time to change it.")
ASSUMED_PM = Phrase("I assumed pm. Reply with another time to change it.")
REMINDER_SAVED = answered("reminder_saved", Phrase("a reminder was saved"))
REMINDER_CANCELLED = answered("reminder_cancelled", Phrase("a reminder was cancelled"))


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


@frozen
class ReminderChanges:
    turn: Turn
    key: str
    """Names what this request creates."""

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

    @property
    def _now(self) -> datetime:
        return self.turn.local_time

    @property
    def _today(self) -> date:
        return self._now.date()
