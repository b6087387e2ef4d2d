"""Ties what was said to the calendar. What it has to assume it reports, and what it cannot it asks."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from yizhan.core.dates import add_months
from yizhan.core.wording import fold, pattern
from yizhan.plugins.reminders.schedule import Schedule, moment
from yizhan.plugins.reminders.when import MINUTES_A_DAY, Part, Span, TimeOfDay, TimeSpec

Ambiguity = Literal["no time", "which day", "passed", "impossible", "unread", "too often"]

SHORTEST_INTERVAL = 60
_USUAL_HOUR: dict[Part, int] = {"": 9, "dawn": 5, "morning": 9, "noon": 12, "afternoon": 15, "evening": 18, "night": 20}
_MORNING_THINGS = r"起床|叫醒|早[饭餐]|晨|上班|\b(?:wake|get up|breakfast)\b"
_EVENING_THINGS = r"睡觉|晚[饭餐]|下班|夜宵|\b(?:bed|sleep|dinner|supper)\b"


class AmbiguousTime(Exception):
    def __init__(self, doubt: Ambiguity) -> None:
        super().__init__(doubt)
        self.doubt = doubt


@dataclass(frozen=True)
class ReminderPlan:
    schedule: Schedule
    due: float
    assumed: bool = False
    """The hour, or its half of the day, was not said."""


def plan(when: TimeSpec, now: datetime, subject: str = "") -> list[ReminderPlan]:
    """One plan, or one for each of several single times. Raises Unclear. `now` is on the person's clock."""
    if when.impossible or when.is_too_far(now.date()):
        raise AmbiguousTime("impossible")
    if len(when.times) == 1 and when.part in ("dawn", "morning") and 12 < when.times[0].hour < 24:
        raise AmbiguousTime("impossible")
    if when.unread:
        raise AmbiguousTime("unread")
    if not when.is_said:
        raise AmbiguousTime("no time")
    zone = ZoneInfo(when.zone or str(now.tzinfo))
    now = now.astimezone(zone)
    if when.delay and not (when.delay.seconds or when.times or when.part or when.unit or when.weekdays):
        return [_once(_later(now, when.delay), now)]
    if when.delay and not when.delay.seconds:
        day = _later(now, when.delay).date()
        in_week = when.weekdays and day + timedelta(when.weekdays[0] - day.weekday())
        when = replace(when, delay=None, dates=(in_week or day,))
    hinted = _with_hint(when, fold(subject))
    assumed = not when.has_time or any(len(_readings(time)) > 1 for time in when.times)
    if when.unit or when.until or (when.lasting and when.lasting.days > 1 and not when.has_day):
        plans = [_repeating(hinted, now, zone)]
    elif when.delay:
        plans = [_once(_later(now, when.delay), now)]
    else:
        plans = _single_times(hinted, now, zone)
    return [replace(each, assumed=assumed) for each in plans]


def replan(old: Schedule, due: float, when: TimeSpec, now: datetime) -> ReminderPlan:
    """A change keeps whatever it does not mention: "to 4" keeps the day, and "to Friday" keeps the time."""
    if when.impossible or when.is_too_far(now.date()):
        raise AmbiguousTime("impossible")
    was = old.local(due)
    if when.times:
        minute = was.hour * 60 + was.minute
        nearest = (min(_readings(_in_part(time, when.part)), key=lambda m: abs(m - minute)) for time in when.times)
        when = replace(when, times=tuple(map(_exactly, nearest)), part="")
    elif not (when.part or when.delay or when.has_time):
        when = replace(when, times=tuple(map(_exactly, old.minutes or (was.hour * 60 + was.minute,))))
    if old.unit in ("day", "week", "month", "year") and not (when.has_day or when.delay):
        schedule = replace(old, minutes=tuple(sorted(_readings(time)[0] for time in _times(when))))
        return _first(schedule, now)
    if old.unit and not when.unit:
        if not ((old.unit == "week" and when.weekdays) or (old.unit == "month" and when.monthdays)):
            raise AmbiguousTime("which day")
        when = replace(when, unit=old.unit, every=old.every)
    if not (when.has_day or when.delay):
        when = replace(when, dates=(was.date(),))
    first, *others = plan(replace(when, zone=when.zone or old.zone), now)
    if others:
        raise AmbiguousTime("which day")
    return first


