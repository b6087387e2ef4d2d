"""Ties what was said to the calendar. What it has to assume it reports, and what it cannot it asks."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from yizhan.core.frozen import frozen
from yizhan.core.wording import fold, pattern
from yizhan.grammar.dates import add_months
from yizhan.grammar.when import MINUTES_A_DAY, Duration, Part, TimeOfDay, When
from yizhan.plugins.reminders.schedule import Schedule, moment

Ambiguity = Literal["no time", "which day", "passed", "impossible", "unread", "too often"]
Assumed = Literal["", "hour", "half"]

SHORTEST_INTERVAL = 60
LONGEST_NAP = 5 * 60
MOST_COUNTED = 400
_USUAL_HOUR: dict[Part, int] = {"": 9, "dawn": 5, "morning": 9, "noon": 12, "afternoon": 15, "evening": 18, "night": 20}
_MORNING_THINGS = r"起床|叫醒|早[饭餐]|晨|上班|\b(?:wake|get up|breakfast)\b"
_EVENING_THINGS = r"睡觉|晚[饭餐]|下班|夜宵|\b(?:bed|sleep|dinner|supper)\b"


class AmbiguousTime(Exception):
    def __init__(self, doubt: Ambiguity) -> None:
        super().__init__(doubt)
        self.doubt = doubt


@frozen
class ReminderPlan:
    schedule: Schedule
    due: float
    assumed: Assumed = ""
    """What was not said: the hour, or only its half of the day."""


def plan(when: When, now: datetime, subject: str = "") -> list[ReminderPlan]:
    """One plan, or one for each of several single times. Raises AmbiguousTime. `now` is on the person's clock."""
    if when.impossible or when.is_too_far(now.date()):
        raise AmbiguousTime("impossible")
    if any(time.part in ("dawn", "morning") and 12 < time.hour < 24 for time in when.times):
        raise AmbiguousTime("impossible")
    if not when.is_said or (when.times_a_day and when.times_a_day != len(when.times)):
        raise AmbiguousTime("no time")
    if when.unread or (when.limits_series and not (when.unit or when.until or when.lasting or when.within)):
        raise AmbiguousTime("unread")
    if when.offset and (when.unit or not when.names_day):
        raise AmbiguousTime("which day")
    zone = ZoneInfo(when.zone or str(now.tzinfo))
    now = now.astimezone(zone)
    if when.delay and not (when.delay.seconds or when.times or when.part or when.unit or when.weekdays):
        return [_once(_later(now, when.delay), now)]
    if when.delay and not when.delay.seconds:
        day = _later(now, when.delay).date()
        in_week = when.weekdays and day + timedelta(when.weekdays[0] - day.weekday())
        when = replace(when, delay=None, dates=(in_week or day,))
    hinted = _with_hint(when, fold(subject), now)
    either_half = any(len(time.readings) > 1 and time.hour != 12 for time in hinted.times)
    assumed: Assumed = "hour" if not when.has_time else "half" if either_half else ""
    if when.unit == "day" and len(when.dates) > 1 and not when.limits_series:
        plans = _single_times(replace(hinted, unit=""), now, zone)
    elif when.unit or when.limits_series or (when.starts and not when.day_kind):
        plans = [_repeating(hinted, now, zone)]
    elif when.delay:
        plans = [_once(_later(now, when.delay), now)]
    else:
        plans = _single_times(hinted, now, zone)
    return [replace(each, assumed=assumed) for each in plans]


def replan(old: Schedule, due: float, when: When, now: datetime) -> ReminderPlan:
    """A change keeps whatever it does not mention: "to 4" keeps the day, and "to Friday" keeps the time."""
    if when.impossible or when.is_too_far(now.date()):
        raise AmbiguousTime("impossible")
    if when.unread:
        raise AmbiguousTime("unread")
    was = old.local(due)
    if when.limits_series and not when.is_said:
        if not old.unit:
            raise AmbiguousTime("which day")
        return _first(limited(old, when, due, now), now)
    old = replace(old, zone=when.zone or old.zone)
    when = _with_times(when, old, was)
    if old.unit in ("day", "week", "month", "year") and not (when.has_day or when.delay):
        schedule = replace(old, minutes=tuple(sorted(time.readings[0] for time in _times(when))))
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
    if first.schedule.unit and not when.limits_series:
        return _first(replace(first.schedule, until=old.until, skipped=old.skipped), now)
    return first


