"""Reads the stretch of past time that a question names, in English or Chinese."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

Days = tuple[date, date]
"""The first day, and the day after the last."""

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\b(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_HAN_NUMBER = r"[\d一二两三四五六七八九十]{1,3}"
_CALENDAR = (
    rf"(?<!\d){_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"\b(?:in|during|of|last|early|late|mid)[ -]{_MONTH}",
    rf"(?:{_YEAR}年|(?P<last>去年)|今年)?(?P<month>{_HAN_NUMBER})月份?(?:(?P<day>{_HAN_NUMBER})[日号])?",
    rf"\b(?:in|during|of) {_YEAR}",
    rf"{_YEAR}年",
)
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "两": 2}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_BACK = {
    "day before yesterday|前天": ("day", 2),
    "yesterday|last night|昨[天晚]": ("day", 1),
    "earlier today|this morning|today|今天": ("day", 0),
    "last week(?:end)?|上个?(?:周|星期|礼拜)末?": ("week", 1),
    "this week|[这本]个?(?:周|星期|礼拜)": ("week", 0),
    "last month|上个?月": ("month", 1),
    "this month|[这本]个?月": ("month", 0),
    "last year|去年": ("year", 1),
    "this year|今年": ("year", 0),
}


@dataclass(frozen=True)
class Period:
    since: float
    until: float
    words: str
    """As the question had them."""


def period_in(text: str, now: datetime) -> Period | None:
    """`text` is in lower case. A date with no year is the latest such date up to `now`."""
    readers: list[tuple[str, Callable[[re.Match[str], date], Days]]] = [
        *((pattern, _calendar) for pattern in _CALENDAR),
        (r"\b(?P<count>\d{1,3}|a|one|two|three|four|five|six) (?P<unit>day|week|month|year)s? ago", _ago),
        (rf"(?P<count>{_HAN_NUMBER})个?(?P<unit>天|周|星期|礼拜|月|年)[以之]?前", _ago),
        (r"\b(?:last|on) (?P<name>mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?day\b", _weekday),
        (r"(?P<last>上个?)?(?:周|星期|礼拜)(?P<name>[一二三四五六日天])", _weekday),
        *((pattern, _named) for pattern in _BACK),
    ]
    for pattern, read in readers:
        if found := re.search(pattern, text):
            try:
                days = read(found, now.date())
                since, until = (datetime.combine(day, time(), now.tzinfo).timestamp() for day in days)
            except ValueError:
                continue
            return Period(since, until, found.group())
    return None


def is_only_a_date(text: str, now: datetime) -> bool:
    text = text.lower().strip(" ?？")
    period = period_in(text, now)
    return period is not None and text.removeprefix("on ").removeprefix("in ") == period.words.removeprefix("in ")


def _calendar(found: re.Match[str], today: date) -> Days:
    parts = found.groupdict()
    year = int(parts["year"]) if parts.get("year") else today.year - bool(parts.get("last"))
    if not parts.get("month"):
        return date(year, 1, 1), date(year + 1, 1, 1)
    month = _MONTHS.index(parts["month"][:3]) + 1 if parts["month"][:3] in _MONTHS else _number(parts["month"])
    day = _number(parts["day"]) if parts.get("day") else 1
    if not parts.get("year") and (year, month, day) > (today.year, today.month, today.day):
        year -= 1
    return _back(date(year, month, day), "day" if parts.get("day") else "month", 0)


def _ago(found: re.Match[str], today: date) -> Days:
    return _back(today, _UNITS.get(found["unit"], found["unit"]), _number(found["count"]))


def _named(found: re.Match[str], today: date) -> Days:
    return _back(today, *_BACK[found.re.pattern])


def _weekday(found: re.Match[str], today: date) -> Days:
    name = found["name"]
    weekday = _WEEKDAYS.index(name) if name in _WEEKDAYS else min(6, "一二三四五六日天".index(name))
    if found.groupdict().get("last"):
        return _back(today, "day", today.weekday() - weekday + 7)
    return _back(today, "day", (today.weekday() - weekday) % 7 or 7)


def _back(today: date, unit: str, count: int) -> Days:
    """The whole calendar day, week, month or year that is `count` before today's."""
    if unit == "year":
        return date(today.year - count, 1, 1), date(today.year - count + 1, 1, 1)
    if unit == "month":
        first = today.year * 12 + today.month - 1 - count
        return date(first // 12, first % 12 + 1, 1), date((first + 1) // 12, (first + 1) % 12 + 1, 1)
    length = 7 if unit == "week" else 1
    start = today - timedelta(days=count * length + (today.weekday() if unit == "week" else 0))
    return start, start + timedelta(days=length)


def _number(text: str) -> int:
    """Raises ValueError."""
    if text in _NUMBERS or text.isdigit():
        return _NUMBERS.get(text) or int(text)
    tens, ten, ones = text.rpartition("十")
    digits = "零一二三四五六七八九"
    return (10 * digits.index(tens or "一") if ten else 0) + digits.index(ones or "零")