def _exactly(minute: int) -> TimeOfDay:
    return TimeOfDay(*divmod(minute, 60), exact=True)


def _later(now: datetime, span: Span) -> datetime:
    day = add_months(now.date(), span.months) + timedelta(span.days)
    base = datetime.combine(day, now.timetz())
    return datetime.fromtimestamp(base.timestamp() + span.seconds, now.tzinfo)


def _once(at: datetime, now: datetime) -> ReminderPlan:
    return _first(Schedule(str(now.tzinfo), at.timestamp()), now)


def _first(schedule: Schedule, now: datetime) -> ReminderPlan:
    due = schedule.after(now.timestamp())
    if due is None:
        raise AmbiguousTime("passed")
    return ReminderPlan(schedule, due)


def _in_part(time: TimeOfDay, part: Part) -> TimeOfDay:
    return replace(time, part=time.part or part)


def _with_hint(when: TimeSpec, subject: str) -> TimeSpec:
    hint: Part = ""
    if pattern(_MORNING_THINGS).search(subject) and when.has_day:
        hint = "morning"
    elif pattern(_EVENING_THINGS).search(subject):
        hint = "night"
    # A lone part of the day covers every time; with several, each time already has its own.
    part = when.part if not any(time.part for time in when.times) else ""
    return replace(
        when, times=tuple(_in_part(time, part or (hint if 4 < time.hour < 12 else "")) for time in when.times)
    )


def _times(when: TimeSpec) -> tuple[TimeOfDay, ...]:
    return when.times or (TimeOfDay(_USUAL_HOUR[when.part], exact=True),)


def _readings(time: TimeOfDay) -> list[int]:
    """Minutes from the named day's midnight, the likeliest first."""
    hour = time.hour
    if time.part in ("night", "evening") and (hour < 5 or (hour == 12 and not time.exact)):
        hours = [hour % 12 + 24]
    elif time.exact or time.part == "morning":
        hours = [hour]
    elif time.part == "dawn":
        hours = [hour % 12]
    elif time.part:
        hours = [hour if hour == 12 or (time.part == "noon" and hour > 9) else hour + 12]
    else:
        hours = [hour + 12, hour] if hour < 7 else [hour, hour + 12]
    return [each * 60 + time.minute for each in hours]


def _single_times(when: TimeSpec, now: datetime, zone: ZoneInfo) -> list[ReminderPlan]:
    plans = []
    for days in _day_choices(when, now.date(), zone):
        for time in _times(when):
            readings = _readings(time)
            # Only today can the less likely half of the day be meant, and not the small hours unless they are near.
            choices = [
                due
                for day in days
                for minute in (
                    readings if day == now.date() and not (when.weekdays or when.monthdays) else readings[:1]
                )
                if (due := moment(day, minute, zone)) > now.timestamp()
            ]
            if not choices:
                raise AmbiguousTime("passed" if when.times else "no time")
            plans.append(ReminderPlan(Schedule(zone.key, min(choices)), min(choices)))
    return sorted(set(plans), key=lambda each: each.due)


def _day_choices(when: TimeSpec, today: date, zone: ZoneInfo) -> list[list[date]]:
    """For each day that was named, the dates that it could be."""
    if when.dates:
        if when.weekdays and when.dates[0].weekday() not in when.weekdays:
            raise AmbiguousTime("which day")
        others = [[day.replace(day=n)] for day in when.dates[:1] for n in when.monthdays if 0 < n <= 28]
        if len(others) < len(when.monthdays):
            raise AmbiguousTime("which day")
        return [[day] for day in when.dates] + others
    if not when.has_day:
        return [[today + timedelta(n) for n in (-1, 0, 1)]]
    rule = Schedule(zone.key, 0, nth=when.nth, day_kind=when.day_kind)
    rules = [replace(rule, weekdays=(n,)) for n in when.weekdays] + [
        replace(rule, monthdays=(n,)) for n in when.monthdays
    ]
    if (not rules and not when.day_kind) or (when.weekdays and when.monthdays):
        raise AmbiguousTime("which day")
    first, last = when.within or (today, today + timedelta(62))
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    return [
        [day for day in days if each.falls_on(day) and day.day >= max(each.monthdays, default=0)]
        for each in rules or [rule]
    ]


