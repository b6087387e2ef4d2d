"""What a person said about a time, before it is tied to the calendar."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.grammar.dates import Period, add_months, month_end, period_of

Part = Literal["", "dawn", "morning", "noon", "afternoon", "evening", "night"]
Unit = Literal["", "second", "day", "week", "month", "year", "cron"]
DayKind = Literal["", "work", "rest"]

MINUTES_A_DAY = 1440
FURTHEST_YEARS = 100
_UNIT_SECONDS = {"day": 86400, "week": 7 * 86400, "month": 31 * 86400, "year": 366 * 86400}
_LISTS = ("dates", "weekdays", "monthdays", "times")
_ALWAYS_ADD = ("warnings", "except_weekdays", "except_days")


@frozen
class TimeOfDay:
    hour: int
    minute: int = 0
    exact: bool = False
    """It is on the 24-hour clock, or had am or pm."""
    part: Part = ""

    @classmethod
    def at(cls, minute: int) -> "TimeOfDay":
        return cls(*divmod(minute, 60), exact=True)

    @property
    def readings(self) -> list[int]:
        """Minutes from the named day's midnight, the likeliest first."""
        hour = self.hour
        if self.part in ("night", "evening") and (hour < 5 or (hour == 12 and not self.exact)):
            hours = [hour % 12 + 24]
        elif self.exact or self.part == "morning":
            hours = [hour]
        elif self.part == "dawn":
            hours = [hour % 12]
        elif self.part:
            hours = [hour if hour == 12 or (self.part == "noon" and hour > 9) else hour + 12]
        else:
            hours = [hour + 12, hour] if hour < 7 else [hour, hour + 12]
        return [each * 60 + self.minute for each in hours]


@frozen
class Duration:
    """Months and days follow the wall clock through a clock change, and seconds do not."""

    months: int = 0
    days: int = 0
    seconds: int = 0
    unit: str = ""
    """The first that was named: "2 weeks" repeats on a weekday, and "14 days" does not."""

    @property
    def length(self) -> int:
        return (self.months * 30 + self.days) * 86400 + self.seconds


