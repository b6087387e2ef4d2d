"""What a person said about a time, before it is tied to the calendar."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

Part = Literal["", "dawn", "morning", "noon", "afternoon", "evening", "night"]
Unit = Literal["", "second", "day", "week", "month", "year", "cron"]
DayKind = Literal["", "work", "rest"]

MINUTES_A_DAY = 1440
FURTHEST_YEARS = 100
_UNIT_SECONDS = {"day": 86400, "week": 7 * 86400, "month": 31 * 86400, "year": 366 * 86400}


@dataclass(frozen=True)
class TimeOfDay:
    hour: int
    minute: int = 0
    exact: bool = False
    """It is on the 24-hour clock, or had am or pm."""
    part: Part = ""


@dataclass(frozen=True)
class Span:
    """Months and days follow the wall clock through a clock change, and seconds do not."""

    months: int = 0
    days: int = 0
    seconds: int = 0

    @property
    def length(self) -> int:
        return (self.months * 30 + self.days) * 86400 + self.seconds


@dataclass(frozen=True)
class TimeSpec:
    """Whatever was not said is empty."""

    dates: tuple[date, ...] = ()
    weekdays: tuple[int, ...] = ()
    monthdays: tuple[int, ...] = ()
    """-1 is the last."""
    within: tuple[date, date] | None = None
    """The week or month that was named."""
    nth: int = 0
    """Of the weekdays or workdays in a month; -1 is the last."""
    day_kind: DayKind = ""
    times: tuple[TimeOfDay, ...] = ()
    part: Part = ""
    delay: Span | None = None
    unit: Unit = ""
    every: int = 0
    cron: str = ""
    closes: TimeOfDay | None = None
    until: date | None = None
    lasting: Span | None = None
    warnings: tuple[int, ...] = ()
    """Seconds before."""
    zone: str = ""
    impossible: bool = False
    """Such as 30 February, or 25 o'clock."""
    unread: bool = False
    """A time was said in words that we cannot read."""

    @property
    def has_day(self) -> bool:
        return bool(self.dates or self.weekdays or self.monthdays or self.within or self.day_kind or self.unit)

    @property
    def has_time(self) -> bool:
        return bool(self.times or self.unit in ("second", "cron") or (self.delay and self.delay.seconds))

    @property
    def is_said(self) -> bool:
        return bool(self.has_day or self.has_time or self.part or self.delay or self.impossible)

    def is_too_far(self, today: date) -> bool:
        """Near the ends of the calendar, its arithmetic overflows."""
        lengths = [span.length for span in (self.delay, self.lasting) if span]
        lengths += [*self.warnings, self.every * _UNIT_SECONDS.get(self.unit, 1)]
        lengths += [abs((day - today).days) * _UNIT_SECONDS["day"] for day in self.dates]
        return max(lengths) > FURTHEST_YEARS * _UNIT_SECONDS["year"]

    def plus(self, other: "TimeSpec", *, listed: bool = False) -> "TimeSpec | None":
        """Both together, or None if they say the same kind of thing. `listed` means that "and" came between."""
        if (self.delay and other.dates) or (other.delay and (self.dates or (self.times and other.delay.seconds))):
            return None
        merged = dict(vars(self))
        for name, value in vars(other).items():
            if not value or value == merged[name]:
                continue
            if not merged[name]:
                merged[name] = value
            elif name == "warnings" or (listed and name in ("dates", "weekdays", "monthdays", "times")):
                merged[name] += value
            elif (listed and name == "part") or (name == "unit" and (merged[name] == "day" or value == "second")):
                merged[name] = value
            elif not (name == "unit" and value == "day") and not (name == "part" and value == "dawn"):
                return None
        return TimeSpec(**merged)