def _with_times(when: When, old: Schedule, was: datetime) -> When:
    """A new hour is in the half of the day nearest to the old one, and with none the old times stay."""
    minute = was.hour * 60 + was.minute
    if when.times:
        nearest = (min(_in_part(time, when.part).readings, key=lambda m: abs(m - minute)) for time in when.times)
        return replace(when, times=tuple(map(TimeOfDay.at, nearest)), part="")
    if when.part or when.delay or when.has_time:
        return when
    return replace(when, times=tuple(map(TimeOfDay.at, old.minutes or (minute,))))


def _later(now: datetime, span: Duration) -> datetime:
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


def _with_hint(when: When, subject: str, now: datetime) -> When:
    hint: Part = ""
    soon = any(0 < n - now.hour * 60 - now.minute <= LONGEST_NAP for time in when.times for n in time.readings)
    if pattern(_MORNING_THINGS).search(subject) and (when.has_day or not soon):
        hint = "morning"
    elif pattern(_EVENING_THINGS).search(subject):
        hint = "night"
    # A lone part of the day covers every time; with several, each time already has its own.
    part = when.part if not any(time.part for time in when.times) else ""
    return replace(
        when, times=tuple(_in_part(time, part or (hint if 4 < time.hour < 12 else "")) for time in when.times)
    )


def _times(when: When) -> tuple[TimeOfDay, ...]:
    return when.times or (TimeOfDay(_USUAL_HOUR[when.part], exact=True),)


def _single_times(when: When, now: datetime, zone: ZoneInfo) -> list[ReminderPlan]:
    plans = []
    for named in _day_choices(when, now.date(), zone):
        days = [day + timedelta(when.offset) for day in named]
        for time in _times(when):
            readings = time.readings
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


def _day_choices(when: When, today: date, zone: ZoneInfo) -> list[list[date]]:
    """For each day that was named, the dates that it could be."""
    if when.dates:
        if when.weekdays and when.dates[0].weekday() not in when.weekdays:
            raise AmbiguousTime("which day")
        others = [[day.replace(day=n)] for day in when.dates[:1] for n in when.monthdays if 0 < n <= 28]
        if len(others) < len(when.monthdays):
            raise AmbiguousTime("which day")
        if when.within and when.dates[0] not in when.within:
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
    first = when.within.first if when.within else when.starts or today
    last = when.within.last if when.within else first + timedelta(62)
    days = [first + timedelta(n) for n in range(min((last - first).days + 1, 366))]
    return [
        [day for day in days if each.falls_on(day) and day.day >= max(each.monthdays, default=0)]
        for each in rules or [rule]
    ]


