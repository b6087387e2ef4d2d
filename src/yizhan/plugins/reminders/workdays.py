"""Mainland China's working days, with the weekends that are worked to make up for a holiday."""

from datetime import date
from functools import cache

ZONES = frozenset({"Asia/Shanghai", "Asia/Urumqi", "Asia/Chongqing", "Asia/Harbin", "PRC"})
"""Elsewhere a workday is Monday to Friday."""


def is_workday(day: date) -> bool:
    days_off, made_up = _calendar(day.year)
    return day in made_up or (day.weekday() < 5 and day not in days_off)


def is_published(year: int) -> bool:
    """Each year's make-up days are announced late in the year before, and reach us with the `holidays` package."""
    return bool(_calendar(year)[1])


@cache
def _calendar(year: int) -> tuple[frozenset[date], frozenset[date]]:
    from holidays import country_holidays

    china = country_holidays("CN", years=year)
    return frozenset(china), frozenset(day for day in china.weekend_workdays if day.year == year)