@frozen
class When:
    """Whatever was not said is empty. A date with no year is the coming one."""

    dates: tuple[date, ...] = ()
    weekdays: tuple[int, ...] = ()
    monthdays: tuple[int, ...] = ()
    """-1 is the last."""
    within: Period | None = None
    """The week, month or range of days that was named."""
    earlier: Period | None = None
    """The same words, read as the past, where that differs."""
    festival: str = ""
    """The key of a day that moves from year to year."""
    offset: int = 0
    """Days from the day that was named: -1 for "the day before"."""
    nth: int = 0
    """Of the weekdays or workdays in a month; -1 is the last."""
    day_kind: DayKind = ""
    times: tuple[TimeOfDay, ...] = ()
    part: Part = ""
    closes: TimeOfDay | None = None
    zone: str = ""
    delay: Duration | None = None
    duration: Duration | None = None
    """A length of time, with nothing to say what it measures."""
    warnings: tuple[int, ...] = ()
    """Seconds before."""
    unit: Unit = ""
    every: int = 0
    cron: str = ""
    times_a_day: int = 0
    starts: date | None = None
    until: date | None = None
    lasting: Duration | None = None
    count: int = 0
    except_weekdays: tuple[int, ...] = ()
    except_days: tuple[Period, ...] = ()
    impossible: bool = False
    """Such as 30 February, or 25 o'clock."""
    unread: bool = False
    """It is a time, but a rough one, a choice of two, or in words that we cannot read."""
    doubtful: bool = False
    """This is the likeliest of several readings."""

    @property
    def names_day(self) -> bool:
        return bool(self.dates or self.weekdays or self.monthdays or self.within or self.day_kind or self.festival)

    @property
    def has_day(self) -> bool:
        return self.names_day or bool(self.unit or self.starts)

    @property
    def has_time(self) -> bool:
        return bool(self.times or self.unit in ("second", "cron") or (self.delay and self.delay.seconds))

    @property
    def is_said(self) -> bool:
        return bool(self.has_day or self.has_time or self.part or self.delay or self.impossible)

    @property
    def limits_series(self) -> bool:
        return bool(self.until or self.lasting or self.count or self.except_weekdays or self.except_days)

    @property
    def day(self) -> "When":
        """Without the time of day."""
        return replace(self, times=(), part="", closes=None, warnings=())

    def is_too_far(self, today: date) -> bool:
        """Near the ends of the calendar, its arithmetic overflows."""
        lengths = [span.length for span in (self.delay, self.lasting) if span]
        lengths += [*self.warnings, self.every * _UNIT_SECONDS.get(self.unit, 1), abs(self.offset) * 86400]
        periods = filter(None, (self.within, *self.except_days))
        days = (*self.dates, self.starts, self.until, *(day for each in periods for day in (each.first, each.last)))
        lengths += [abs((day - today).days) * 86400 for day in days if day]
        return max(lengths) > FURTHEST_YEARS * _UNIT_SECONDS["year"]

    def past(self, today: date) -> Period | None:
        """The one stretch of days that it names, read as the past. None if it names none, or several."""
        several = max(len(self.weekdays), len(self.monthdays), len(self.dates)) > 1
        if self.impossible or self.unread or self.unit or self.delay or self.offset or self.nth or self.day_kind:
            return None
        if self.is_too_far(today) or (self.limits_series and not (self.until and self.starts)):
            return None
        whole = self.earlier or (Period(min(self.dates), max(self.dates)) if self.dates else self.within)
        if several:
            return whole if self.dates and whole and (whole.last - whole.first).days + 1 == len(self.dates) else None
        if self.starts:
            return Period(whole.first if whole else self.starts, self.until or today)
        if not (self.weekdays or self.monthdays):
            return whole or (period_of(today, "day") if (self.times or self.part) and not self.until else None)
        search = whole or Period(add_months(today, -2), today)
        days = (search.last - timedelta(n) for n in range(min((search.last - search.first).days + 1, 366)))
        return next((Period(day, day) for day in days if self.falls_on(day)), None)

    def falls_on(self, day: date) -> bool:
        """As far as its weekdays and days of the month go."""
        monthdays = [month_end(day).day if n < 0 else n for n in self.monthdays]
        return (not self.weekdays or day.weekday() in self.weekdays) and (not monthdays or day.day in monthdays)

    def plus(self, other: "When", *, listed: bool = False) -> "When | None":
        """Both together, or None if they say the same kind of thing. `listed` means that "and" came between."""
        if (self.delay and other.dates) or (other.delay and (self.dates or (self.times and other.delay.seconds))):
            return None
        if self.delay and self.delay.seconds and other.times:
            return None
        if (self.duration and not other.duration) or (other.duration and self != When()):
            return None
        if listed and (other.times or other.part):
            # In 下午2点和4点 the afternoon holds for both, and in 早上8点和晚上9点 each has its own.
            first = replace(self.settled, part="") if other.part else self.settled
            return first._merged(other, listed=True)
        return self._merged(other, listed=listed)

    def amended(self, new: "When") -> "When":
        """With another day or time of day in place of its own. After "3pm", a bare "4" stays in the afternoon."""
        old = self
        if new.has_day:
            old = replace(
                old,
                dates=(),
                weekdays=(),
                monthdays=(),
                festival="",
                offset=0,
                within=None if new.dates else old.within,
                delay=None,
            )
        if new.times and old.times and not new.part:
            was = old.times[0].readings[0]
            new = replace(
                new, times=tuple(TimeOfDay.at(min(t.readings, key=lambda n: abs(n - was))) for t in new.times)
            )
        if new.times or new.part:
            old = replace(
                old,
                times=(),
                part="" if new.part or old.times else old.part,
                delay=None if old.delay and old.delay.seconds else old.delay,
            )
        if new.delay:
            old = replace(old.day if new.delay.seconds else old, dates=(), weekdays=(), monthdays=())
        return replace(old, **{name: value for name, value in vars(new).items() if value}).settled

    @property
    def settled(self) -> "When":
        """With the part of the day given to each time that has none."""
        return replace(self, times=tuple(replace(time, part=time.part or self.part) for time in self.times))

    def _merged(self, other: "When", *, listed: bool) -> "When | None":
        merged = dict(vars(self))
        for name, value in vars(other).items():
            if not value or value == merged[name]:
                continue
            if not merged[name]:
                merged[name] = value
            elif name in _ALWAYS_ADD or (listed and name in _LISTS):
                merged[name] += value
            elif name == "unit" and (merged[name] == "day" or value == "second"):
                merged[name] = value
            elif (name, value) not in (("unit", "day"), ("part", "dawn")) and not (listed and name == "earlier"):
                return None
        return When(**merged)
