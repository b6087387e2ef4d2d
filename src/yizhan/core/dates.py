"""Words for days and periods, in folded Chinese and English text. A week begins on Monday, which is weekday 0."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from yizhan.core.numerals import EN_SMALL, ZH_COUNT, whole
from yizhan.core.wording import pattern

ZH_WEEK = "(?:周|星期|礼拜)"
ZH_WEEKDAY = r"(?:[一二三四五六日天]|[1-7](?![\d点:]))"
EN_WEEKDAY = r"\b(?:mon|tue|tues|wed|weds|wednes|thu|thur|thurs|fri|sat|satur|sun)(?:day)?"
EN_MONTH = (
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NEAR = {"大前": -3, "前": -2, "昨": -1, "去": -1, "今": 0, "本": 0, "明": 1, "后": 2, "大后": 3, "大大后": 4}
_ZH_STEP = "(上上|上|下下|下|这|本)一?个?"
_ZH_YEAR = r"(?:(\d{4}|[〇零一二三四五六七八九]{4}|[今明后去前]) ?年 ?)?"
_EN_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b)"
_EN_YEAR = r"(?:,? (20\d\d)\b)?"
_COUNT = rf"({ZH_COUNT}|{EN_SMALL})"


def weekday(word: str) -> int:
    if word[:3] in _WEEKDAYS:
        return _WEEKDAYS.index(word[:3])
    return 6 if word in "日天" else whole(word) - 1


def step(word: str) -> int:
    """How many weeks or months away 上, 下下, `last` or `next` is."""
    return word.count("下") - word.count("上") + ("next" in word) - ("last" in word or "previous" in word)


def month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def add_months(day: date, months: int) -> date:
    """The 31st becomes the last day of a shorter month."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def monday(day: date, weeks: int = 0) -> date:
    return day + timedelta(weeks * 7 - day.weekday())


@dataclass(frozen=True)
class Calendar:
    """Where "today" is, and which way a date with no year or week leans."""

    today: date
    ahead: bool

    def shift(self, days: int) -> date:
        return self.today + timedelta(days)

    def on(self, year: str | None, month: str, day: str) -> date:
        """Raises ValueError for a date that does not exist."""
        in_month = _MONTHS.index(month[:3]) + 1 if month[:3] in _MONTHS else whole(month)
        if year:
            return date(self.today.year + _NEAR[year] if year in _NEAR else whole(year), in_month, whole(day))
        given, now = (in_month, whole(day)), (self.today.month, self.today.day)
        return date(self.today.year + (given < now if self.ahead else -(given > now)), *given)

    def slashed(self, first: str, second: str, year: str | None) -> date:
        """Month first, unless that cannot be."""
        return self.on(year, second, first) if int(first) > 12 else self.on(year, first, second)

    def in_week(self, weeks: int, day: str) -> date:
        return monday(self.today, weeks) + timedelta(weekday(day))

    def latest(self, day: str, *, before: int = 0) -> date:
        return self.shift(-before - (self.today.weekday() - before - weekday(day)) % 7)

    def in_month(self, months: int, day: str) -> date:
        first = add_months(self.today.replace(day=1), months)
        return (
            month_end(first)
            if day in ("底", "末", "最后一天")
            else first
            if day == "初"
            else first.replace(day=whole(day))
        )


DayRule = tuple[str, Callable[[re.Match[str], Calendar], date]]

