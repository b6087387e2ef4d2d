"""Working hours, and time that is counted in them."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from yizhan.core.frozen import frozen

Week = tuple[tuple[tuple[int, int], ...], ...]
"""From Monday, each day's shifts in minutes from its midnight. A night shift ends after 24:00."""

DAY_MINUTES = 24 * 60
MOST_DAYS = 1000
EXAMPLE = 'write days and 24-hour times, such as "Mon-Fri 09:00-12:00 13:00-18:00, Sat 10:00-14:00"'

_ENGLISH = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {
    name: number
    for number, (english, chinese) in enumerate(zip(_ENGLISH, "一二三四五六日", strict=True))
    for name in (english, english[:3], f"周{chinese}", f"星期{chinese}")
}
_DAY, _TO = "|".join(_DAYS), r"\s*(?:[-–~～至到]|to)\s*"
_SHIFT = rf"([01]?\d|2[0-3])[:：]([0-5]\d){_TO}([01]?\d|2[0-3]|24(?=.00))[:：]([0-5]\d)"


@cache
def parse_week(text: str) -> Week:
    """Times with no days before them belong to the days named last. Raises ValueError."""
    week: list[list[tuple[int, int]]] = [[] for _ in range(7)]
    days: list[int] = []
    for part in filter(None, map(str.strip, re.split(r"[,;，；\n]", text.lower()))):
        found = re.fullmatch(rf"(?:({_DAY})(?:{_TO}({_DAY}))?)?\s*((?:{_SHIFT}\s*)+)", part)
        if found is None or not (found[1] or days):
            raise ValueError(EXAMPLE)
        if found[1]:
            first, last = _DAYS[found[1]], _DAYS[found[2] or found[1]]
            days = [(first + step) % 7 for step in range((last - first) % 7 + 1)]
        for shift in re.findall(_SHIFT, found[3]):
            start, end = int(shift[0]) * 60 + int(shift[1]), int(shift[2]) * 60 + int(shift[3])
            # "9:00-5:00" is an office day on the 12-hour clock, and not a shift of twenty hours.
            if end <= start < DAY_MINUTES // 2:
                raise ValueError(EXAMPLE)
            for day in days:
                week[day].append((start, end if end > start else end + DAY_MINUTES))
    if not any(week):
        raise ValueError(EXAMPLE)
    return tuple(tuple(sorted(shifts)) for shifts in week)


@cache
def public_holidays(region: str, year: int) -> tuple[frozenset[date], frozenset[date]]:
    """The days off in a region such as CN or GB-SCT, and the weekend days that are worked to make up for them."""
    from holidays import country_holidays

    country, _, subdivision = region.upper().partition("-")
    try:
        found = country_holidays(country, subdiv=subdivision or None, years=year)
    except NotImplementedError:
        raise ValueError("write a country's code, such as CN or US, or a region's, such as GB-SCT") from None
    return frozenset(found), frozenset(found.weekend_workdays)


@frozen
class WorkingHours:
    week: Week | None
    """None is all the time."""
    zone: ZoneInfo
    holidays: str | None = None

    def after(self, now: float, seconds: float = 0) -> float:
        """When this much working time will have passed. For none, that is now or the start of the next shift."""
        if self.week is None:
            return now + seconds
        for start, end in self._shifts(self.week, datetime.fromtimestamp(now, self.zone).date() - timedelta(1)):
            if end > now:
                now = max(now, start)
                if seconds <= end - now:
                    break
                now, seconds = end, seconds - (end - now)
        return now + seconds

    def _shifts(self, week: Week, first: date) -> Iterator[tuple[float, float]]:
        for day in (first + timedelta(step) for step in range(MOST_DAYS)):
            shifts = week[day.weekday()]
            if self.holidays:
                days_off, made_up = public_holidays(self.holidays, day.year)
                shifts = next(filter(None, week)) if day in made_up else () if day in days_off else shifts
            midnight = datetime.combine(day, time(), self.zone)
            for start, end in shifts:
                yield (midnight + timedelta(minutes=start)).timestamp(), (midnight + timedelta(minutes=end)).timestamp()
