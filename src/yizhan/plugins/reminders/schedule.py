"""When a reminder falls due. Times of day are on its own zone's wall clock, whatever that clock does."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.grammar.dates import Period, monday, month_end
from yizhan.grammar.festivals import days_of
from yizhan.grammar.when import DayKind, Unit
from yizhan.plugins.reminders import workdays

_LONGEST_WAIT = 366 * 11


def moment(day: date, minute: int, zone: ZoneInfo) -> float:
    """A time that the clocks skip comes just after the gap, and one that they repeat comes the first time."""
    return (datetime.combine(day, time(), zone) + timedelta(minutes=minute)).timestamp()


@frozen
class Schedule:
    zone: str
    start: float
    """The only time, the first of an interval's, or else the start of the day that repeats are counted from."""
    unit: Unit = ""
    every: int = 1
    minutes: tuple[int, ...] = ()
    """From midnight, in order. The small hours of "Friday night" are past 1440."""
    weekdays: tuple[int, ...] = ()
    monthdays: tuple[int, ...] = ()
    nth: int = 0
    day_kind: DayKind = ""
    cron: str = ""
    until: float | None = None
    festival: str = ""
    """The key of the day that it repeats on, if that moves through the calendar."""
    skipped: tuple[tuple[float, float], ...] = ()
    """The first and last moments of each stretch in which it does not ring, in order."""

    @classmethod
    def from_json(cls, data: Json) -> "Schedule":
        fields: Json = {name: tuple(value) if isinstance(value, list) else value for name, value in data.items()}
        fields["skipped"] = tuple(map(tuple, data.get("skipped", ())))
        return cls(**fields)

    def skipping(self, first: float, last: float) -> "Schedule":
        return replace(self, skipped=tuple(sorted({*self.skipped, (first, last)})))

    def span_of(self, days: Period) -> tuple[float, float]:
        """The first and last moments of these days. The small hours of a night belong to the day before."""
        zone, late = ZoneInfo(self.zone), max(0, max(self.minutes, default=0) - 1439)
        return moment(days.first, late, zone), moment(days.last, 1440 + late, zone) - 1

    def local(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, ZoneInfo(self.zone))

    def after(self, at: float) -> float | None:
        """The first time later than `at`. It may load a calendar, so call it off the event loop."""
        due = self._after(at)
        for first, last in self.skipped:
            if due is not None and first <= due <= last:
                due = self._after(last)
        return None if due is None or (self.until is not None and due > self.until) else due

    def _after(self, at: float) -> float | None:
        if self.unit == "cron":
            from cronsim import CronSim

            found = next(CronSim(self.cron, self.local(at)), None)
            return found.timestamp() if found else None
        if self.unit in ("", "second") and at < self.start:
            return self.start
        if self.unit == "second":
            return self.start + ((at - self.start) // self.every + 1) * self.every
        return self._on_calendar(at) if self.unit else None

    def _on_calendar(self, at: float) -> float | None:
        first, zone = self.local(self.start).date(), ZoneInfo(self.zone)
        since = max(first, self.local(at).date() - timedelta(1))
        for day in (since + timedelta(n) for n in range(_LONGEST_WAIT)):
            if self._in_step(day, first) and self.falls_on(day):
                times = [due for minute in self.minutes if (due := moment(day, minute, zone)) > at]
                if times:
                    return min(times)
        return None

    def _in_step(self, day: date, first: date) -> bool:
        if self.festival:
            return day in days_of(self.festival, day.year)
        if self.unit == "day":
            return (day - first).days % self.every == 0
        if self.unit == "week":
            return (monday(day) - monday(first)).days // 7 % self.every == 0
        months = (day.year - first.year) * 12 + day.month - first.month
        return months % (self.every * (12 if self.unit == "year" else 1)) == 0

    def falls_on(self, day: date) -> bool:
        last = month_end(day).day
        if self.monthdays and day.day not in {last if n < 0 else min(n, last) for n in self.monthdays}:
            return False
        if not self._is_kind(day):
            return False
        if not self.nth:
            return True
        alike = [n for n in range(1, last + 1) if self._is_kind(day.replace(day=n))]
        return day.day == alike[-1] if self.nth < 0 else alike.index(day.day) + 1 == self.nth

    def _is_kind(self, day: date) -> bool:
        if self.weekdays and day.weekday() not in self.weekdays:
            return False
        if not self.day_kind:
            return True
        works = workdays.is_workday(day) if self.zone in workdays.ZONES else day.weekday() < 5
        return works == (self.day_kind == "work")

    def lacks_calendar(self, at: float) -> bool:
        """Whether the workdays around this time are only an estimate."""
        return bool(self.day_kind) and self.zone in workdays.ZONES and not workdays.is_published(self.local(at).year)