DAYS: tuple[DayRule, ...] = (
    (r"\b(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)[日号]?", lambda m, c: c.on(m[1], m[2], m[3])),
    (rf"{_ZH_YEAR}({ZH_COUNT}) ?月份? ?({ZH_COUNT}) ?[日号]", lambda m, c: c.on(m[1], m[2], m[3])),
    (rf"{_ZH_YEAR}({ZH_COUNT})月(\d\d?)(?![\d点:.元块])", lambda m, c: c.on(m[1], m[2], m[3])),
    (
        rf"{_ZH_YEAR}({ZH_COUNT})月(?:底|末|最后一天)",
        lambda m, c: month_end(c.on(m[1], m[2], str(c.today.day if whole(m[2]) == c.today.month else 1))),
    ),
    (r"\b(\d\d?)[.-](\d\d?)[日号]", lambda m, c: c.on(None, m[1], m[2])),
    (r"(?<![\d/])(\d\d?)/(\d\d?)(?:/(\d{4}))?(?![\d/])[日号]?", lambda m, c: c.slashed(m[1], m[2], m[3])),
    (rf"({EN_MONTH})\.? (?:the )?{_EN_DAY}{_EN_YEAR}", lambda m, c: c.on(m[3], m[1], m[2])),
    (rf"\b(?:the )?{_EN_DAY} (?:of )?({EN_MONTH}){_EN_YEAR}", lambda m, c: c.on(m[3], m[2], m[1])),
    (rf"{_ZH_STEP}月的?({ZH_COUNT})[日号]", lambda m, c: c.in_month(step(m[1]), m[2])),
    (rf"{_ZH_STEP}月的?月?(底|末|初|最后一天)", lambda m, c: c.in_month(step(m[1]), m[2])),
    (rf"{_ZH_STEP}{ZH_WEEK}(?:的?{ZH_WEEK})?({ZH_WEEKDAY})", lambda m, c: c.in_week(step(m[1]), m[2])),
    (rf"\b(next|last|this) week,? (?:on )?({EN_WEEKDAY})\b", lambda m, c: c.in_week(step(m[1]), m[2])),
    (rf"({EN_WEEKDAY}) (?:of )?(next|last|this) week\b", lambda m, c: c.in_week(step(m[2]), m[1])),
    (rf"\bnext ({EN_WEEKDAY})\b", lambda m, c: c.in_week(1, m[1])),
    (rf"\blast ({EN_WEEKDAY})\b", lambda m, c: c.latest(m[1], before=1)),
    (r"(大大后|大后|大前|前|昨|今|明|后)(?:天|日|儿个?)", lambda m, c: c.shift(_NEAR[m[1]])),
    (r"([昨今明前后])(?=[早晚晨夜])", lambda m, c: c.shift(_NEAR[m[1]])),
    (r"\b(?:the )?day after tomorrow\b", lambda _, c: c.shift(2)),
    (r"\b(?:the )?day before yesterday\b", lambda _, c: c.shift(-2)),
    (r"\b(?:tomm?orr?ow|tmrw?|tmw)\b", lambda _, c: c.shift(1)),
    (r"\b(?:yesterday|last night)\b", lambda _, c: c.shift(-1)),
    (r"\btoday\b", lambda _, c: c.today),
    (rf"{_COUNT}(?:天之?前| days? ago\b)", lambda m, c: c.shift(-whole(m[1]))),
)
"""Each raises ValueError for a date that does not exist."""

_PAST_DAYS: tuple[DayRule, ...] = (
    *DAYS,
    (rf"{ZH_WEEK}({ZH_WEEKDAY})", lambda m, c: c.latest(m[1])),
    (rf"({EN_WEEKDAY}(?<=day))\b", lambda m, c: c.latest(m[1])),
    (r"\b(?:tonight|this (?:morning|afternoon|evening))\b", lambda _, c: c.today),
    (r"^(\d\d?)[号日](?![线楼店馆])", lambda m, c: c.in_month(-(int(m[1]) > c.today.day), m[1])),
    (r"\bon the (\d\d?)(?:st|nd|rd|th)\b", lambda m, c: c.in_month(-(int(m[1]) > c.today.day), m[1])),
)


@dataclass(frozen=True)
class Period:
    first: date
    last: date


def month_of(day: date) -> Period:
    return Period(day.replace(day=1), month_end(day))


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), date(year, 12, 31))


def _week(today: date, weeks: int) -> Period:
    return Period(monday(today, weeks), monday(today, weeks) + timedelta(6))


def _weekend(today: date, weeks: int) -> Period:
    return Period(monday(today, weeks) + timedelta(5), monday(today, weeks) + timedelta(6))


def _quarter(today: date, quarters: int) -> Period:
    first = add_months(today.replace(day=1), quarters * 3 - (today.month - 1) % 3)
    return Period(first, month_end(add_months(first, 2)))


def _recent(today: date, count: str | None, unit: str) -> Period:
    times = whole(count) if count else 1
    months = {"月": 1, "month": 1, "年": 12, "year": 12}.get(unit)
    start = (
        add_months(today, -times * months)
        if months
        else today - timedelta(times * (1 if unit in ("天", "日", "day") else 7))
    )
    return Period(start + timedelta(1), today)


