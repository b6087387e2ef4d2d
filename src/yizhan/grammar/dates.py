"""Calendar arithmetic. A week begins on Monday, which is weekday 0."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last


def month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def add_months(day: date, months: int) -> date:
    """The 31st becomes the last day of a shorter month."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def monday(day: date, weeks: int = 0) -> date:
    return day + timedelta(weeks * 7 - day.weekday())


def month_of(day: date) -> Period:
    return Period(day.replace(day=1), month_end(day))


def period_of(day: date, unit: str, steps: int = 0) -> Period:
    """The calendar day, weekend, week, month, quarter or year that is `steps` from this day's."""
    if unit == "day":
        return Period(day + timedelta(steps), day + timedelta(steps))
    if unit in ("week", "weekend"):
        return Period(monday(day, steps) + timedelta(5 if unit == "weekend" else 0), monday(day, steps) + timedelta(6))
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    first = add_months(day.replace(day=1), steps * months - (day.month - 1) % months)
    return Period(first, month_end(add_months(first, months - 1)))