def _repeating(when: When, now: datetime, zone: ZoneInfo) -> ReminderPlan:
    first = when.starts or (when.dates[0] if when.dates else when.within.first if when.within else now.date())
    if not when.unit and when.weekdays and when.lasting:
        raise AmbiguousTime("which day")
    if when.unit == "cron":
        planned = _cron(when.cron, now, zone)
        return _first(limited(planned.schedule, when, planned.due, now), now)
    schedule = _interval(when, now, zone, first) if when.unit == "second" else _on_days(when, zone, first)
    due = _first(replace(schedule, every=1), now).due if schedule.minutes else schedule.start
    if schedule.minutes and schedule.every > 1 and schedule.unit != "year":
        # "Every other Friday" counts from the first Friday that is still to come.
        first = schedule.local(due - schedule.minutes[0] // MINUTES_A_DAY * 86400).date()
        schedule = replace(schedule, start=moment(first, 0, zone))
    return _first(limited(schedule, when, due, now), now)


def limited(schedule: Schedule, when: When, due: float, now: datetime) -> Schedule:
    """With the exceptions and the end that were said. `due` is its first time."""
    zone = ZoneInfo(schedule.zone)
    if when.except_weekdays:
        left = tuple(day for day in schedule.weekdays or range(7) if day not in when.except_weekdays)
        if not left or schedule.unit in ("second", "cron") or schedule.nth:
            raise AmbiguousTime("which day")
        weekly = schedule.unit == "day" and schedule.every == 1
        schedule = replace(schedule, weekdays=left, unit="week" if weekly else schedule.unit)
    for days in when.except_days:
        schedule = schedule.skipping(*schedule.span_of(days))
    if when.except_weekdays or when.except_days:
        due = _first(schedule, now).due
    if last := when.until or (when.within and when.within.last):
        return replace(schedule, until=moment(last, MINUTES_A_DAY, zone) - 1)
    if when.lasting and (when.lasting.days or when.lasting.months):
        end = _later(schedule.local(due), when.lasting)
        # Begun with a day's first ring, it ends with a whole day, and that is the day to show.
        whole_days = (
            schedule.minutes
            and schedule.minutes[-1] < MINUTES_A_DAY
            and schedule.minutes[0] == end.hour * 60 + end.minute
        )
        return replace(schedule, until=(moment(end.date(), 0, zone) if whole_days else end.timestamp()) - 1)
    if when.lasting and schedule.unit == "second":
        return replace(schedule, until=now.timestamp() + when.lasting.seconds)
    if when.lasting or when.count > MOST_COUNTED:
        raise AmbiguousTime("unread")
    for _ in range(when.count - 1):
        due = schedule.after(due) or due
    return replace(schedule, until=due) if when.count else schedule


def _cron(expression: str, now: datetime, zone: ZoneInfo) -> ReminderPlan:
    from cronsim import CronSimError

    try:
        return _first(Schedule(zone.key, now.timestamp(), "cron", cron=expression), now)
    except CronSimError:
        raise AmbiguousTime("impossible") from None


def _on_days(when: When, zone: ZoneInfo, first: date) -> Schedule:
    unit = when.unit or "day"
    if when.festival and when.unit in ("year", "month"):
        minutes = tuple(sorted({time.readings[0] for time in _times(when)}))
        return Schedule(zone.key, moment(first, 0, zone), when.unit, minutes=minutes, festival=when.festival)
    open_day = not (when.weekdays or when.monthdays or when.day_kind)
    if unit == "year" and not (open_day and len(when.dates) == 1):
        raise AmbiguousTime("which day")
    if open_day and unit != "day" and not (when.dates or when.starts):
        raise AmbiguousTime("which day")
    return Schedule(
        zone.key,
        moment(first, 0, zone),
        "week" if unit == "day" and when.weekdays else unit,
        when.every or 1,
        tuple(sorted({time.readings[0] for time in _times(when)})),
        tuple(sorted(set(when.weekdays))) or ((first.weekday(),) if open_day and unit == "week" else ()),
        when.monthdays or ((first.day,) if open_day and unit in ("month", "year") else ()),
        when.nth,
        when.day_kind,
    )


def _interval(when: When, now: datetime, zone: ZoneInfo, first: date) -> Schedule:
    if when.every < SHORTEST_INTERVAL:
        raise AmbiguousTime("too often")
    if when.closes and not when.times:
        ends = _single_times(When(times=(when.closes,)), now, zone)[0].due
        return Schedule(zone.key, now.timestamp() + when.every, "second", when.every, until=ends)
    if when.times and when.closes:
        opens = when.times[0].readings[0]
        closes = min((minute for minute in when.closes.readings if minute > opens), default=None)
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
        or ((when.dates or when.starts) and not when.times)
    ):
        raise AmbiguousTime("no time")
    if when.times:
        start = _single_times(
            replace(when, unit="", starts=None, dates=when.dates or tuple(filter(None, [when.starts]))), now, zone
        )[0].due
    else:
        start = now.timestamp() + (when.delay.length if when.delay else when.every)
    return Schedule(zone.key, start, "second", when.every)