def _repeating(when: TimeSpec, now: datetime, zone: ZoneInfo) -> ReminderPlan:
    first = when.dates[0] if when.dates else when.within[0] if when.within else now.date()
    if when.unit == "cron":
        return _cron(when.cron, now, zone)
    schedule = _interval(when, now, zone, first) if when.unit == "second" else _on_days(when, zone, first)
    due = _first(replace(schedule, every=1), now).due if schedule.minutes else schedule.start
    if schedule.minutes and schedule.every > 1 and schedule.unit != "year":
        # "Every other Friday" counts from the first Friday that is still to come.
        first = schedule.local(due - schedule.minutes[0] // MINUTES_A_DAY * 86400).date()
        schedule = replace(schedule, start=moment(first, 0, zone))
    if when.until:
        schedule = replace(schedule, until=moment(when.until, MINUTES_A_DAY, zone) - 1)
    elif when.lasting and (when.lasting.days or when.lasting.months):
        schedule = replace(schedule, until=_later(schedule.local(due), when.lasting).timestamp() - 1)
    elif when.lasting and schedule.unit == "second":
        schedule = replace(schedule, until=now.timestamp() + when.lasting.seconds)
    return _first(schedule, now)


def _cron(expression: str, now: datetime, zone: ZoneInfo) -> ReminderPlan:
    from cronsim import CronSimError

    try:
        return _first(Schedule(zone.key, now.timestamp(), "cron", cron=expression), now)
    except CronSimError:
        raise AmbiguousTime("impossible") from None


def _on_days(when: TimeSpec, zone: ZoneInfo, first: date) -> Schedule:
    unit = when.unit or "day"
    open_day = not (when.weekdays or when.monthdays or when.day_kind)
    if unit == "year" and not (open_day and len(when.dates) == 1):
        raise AmbiguousTime("which day")
    if open_day and unit != "day" and not when.dates:
        raise AmbiguousTime("which day")
    return Schedule(
        zone.key,
        moment(first, 0, zone),
        "week" if unit == "day" and when.weekdays else unit,
        when.every or 1,
        tuple(sorted({_readings(time)[0] for time in _times(when)})),
        tuple(sorted(set(when.weekdays))) or ((first.weekday(),) if open_day and unit == "week" else ()),
        when.monthdays or ((first.day,) if open_day and unit in ("month", "year") else ()),
        when.nth,
        when.day_kind,
    )


def _interval(when: TimeSpec, now: datetime, zone: ZoneInfo, first: date) -> Schedule:
    if when.every < SHORTEST_INTERVAL:
        raise AmbiguousTime("too often")
    if when.times and when.closes:
        opens = _readings(when.times[0])[0]
        closes = min((minute for minute in _readings(when.closes) if minute > opens), default=None)
        if closes is None or when.every % 60:
            raise AmbiguousTime("impossible")
        days = _on_days(replace(when, unit="day", every=1), zone, first)
        until = moment(first, closes, zone) if when.dates else None
        return replace(days, minutes=tuple(range(opens, closes + 1, when.every // 60)), until=until)
    if (
        when.weekdays
        or when.monthdays
        or when.day_kind
        or (when.part and not when.times)
        or (when.dates and not when.times)
    ):
        raise AmbiguousTime("no time")
    if when.times:
        start = _single_times(replace(when, unit=""), now, zone)[0].due
    else:
        start = now.timestamp() + (when.delay.length if when.delay else when.every)
    return Schedule(zone.key, start, "second", when.every)
