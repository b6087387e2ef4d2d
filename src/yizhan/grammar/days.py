"""Days and periods."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta

from yizhan.grammar.dates import Period, add_months, monday, month_end, month_of, period_of
from yizhan.grammar.durations import DURATION, UNIT, WEEK, duration
from yizhan.grammar.festivals import FESTIVAL, days_of
from yizhan.grammar.numbers import COUNT, DIGIT_RUN, ORDINAL
from yizhan.grammar.rules import Match, Rules, Terminal, phrases
from yizhan.grammar.tokens import Text
from yizhan.grammar.when import Duration, When

IMPOSSIBLE, UNREAD = When(impossible=True), When(unread=True)
AND = "(and | & | 和 | 与 | 跟 | 及 | 以及 | 还有 | 、 | , [and] | /)"
TO = "(到 | 至 | - | ~ | to | through | thru | till | until)"

_NAMES = (
    "monday | mon",
    "tuesday | tue | tues",
    "wednesday | wed | weds",
    "thursday | thu | thur | thurs",
    "friday | fri",
    "saturday | sat",
    "sunday | sun",
)
_HAN_DAYS = dict(zip("一二三四五六日天1234567", (0, 1, 2, 3, 4, 5, 6, 6, 0, 1, 2, 3, 4, 5, 6), strict=True))
_OTHER_WORDS = frozenset({"一共", "一直", "一定", "一般", "一些", "日程", "天气", "天天"})


def _han_days(text: Text, at: int) -> Iterator[tuple[int, tuple[int, ...]]]:
    """What follows 周: 一, or 一三五. The 三 of 周二三点 is the hour."""
    days: tuple[int, ...] = ()
    for end in range(at, at + 7):
        word, following = text[end].word, text[end + 1].word
        if word not in _HAN_DAYS or (days and _HAN_DAYS[word] <= days[-1]) or word + following in _OTHER_WORDS:
            return
        if following in ("次", "个") or (following in ("点", "时", "号", "十") and (days or word.isdigit())):
            return
        days += (_HAN_DAYS[word],)
        yield end + 1, days


def _abbreviated(m: Match) -> tuple[int, ...] | None:
    """ "Sun" and "sat" are days only beside other words of time."""
    following = m.span.after
    in_time = following.is_mark or following.is_figure or following.word in _AFTER_A_DAY
    alone = m.span.words in ("sun", "sat", "wed") and (not in_time or m.span.before.word in ("the", "i", "we"))
    return None if alone else (m.day,)


_AFTER_A_DAY = frozenset(("at", "to", "and", "morning", "afternoon", "evening", "night", "mon", "fri", "sat", "sun"))
HAN_DAYS = Terminal(_han_days)
_WEEKDAY = Rules[tuple[int, ...]](
    (f"{WEEK} <han>", lambda m: m.han),
    ("<day>", _abbreviated),
    han=HAN_DAYS,
    day=Rules(*((names, n) for n, names in enumerate(_NAMES))),
)
PLURAL_DAY = Rules[int](*((f"{names.split()[0]}s", n) for n, names in enumerate(_NAMES)))
_MORE_DAYS = Rules[tuple[int, ...]](
    (f"[{AND}] <day> | (、 | 和 | /) <day:han>", lambda m: m.day), day=_WEEKDAY, han=HAN_DAYS
)
WEEKDAY_RANGE = Rules[tuple[int, ...]](
    (
        f"[from | 从] <a:day> {TO} (<b:day> | <b:han>)",
        lambda m: tuple((m.a[0] + n) % 7 for n in range((m.b[-1] - m.a[0]) % 7 + 1)),
    ),
    day=_WEEKDAY,
    han=HAN_DAYS,
)
WEEKDAYS = Rules[tuple[int, ...]](
    ("<range>", lambda m: m.range),
    (
        "<a:day> [<b:more> [<c:more> [<d:more> [<e:more> [<f:more>]]]]]",
        lambda m: sum(filter(None, (m.a, m.b, m.c, m.d, m.e, m.f)), ()),
    ),
    range=WEEKDAY_RANGE,
    day=_WEEKDAY,
    more=_MORE_DAYS,
)

_MONTHS = "january february march april may june july august september october november december"
_MONTH = Rules[int](*((f"{name} | {name[:3]} [.]", n) for n, name in enumerate(_MONTHS.split(), 1)), ("sept", 9))
_STEP = Rules[int](
    ("上上 [个]", -2),
    ("上 [一] [个] | last | [the] previous", -1),
    ("(这 | 本 | 当) [一] [个] | this | the current", 0),
    ("下 [一] [个] | next", 1),
    ("下下 [个]", 2),
)
_YEAR = Rules[int](
    (
        "<n> [年]",
        lambda m: m.n if len(m.span.words.rstrip("年 ")) == 4 and (m.n > 1900 or "年" in m.span.words) else None,
    ),
    ("<step> 年", lambda m: m.today.year + m.step),
    ("<step:en> year", lambda m: m.today.year + m.step),
    n=COUNT,
    step=Rules(("前", -2), ("去", -1), ("今 | 本", 0), ("明", 1), ("后", 2)),
    en=_STEP,
)


def on(*days: date) -> When:
    return When(dates=days)


def checked(build: Callable[[Match], When | None]) -> Callable[[Match], When | None]:
    """A date that does not exist is still a date, and is asked about."""

    def safely(m: Match) -> When | None:
        try:
            return build(m)
        except (ValueError, OverflowError):
            return IMPOSSIBLE

    return safely


def _nearest(today: date, days: list[date]) -> When:
    back = max((day for day in days if day <= today), default=None)
    return When(dates=(min(day for day in days if day >= today),), earlier=Period(back, back) if back else None)


def _date(today: date, year: int | None, month: int, day: int) -> When:
    if year:
        last = month_end(date(year, month, 1))
        return on(last if day < 0 else last.replace(day=day))
    ends = [month_end(date(today.year + n, month, 1)) for n in range(-4, 5)]
    return _nearest(today, [end if day < 0 else end.replace(day=day) for end in ends if day <= end.day])


def _figures(m: Match) -> When | None:
    if found := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", m.digits):
        return on(date(int(found[1]), int(found[3]), int(found[4])))
    if found := re.fullmatch(r"(\d\d?)([/.])(\d\d?)(?:\2(\d{4}))?", m.digits):
        first, second = int(found[1]), int(found[3])
        # 3.15 is a price or a time, unless the words beside it make it a day.
        dated = m.named or m.span.before.word == "on" or m.span.after.word in set("上下中早晚凌")
        if found[2] == "/" or found[4] or (dated and min(first, second) <= 12 and 0 < second <= 31):
            month, day = (second, first) if first > 12 else (first, second)
            return _date(m.today, int(found[4] or 0), month, day)
    return None


def _month_and_day(m: Match) -> When | None:
    if m.span.tokens[-1].word not in ("日", "号") and m.span.after.word in ("点", "时", "元", "块", "am", "pm", "个"):
        return None
    if m.day > 99 or (m.day > 31 and m.span.tokens[-1].is_figure):
        return None
    when = _date(m.today, m.year, m.month, m.day)
    # 八月十五 with no 号 is how lunar dates are said.
    return replace(when, doubtful=True) if re.fullmatch(r"\D+月[十二三]\D?\D?(?<![日号])", m.span.words) else when


def _yearly(m: Match, key: str) -> When:
    if m.year:
        days = days_of(key, m.year)
        # The last lunar months of a year fall early in the next solar one.
        late = key.startswith(("lunar 11", "lunar 12")) and m.year <= m.today.year
        days = [day for day in days + days_of(key, m.year + 1) if day >= date(m.year, 3, 1)] if late else days
        return When(dates=(min(days),), festival=key)
    days = [day for n in (-1, 0, 1, 2) for day in days_of(key, m.today.year + n)]
    return replace(_nearest(m.today, days), festival=key)


def _lunar(m: Match) -> When | None:
    said = m.span.words
    if not (m.lunar or re.search("[正腊冬]月|初|廿|大年", said)):
        return None
    if "闰" in said:
        return UNREAD
    month = m.month or int("大年" in said)
    if not (1 <= m.day <= 30 and month <= 12):
        return IMPOSSIBLE
    if not month and not m.lunar:
        return None
    when = _yearly(m, f"lunar {month}-{m.day}")
    return (
        replace(when, unit="month")
        if "每" in said and not month
        else replace(when, unit="year" if "每" in said else "")
    )


def _in_week(m: Match) -> When:
    first = monday(m.today, m.step)
    if m.span.words.startswith("last") and "week" not in m.span.words:
        return on(*(m.today - timedelta((m.today.weekday() - day - 1) % 7 + 1) for day in m.days))
    if m.step == 0 and m.span.words.startswith("this") and "week" not in m.span.words:
        return When(weekdays=m.days)
    return on(*(first + timedelta(day) for day in m.days))


def _in_month(m: Match) -> When:
    first = add_months(m.today.replace(day=1), m.step or 0)
    return on(month_end(first) if m.day < 0 else first.replace(day=m.day))


def _monthday(m: Match) -> When | None:
    # 2号线 is a line, and "the 3rd floor" a floor.
    following = m.span.after
    if following.word in set("线楼店馆床门厅桌位院口机房车窗柜球电") or (m.span.before.word == "第"):
        return None
    if m.span.tokens[-1].is_latin and following.is_latin and following.word not in _AFTER_A_MONTHDAY:
        return None
    days = tuple(day for day in (m.a, m.b, m.n) if day is not None)
    return When(monthdays=days) if all(1 <= day <= 31 for day in days) else IMPOSSIBLE if m.n < 40 else None


_AFTER_A_MONTHDAY = frozenset(
    ("at", "of", "to", "and", "or", "every", "each", "in", "about", "that", "remind", "i", "for", "this", "next", "on")
)
_END = Rules[int](
    ("[月] (底 | 末) | 最后一天 | [the] (end | last day)", -1),
    ("[月] 初 | 第一天 | [the] (start | beginning | first day)", 1),
)
_LUNAR_DAY = Rules[int](
    ("<n>", lambda m: m.n),
    ("初 <n>", lambda m: m.n if m.n <= 10 else None),
    ("廿 [<n>]", lambda m: 20 + (m.n or 0)),
    ("卅", 30),
    n=COUNT,
)
_LUNAR_MONTH = Rules[int](("<n> 月", lambda m: m.n), ("正月", 1), ("冬月", 11), ("腊月", 12), n=COUNT)
_NEAR = Rules[int](
    ("大前天", -3),
    ("前 (天 | 日) | [the] day before yesterday", -2),
    ("昨 (天 | 日 | 儿 [个]) | yesterday | yday", -1),
    ("今 (天 | 日 | 儿 [个]) | today | 2 day", 0),
    ("明 (天 | 日 | 儿 [个]) | tomorrow | tommorow | tomorow | tommorrow | tmrw | tmr | tmw | tomoz", 1),
    ("2 (moro | morrow | mrw)", 1),
    ("后 (天 | 日) | [the] day after (tomorrow | tmrw | tmr)", 2),
    ("大后天", 3),
    ("大大后天", 4),
)

DAY = Rules[When](
    ("<near>", lambda m: on(m.today + timedelta(m.near))),
    ("<digits> [<named>]", checked(_figures)),
    (
        """[<year>] [的] [每年 [的] | 每 [个] 月 [的]] [<lunar> [的] [每 [个] 月 [的]]] ([闰] <month:lunar_month>
        | [大年])
        <day:lunar_day> [日 | 号]""",
        checked(_lunar),
    ),
    ("[the] <day:nth> [day] of the <month:nth> <lunar> month | <lunar> <month> <day:n>", checked(_lunar)),
    ("[<year>] [的] <festival> [那天 | 当天]", checked(lambda m: _yearly(m, m.festival))),
    ("[<year>] [的] <month:n> 月 [份] <day:n> [日 | 号] | <month:n> - <day:n> (日 | 号)", checked(_month_and_day)),
    ("[<year>] <month:n> 月 [份] [的] <day:end> | <day:end> of <month>", checked(_month_and_day)),
    ("<month> [the] (<day:nth> | <day:n>) [[,] <year>]", checked(_month_and_day)),
    ("[the] (<day:nth> | <day:n>) [of] <month> [[,] <year>]", checked(_month_and_day)),
    (
        "<step> 月 [的] (<day:n> (日 | 号) | <day:end>) | [the] (<day:nth> | <day:end>) of <step> month",
        checked(_in_month),
    ),
    ("月 (底 | 末) | [the] (end | last day) of [the] month | month end", When(monthdays=(-1,))),
    ("月初 | [the] (start | beginning | first day) of the month", When(monthdays=(1,))),
    ("年 (底 | 末) | [the] end of [the] year", lambda m: on(date(m.today.year, 12, 31))),
    (f"<step> [{WEEK} [的]] <days> | <step> week [,] [on] <days> | <days> [of] <step> week", _in_week),
    ("[[this | the] coming] <days>", lambda m: When(weekdays=m.days)),
    (f"[<a:n> {AND} [<b:n> {AND}]] <n> (日 | 号) | the <n:nth> [day] | <n:figure_th>", _monthday),
    (
        "(<n:nth> | <n:last>) [个] (<days> | <work>)",
        lambda m: When(nth=m.n, weekdays=m.days or (), day_kind="work" if m.work else ""),
    ),
    ("下 [一] [个] <work> | [the] next <work>", lambda m: When(day_kind="work", starts=m.today + timedelta(1))),
    near=_NEAR,
    digits=DIGIT_RUN,
    named=phrases("日 | 号"),
    year=_YEAR,
    festival=FESTIVAL,
    lunar=phrases("农历 | 阴历 | 旧历 | lunar"),
    lunar_month=_LUNAR_MONTH,
    lunar_day=_LUNAR_DAY,
    n=COUNT,
    nth=ORDINAL,
    figure_th=Rules(("<n> (st | nd | rd | th)", lambda m: m.n), n=COUNT),
    last=Rules(("最后一 | the last", -1), ("the <nth>", lambda m: m.nth), nth=ORDINAL),
    work=phrases("工作日 | workday | (working | business | work) day | weekday"),
    month=_MONTH,
    end=_END,
    step=_STEP,
    days=WEEKDAYS,
)


def _named_month(m: Match) -> When | None:
    # "May I ask" and "we march" name no month.
    if m.span.words in ("may", "march", "mar", "jan", "april", "june") and m.span.before.word not in _BEFORE_A_MONTH:
        return None
    if m.year:
        return When(within=month_of(date(m.year, m.month, 1)))
    first = date(m.today.year, m.month, 1)
    ahead, back = add_months(first, 12 * (m.month < m.today.month)), add_months(first, -12 * (m.month > m.today.month))
    return When(within=month_of(ahead), earlier=month_of(back))


_BEFORE_A_MONTH = frozenset(
    ("in", "of", "for", "since", "from", "to", "until", "during", "last", "early", "late", "mid")
)


def _named_year(m: Match) -> When | None:
    if m.span.tokens[-1].is_figure and m.span.before.word not in ("in", "during", "of", "since"):
        return None
    return When(within=period_of(date(m.year, 1, 1), "year"))


def _recent(m: Match) -> When:
    length = m.length or duration(1, m.unit or "week")
    start = add_months(m.today, -length.months) - timedelta(length.days + length.seconds // 86400)
    return When(within=Period(min(start + timedelta(1), m.today), m.today))


def _ago(m: Match) -> When:
    length: Duration = m.length
    day = add_months(m.today, -length.months) - timedelta(length.days)
    if length.seconds:
        return When(dates=((m.span.text.now - timedelta(seconds=length.length)).date(),), doubtful=True)
    return When(dates=(day,), earlier=period_of(day, length.unit))


def _weekend(m: Match) -> When:
    before = period_of(m.today, "weekend", -(m.today.weekday() < 5))
    return When(within=period_of(m.today, "weekend", m.step or 0), earlier=None if m.step else before)


def _year_month(m: Match) -> When | None:
    found = re.fullmatch(r"(\d{4})-(\d\d)", m.digits)
    return When(within=month_of(date(int(found[1]), int(found[2]), 1))) if found else None


PERIOD = Rules[When](
    ("[<step> | the] (周末 | weekend)", _weekend),
    ("<step> <calendar>", lambda m: When(within=period_of(m.today, m.calendar, m.step))),
    ("[<year>] [的] <month:n> 月 [份] | <month> [[,] [of] <year>]", checked(_named_month)),
    ("<digits>", checked(_year_month)),
    ("<year>", checked(_named_year)),
    ("(最近 | 近 | 过去 | 这) [的] <length> | [the] (last | past) <length> | [the] past <unit>", checked(_recent)),
    ("最近 | 这几天 | recently | lately | recent", _recent),
    ("<length> (前 | 之前 | 以前 | ago)", checked(_ago)),
    (
        "(接下来 | 未来 | 今后) [的] <length> | [the] (next | coming) <length>",
        checked(
            lambda m: When(
                within=Period(m.today, add_months(m.today, m.length.months) + timedelta(max(0, m.length.days - 1))),
                doubtful=True,
            )
        ),
    ),
    step=_STEP,
    calendar=Rules((f"{WEEK} | week", "week"), ("月 | month", "month"), ("季度 | quarter", "quarter")),
    year=_YEAR,
    n=COUNT,
    month=_MONTH,
    digits=DIGIT_RUN,
    length=DURATION,
    unit=UNIT,
)
