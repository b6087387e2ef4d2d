"""Which of a person's reminders a request means, and which of their rings."""

from collections.abc import Sequence
from datetime import date, timedelta

from yizhan.core.wording import fold, pattern
from yizhan.grammar.dates import Period
from yizhan.grammar.when import When
from yizhan.plugins.reminders.requests import Target
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

MOST_RINGS = 200


def meant(
    target: Target, pending: Sequence[Reminder], about: Sequence[str], today: date
) -> tuple[list[Reminder], bool]:
    """Those that fit, and whether they have all of the target's words."""
    by_key = {each.key: each for each in pending}
    if target.place > 0:
        order = about if len(about) > 1 else list(by_key)
        return [by_key[key] for key in order[target.place - 1 : target.place] if key in by_key], True
    fitting = [each for each in pending if target.when is None or fits(each, target.when, today)]
    if target.place:
        return sorted(fitting, key=lambda each: each.created)[-1:], True
    if not target.words:
        spoken = [each for each in fitting if each.key in about]
        return (
            spoken if spoken and not target.every else fitting if target.every or target.when or not about else []
        ), True
    if found := _with_words(fitting, target.words):
        return found, True
    # The time may be a part of the text, as in 订明天的机票.
    if found := _with_words(pending, target.words) if target.when else []:
        return [each for each in found if pattern(r"\d|[天周号]|day|morrow").search(fold(each.text))], False
    return [each for each in fitting if _resembles(fold(each.text), target.words)], False


def _with_words(reminders: Sequence[Reminder], words: str) -> list[Reminder]:
    stems = [pattern(r"(?<=[a-z]{3})(?:ing|s)$").sub("", word) for word in words.split()]
    same = [each for each in reminders if fold(each.text) == words]
    return same or [each for each in reminders if all(stem in fold(each.text) for stem in stems)]


def _resembles(text: str, words: str) -> bool:
    """吃药 is like 吃降压药, and "dentist appointment" like "call the dentist"."""
    if not words.isascii():
        return set(words) - {" "} <= set(text) or (len(text) > 1 and text in words)
    return any(len(word) > 3 and word in text.split() for word in words.split())


def days_named(when: When, today: date) -> list[Period]:
    if when.dates:
        return [Period(day, day) for day in when.dates]
    if when.starts or when.until or when.lasting:
        first = when.starts or today
        last = first + timedelta(max(0, when.lasting.length // 86400 - 1)) if when.lasting else when.until
        return [Period(first, last or today + timedelta(36_500))]
    if when.unit or not (when.weekdays or when.monthdays):
        return [when.within] if when.within else []
    first = when.within.first if when.within else today
    days = [day for n in range(7 if when.weekdays else 31) if when.falls_on(day := first + timedelta(n))]
    return [Period(day, day) for day in days]


def rings(reminder: Reminder, when: When, today: date) -> list[float]:
    """Its coming rings on the days and at the times that were named."""
    schedule = Schedule.from_json(reminder.schedule)
    found: list[float] = []
    for days in days_named(when, today):
        first, last = schedule.span_of(days)
        due = reminder.due if (reminder.due or 0) >= first else schedule.after(first - 1)
        while due is not None and due <= last and len(found) < MOST_RINGS:
            found.append(due)
            due = schedule.after(due)
    return [due for due in found if _at_time(when, (local := schedule.local(due)).hour * 60 + local.minute)]


def _at_time(when: When, minute: int) -> bool:
    if when.times:
        return any(minute == reading % 1440 for time in when.times for reading in time.readings)
    hours = {"dawn": range(7), "morning": range(12), "noon": range(11, 14), "afternoon": range(12, 19)}
    return not when.part or minute // 60 in hours.get(when.part, range(17, 24))


def minutes_named(schedule: Schedule, when: When) -> list[int]:
    return [minute for minute in schedule.minutes if _at_time(when, minute % 1440)]


def fits(reminder: Reminder, when: When, today: date) -> bool:
    if when.impossible or when.unread or when.is_too_far(today):
        return False
    if days_named(when, today):
        return bool(rings(reminder, when, today))
    schedule = Schedule.from_json(reminder.schedule)
    due = schedule.local(reminder.due or 0)
    on_days = not when.weekdays or not schedule.weekdays or bool(set(schedule.weekdays) & set(when.weekdays))
    at_time = _at_time(when, due.hour * 60 + due.minute) or bool(minutes_named(schedule, when))
    return on_days and at_time and bool(schedule.unit or not when.unit)
