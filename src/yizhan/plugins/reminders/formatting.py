"""Reminders and their schedules in words, so that a person can see what was understood."""

from yizhan.core.dates import WEEKDAYS, date_and_time
from yizhan.core.language import Language
from yizhan.grammar.times import WORKING_WEEK
from yizhan.plugin import Phrase, escape
from yizhan.plugins.reminders import workdays
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

NO_CALENDAR = Phrase(
    "I have no official holiday calendar for {year}, so its make-up days are unknown and workdays are an estimate."
)
_UNTITLED = Phrase("time is up")
_UNITS = {
    "second": Phrase("second"),
    "minute": Phrase("minute"),
    "hour": Phrase("hour"),
    "day": Phrase("day"),
    "week": Phrase("week"),
    "month": Phrase("month"),
    "year": Phrase("year"),
}
_COUNTED = {
    "second": Phrase("{n} {n:second|seconds}"),
    "minute": Phrase("{n} {n:minute|minutes}"),
    "hour": Phrase("{n} {n:hour|hours}"),
    "day": Phrase("{n} {n:day|days}"),
    "week": Phrase("{n} {n:week|weeks}"),
    "month": Phrase("{n} {n:month|months}"),
    "year": Phrase("{n} {n:year|years}"),
}
_EVERY = Phrase("every {step}")
_DAY_KINDS = {
    ("work", True): Phrase("Chinese workdays, with make-up days"),
    ("rest", True): Phrase("Chinese days off"),
    ("work", False): Phrase("Monday to Friday"),
    ("rest", False): Phrase("weekends"),
}
_LAST_DAY, _MONTHDAY = Phrase("last day"), Phrase("day {n}")
_NTH = Phrase("number {n} of")
_ORDINALS = {
    -1: Phrase("on the last"),
    1: Phrase("on the first"),
    2: Phrase("on the second"),
    3: Phrase("on the third"),
    4: Phrase("on the fourth"),
    5: Phrase("on the fifth"),
}
_UNTIL, _BEFORE = Phrase("until {day}"), Phrase("warning {lengths} before")
_SKIPS = Phrase("not on {rings}")
_LUNAR = Phrase("lunar {month}-{day}")
_LUNAR_DAY = Phrase("lunar day {day}")
_TASK = Phrase("task")


def subject(reminder: Reminder) -> str:
    return escape(reminder.text) or _UNTITLED.say(reminder.language)


def moment(schedule: Schedule, at: float, language: Language) -> str:
    return date_and_time(schedule.local(at)).say(language)


def length(seconds: int, language: Language) -> str:
    parts = []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, seconds = divmod(seconds, size)
        parts += [_counted(count, unit, language)] if count else []
    return ("" if language == "zh" else " ").join(parts)


def line(reminder: Reminder, language: Language, own_zone: str) -> str:
    """The next time, the subject, and whatever else there is to know."""
    schedule, note = Schedule.from_json(reminder.schedule), notes(reminder, language, own_zone)
    when = moment(schedule, reminder.due or schedule.start, language)
    return f"{when} · {subject(reminder)}" + (f" ({note})" if note else "")


def notes(reminder: Reminder, language: Language, own_zone: str) -> str:
    """How it repeats, and whatever else there is to know."""
    schedule = Schedule.from_json(reminder.schedule)
    warnings = ", ".join(length(lead, language) for lead in reminder.warnings)
    parts = [
        _TASK.say(language) if reminder.is_task else "",
        _repeat(schedule, language),
        _UNTIL.say(language, day=schedule.local(schedule.until).date()) if schedule.until else "",
        _SKIPS.say(language, rings=_skipped(schedule)) if schedule.skipped else "",
        _BEFORE.say(language, lengths=warnings) if warnings else "",
        escape(schedule.zone) if schedule.zone != own_zone else "",
    ]
    return "; ".join(filter(None, parts))


def _skipped(schedule: Schedule) -> str:
    stretches = [(schedule.local(first), schedule.local(last)) for first, last in schedule.skipped]
    return ", ".join(
        f"{first:%m-%d %H:%M}"
        if first == last
        else f"{first:%m-%d}"
        if (last - first).days < 1
        else f"{first:%m-%d} – {last:%m-%d}"
        for first, last in stretches
    )


def _festival(key: str, language: Language) -> str:
    """Only a lunar date needs saying: the next date shows the others."""
    kind, _, date = key.partition(" ")
    month, _, day = date.partition("-")
    return "" if kind != "lunar" else (_LUNAR_DAY if month == "0" else _LUNAR).say(language, month=month, day=day)


def _counted(count: int, unit: str, language: Language) -> str:
    return _COUNTED[unit].say(language, n=count)


def _repeat(schedule: Schedule, language: Language) -> str:
    if schedule.unit in ("", "cron"):
        return schedule.cron and f"cron {escape(schedule.cron)}"
    if schedule.unit == "second":
        return _EVERY.say(language, step=length(schedule.every, language))
    step = (
        _counted(schedule.every, schedule.unit, language) if schedule.every > 1 else _UNITS[schedule.unit].say(language)
    )
    times = [f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in schedule.minutes]
    working_week = tuple(schedule.weekdays) == WORKING_WEEK
    implied = (schedule.day_kind and schedule.unit == "day") or (
        working_week and (schedule.unit, schedule.every) == ("week", 1)
    )
    weekdays = [_DAY_KINDS["work", False]] if working_week else [WEEKDAYS[day] for day in schedule.weekdays]
    parts = [
        "" if implied else _EVERY.say(language, step=step),
        _festival(schedule.festival, language),
        _ORDINALS.get(schedule.nth, _NTH).say(language, n=schedule.nth) if schedule.nth else "",
        _DAY_KINDS[schedule.day_kind, schedule.zone in workdays.ZONES].say(language) if schedule.day_kind else "",
        ", ".join(day.say(language) for day in weekdays),
        ", ".join(
            (_LAST_DAY if n < 0 else _MONTHDAY).say(language, n=n)
            for n in schedule.monthdays
            if schedule.unit != "year"
        ),
        ", ".join(times if len(times) <= 6 else [*times[:2], "…", times[-1]]),
    ]
    return " ".join(filter(None, parts))