_EN_STEP = r"\b(this|last|previous|the) "
_PERIODS: tuple[tuple[str, Callable[[re.Match[str], Calendar], Period]], ...] = (
    (rf"(?:最近|近|过去|这)的?({ZH_COUNT})个?(天|日|{ZH_WEEK}|月|年)", lambda m, c: _recent(c.today, m[1], m[2])),
    (rf"\b(?:last|past) {_COUNT} (day|week|month|year)s?\b", lambda m, c: _recent(c.today, m[1], m[2])),
    (r"\bpast (week|month|year)\b", lambda m, c: _recent(c.today, None, m[1])),
    (r"最近|这几天|\b(?:recently|lately|recent)\b", lambda _, c: _recent(c.today, None, "week")),
    (r"上个?周末|\blast weekend\b", lambda _, c: _weekend(c.today, -1)),
    (r"(?:这个?|本)?周末|\b(?:this |the )?weekend\b", lambda _, c: _weekend(c.today, -(c.today.weekday() < 5))),
    (rf"{_ZH_STEP}{ZH_WEEK}|{_EN_STEP}week\b", lambda m, c: _week(c.today, step(m[0]))),
    (rf"{_ZH_STEP}月|当月|{_EN_STEP}month\b", lambda m, c: month_of(add_months(c.today, step(m[0])))),
    (rf"{_ZH_STEP}季度|{_EN_STEP}quarter\b", lambda m, c: _quarter(c.today, step(m[0]))),
    (rf"{_ZH_YEAR}({ZH_COUNT})月份?", lambda m, c: month_of(c.on(m[1], m[2], "1"))),
    (rf"({EN_MONTH}){_EN_YEAR}", lambda m, c: month_of(c.on(m[2], m[1], "1"))),
    (r"\b(\d{4})-(\d\d)\b", lambda m, c: month_of(c.on(m[1], m[2], "1"))),
    (r"([今本去前])年", lambda m, c: _year(c.today.year + _NEAR[m[1]])),
    (rf"{_EN_STEP}year\b", lambda m, c: _year(c.today.year + step(m[0]))),
    (r"\b(20\d\d)\b年?", lambda m, _: _year(int(m[1]))),
)


def find_day(text: str, today: date) -> tuple[re.Match[str], date] | None:
    """The first day named, read as the past. Raises ValueError if there is no such date."""
    found = [(match, read) for source, read in _PAST_DAYS if (match := pattern(source).search(text))]
    if not found:
        return None
    match, read = min(found, key=lambda pair: (pair[0].start(), -pair[0].end()))
    return match, read(match, Calendar(today, ahead=False))


def find_period(text: str, today: date) -> tuple[int, int, Period] | None:
    """The first day, period or range of them, with its span. Raises ValueError if there is no such date."""
    first = _one_period(text, today)
    if first and (link := pattern(r" ?(?:到|至|~|-|to|until|through|and) ?").match(text, first[1])):
        second = _one_period(text[link.end() :], today)
        if second and second[0] == 0 and second[2].last >= first[2].first:
            return first[0], link.end() + second[1], Period(first[2].first, second[2].last)
    if first and (text[: first[0]].endswith("since ") or text[first[1] :].startswith(("以来", "至今", "到现在"))):
        return first[0], first[1], Period(first[2].first, today)
    return first


def _one_period(text: str, today: date) -> tuple[int, int, Period] | None:
    found = [(match, read) for source, read in _PERIODS if (match := pattern(source).search(text))]
    day = find_day(text, today)
    if found:
        match, read = min(found, key=lambda pair: (pair[0].start(), -pair[0].end()))
        # In 这周一共 the 一 belongs to 一共, "in all".
        in_all = day is not None and text[day[0].end() - 1 :].startswith(("一共", "一起"))
        if day is None or in_all or (match.start(), -match.end()) < (day[0].start(), -day[0].end()):
            return match.start(), match.end(), read(match, Calendar(today, ahead=False))
    return (day[0].start(), day[0].end(), Period(day[1], day[1])) if day else None
