"""Whole phrases of time: days, times of day, repeats and their limits, in any order."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from yizhan.grammar.clock import BARE_HOUR, CLOCK, NAMED_ZONE, PART, SHORT_PART
from yizhan.grammar.dates import Period, add_months
from yizhan.grammar.days import (
    AND,
    DAY,
    HAN_DAYS,
    IMPOSSIBLE,
    PERIOD,
    PLURAL_DAY,
    TO,
    UNREAD,
    WEEKDAY_RANGE,
    WEEKDAYS,
    checked,
)
from yizhan.grammar.durations import DURATION, UNIT, WEEK, duration
from yizhan.grammar.numbers import COUNT, NUMERALS, ORDINAL
from yizhan.grammar.rules import Found, Match, Rules, Terminal, phrases
from yizhan.grammar.tokens import FIGURE, Span, Text
from yizhan.grammar.when import Duration, TimeOfDay, When

MOST_PARTS = 16
WEEKEND, WORKING_WEEK = (5, 6), (0, 1, 2, 3, 4)


def _repeat(length: Duration) -> When:
    if length.seconds or not length.length:
        return When(unit="second", every=max(1, length.length))
    if length.months and length.days:
        return UNREAD
    if length.months:
        in_years = length.unit == "year" and not length.months % 12
        return When(unit="year", every=length.months // 12) if in_years else When(unit="month", every=length.months)
    in_weeks = length.unit == "week" and not length.days % 7
    return When(unit="week", every=length.days // 7) if in_weeks else When(unit="day", every=length.days)


def _every(m: Match) -> When:
    when = _repeat(m.length or duration(2 if m.other else 1, m.unit))
    # 每隔一天 leaves a day between, though 每隔一小时 is hourly.
    if "隔" in m.span.words and when.every == 1 and when.unit in ("day", "week"):
        when = replace(when, every=2)
    if m.han:
        return replace(when, weekdays=m.han, every=when.every * (when.every > 1)) if when.unit == "week" else UNREAD
    return when if when.every > 1 or when.unit == "second" else replace(when, every=0)


def _cron(text: Text, at: int) -> Iterator[tuple[int, When]]:
    start = text[at].start
    found = re.match(r"(?:[\d*,/-]+ ){4}[\d*,/-]+", text.said[start : start + 80], re.ASCII)
    if found and "*" in found[0]:
        end = next(
            n for n in range(at, len(text.tokens) + 1) if n == len(text.tokens) or text[n].start >= start + found.end()
        )
        yield end, When(unit="cron", cron=found[0])


_REPEAT = Rules[When](
    ("(每 [隔 | 过] | 隔 | every | each | once every) <length> [<han>]", _every),
    (
        "(每 [一] [个] | 每隔 | every [single | <other>] | each | once (a | an | per)) <unit> | 隔 <unit:week> [<han>]",
        _every,
    ),
    ("天天 | 每日 | daily | everyday", When(unit="day")),
    ("隔天 | 隔日", When(unit="day", every=2, doubtful=True)),
    ("hourly", When(unit="second", every=3600)),
    ("weekly", When(unit="week")),
    ("fortnightly | every fortnight", When(unit="week", every=2)),
    ("monthly | of (every | each) month", When(unit="month")),
    ("yearly | annually", When(unit="year")),
    ("每 [个] 季度 | quarterly | every quarter | biweekly", UNREAD),
    (
        "(每 [个 | 逢] | every [<other>] | each) <days>",
        lambda m: When(unit="week", every=2 * bool(m.other), weekdays=m.days),
    ),
    ("every <nth> <days> of the month", lambda m: When(unit="month", nth=m.nth, weekdays=m.days)),
    ("<range>", lambda m: When(unit="week", weekdays=m.range)),
    ("<plural>", lambda m: When(unit="week", weekdays=(m.plural,))),
    ("(每 [个 | 逢] 周末) | (every | each) weekend | weekends", When(unit="week", weekdays=WEEKEND)),
    ("(every | each) (weekday | week day) | weekdays", When(unit="week", weekdays=WORKING_WEEK)),
    (
        "[每 [个 | 逢]] [法定] (工作日 | 上班日) | (every | each) (workday | (working | work | business) day)"
        " | workdays"
        "| (working | work | business) days",
        When(unit="day", day_kind="work"),
    ),
    ("[每 [个 | 逢]] (休息日 | 非工作日)", When(unit="day", day_kind="rest")),
    ("(每 | every | each) <part> | nightly", lambda m: When(unit="day", part=m.part or "night")),
    (
        "每 [个] 月 [的] ([月] (底 | 末) | 最后一天) | [the] (last day | end) of (every | each) month",
        When(unit="month", monthdays=(-1,)),
    ),
    (
        "每 [个] 月 [的] ([月] 初 | 第一天) | [the] (first day | start | beginning) of (every | each) month",
        When(unit="month", monthdays=(1,)),
    ),
    (
        "(every | each) <day>",
        lambda m: replace(m.day, unit="year" if m.day.dates else "month") if not m.day.weekdays or m.day.nth else None,
    ),
    (
        "(一天 | 每天 | 每日 | 一日) <n> 次 | (<n> times | twice) (a day | per day | daily)",
        lambda m: When(unit="day", times_a_day=m.n or 2),
    ),
    ("[with] [cron] <cron>", lambda m: m.cron),
    length=DURATION,
    unit=UNIT,
    week=Rules((WEEK, "week")),
    other=phrases("other | second"),
    han=HAN_DAYS,
    nth=ORDINAL,
    days=WEEKDAYS,
    range=WEEKDAY_RANGE,
    plural=PLURAL_DAY,
    part=SHORT_PART,
    day=DAY,
    n=COUNT,
    cron=Terminal(_cron, frozenset({FIGURE, "*"})),
)


def coming(when: When, m: Match, *, since: Period | None = None) -> Period | None:
    """The days that a day or a period names, read as the future."""
    if when.dates or when.within:
        return when.within or Period(min(when.dates), max(when.dates))
    first = since.first if since else m.today
    days = (first + timedelta(n) for n in range(62) if when.weekdays or when.monthdays)
    return next((Period(day, day) for day in days if when.falls_on(day) and not when.nth), None)


def _stretch(m: Match) -> When | None:
    a, b = m.a, m.b
    if a.impossible or b.impossible:
        return IMPOSSIBLE
    first = coming(a, m)
    last = first and coming(b, m, since=first)
    if first is None or last is None:
        return None
    began, ended = a.past(m.today), b.past(m.today)
    if began and (not ended or ended.last < began.first):
        ended = coming(b, m, since=began)
    earlier = Period(began.first, ended.last) if began and ended and began.first <= ended.last else None
    # A range that has already begun has its end before its next start.
    start = began.first if began and last.last < first.first else first.first
    return When(within=Period(start, last.last), earlier=earlier) if start <= last.last else None


def _starting(m: Match) -> When | None:
    # The 起 of 明天起床 is not "from".
    if m.span.words.endswith("起") and m.span.after.word in ("床", "来", "飞", "草", "身"):
        return None
    days = coming(m.day, m)
    return When(starts=days.first, earlier=m.day.past(m.today), doubtful=m.day.doubtful) if days else IMPOSSIBLE


def _counted_from(m: Match) -> When | None:
    days = coming(m.day, m)
    if days is None or m.length.seconds or m.span.before.word in ("for", "every"):
        return None
    sign = -1 if m.before else 1
    day = add_months(days.first, sign * m.length.months) + timedelta(sign * m.length.days)
    return When(dates=(day,), doubtful=days.first != days.last)


def _ending(m: Match) -> When:
    days = coming(m.day, m)
    # "Until next week" may or may not take that week in.
    open_ended = bool(m.day.within) and m.span.tokens[0].is_latin
    return When(until=days.last, doubtful=m.day.doubtful or open_ended) if days else IMPOSSIBLE


def _excepted(m: Match) -> When:
    day: When = m.day
    if day.impossible or day.unread or day.nth or day.times or day.part or day.unit not in ("", "week", "day"):
        return UNREAD
    if day.day_kind:
        return When(day_kind="work" if day.day_kind == "rest" else "rest", doubtful=day.doubtful)
    if day.weekdays and not day.dates:
        return When(except_weekdays=day.weekdays)
    days = tuple(Period(each, each) for each in day.dates) or tuple(filter(None, [coming(day, m)]))
    return (
        When(except_days=days, doubtful=bool(day.monthdays or day.festival or (day.within and day.earlier)))
        if days
        else UNREAD
    )


_SOME_DAY = Rules[When](("<day> | <day:period>", lambda m: m.day), day=DAY, period=PERIOD)
_DAYS = Rules[When](
    ("<day>", lambda m: m.day),
    (f"[from | 从] <a:day> {TO} <b:day> | between <a:day> and <b:day>", checked(_stretch)),
    day=_SOME_DAY,
)
_ONE_EXCEPTION = Rules[When](
    ("周末 | 双休日 | 周六日 | [the] weekend", When(except_weekdays=WEEKEND)),
    # People mean by it either the public holidays, or those and the weekends.
    ("[法定] (节假日 | 假日 | 假期) | [public | bank] holidays", When(day_kind="work", doubtful=True)),
    ("<day:repeat> | <day:days>", checked(_excepted)),
    repeat=_REPEAT,
    days=_DAYS,
)


def _both(m: Match) -> When | None:
    first: When = m.a
    if m.b is None:
        return first
    both = first.plus(m.b)
    return replace(both, doubtful=False) if both and both.except_weekdays == WEEKEND else both


EXCEPTION = Rules[When]((f"[on | at] <a:one> [[{AND} | or] [on] <b:one>]", _both), one=_ONE_EXCEPTION)
"""Days, read as those that a series leaves out."""


def _offset(m: Match) -> When | None:
    days = m.length.days if m.length else 1
    return None if m.length and (m.length.seconds or m.length.months) else When(offset=-days if m.before else days)


def _this_time(m: Match) -> When:
    now, earlier = m.span.text.now, m.span.text.tokens[max(0, m.span.start - 30) : m.span.start]
    # After another time, it may mean that one.
    doubtful = any(token.is_figure or token.word == "点" for token in earlier)
    return When(
        dates=(m.today + timedelta(7),) if m.week else (),
        times=(TimeOfDay(now.hour, now.minute, exact=True),),
        doubtful=doubtful,
    )


def _part_of_day(m: Match) -> When:
    day = m.today + timedelta(m.near)
    return When(dates=(day,), part=m.part or "night")


def _adverb(m: Match) -> When | None:
    """ "Good morning" and "movie night" are no times."""
    return When(part=m.part) if m.span.tokens[0].is_han or len(m.span) > 1 or m.span.before.word == "at" else None


def _delay(m: Match) -> When:
    return When(delay=m.length) if m.length.length else IMPOSSIBLE


_ATOM = Rules[When](
    ("<when:clock> | <when:repeat> | <when:days> | <when:zone>", lambda m: m.when),
    ("<near> <part:short> | <near:this> <part> | <near:tonight>", _part_of_day),
    ("[in the] <part>", _adverb),
    ("[<week>] (这个 (时候 | 时间 | 点) | 这时候 | 同一时间 | (this | the same | same) time) [<week>]", _this_time),
    (
        "<length> (后 | 以后 | 之后 | later | from now) | ([再] 过 | 等 | in | after) [about | another] <length> [后"
        " | 以后 | 之后 | time | 's time]",
        _delay,
    ),
    ("<length> (from | after | <before>) <day>", checked(_counted_from)),
    ("<length>", lambda m: When(duration=m.length)),
    (
        f"(提前 | 提早) <length> [{AND} <b:length>]",
        lambda m: When(warnings=tuple(d.length for d in (m.length, m.b) if d)),
    ),
    (
        f"<length> [{AND} <b:length>] (before | beforehand | early | earlier | ahead | in advance | prior)"
        f" | 前 <length>"
        "| with [a | an] <length> (warning | notice | heads [-] up)",
        lambda m: When(warnings=tuple(d.length for d in (m.length, m.b) if d)) if m.span.words != "前一天" else None,
    ),
    ("<before:zh_before> | the day (<before> | after)", _offset),
    ("the night before", When(offset=-1, part="night")),
    (
        "[从 | 自] <day> (开始 | 起 | 以来 | 至今 | 到现在) | (starting | beginning) [from | on] <day> | (from"
        " | since | as of) <day> [on | onwards]",
        checked(_starting),
    ),
    (
        "(until | till | til | through | ending [on] | up to) <day> | (直到 | 一直到 | 截止 [到] | 截至"
        " | 持续到) <day> [为止] | 到 <day> (为止 | 结束 | 截止)",
        checked(_ending),
    ),
    ("(until | till | 直到) <clock>", lambda m: When(closes=m.clock.times[0]) if m.clock.times else m.clock),
    (
        "(for | 连续 | 连着 | 持续 | 为期 | 一共 | 总共 | 共 | 坚持) [the next] <length> [straight | in a row]",
        lambda m: When(lasting=m.length),
    ),
    (
        "(一共 | 总共 | 共 | 连续 | 重复) <n> 次 | [for] <n> times [in total | in all]",
        lambda m: When(count=m.n) if m.n else IMPOSSIBLE,
    ),
    (
        """(except [for] | but [not | skip] | not | excluding | apart from | other than | skip | skipping | 除了
        | 除去 | 除 | 不含
        | 不包括 | 跳过) <left_out> [以外 | 之外 | 外] | <left_out> (除外 | 以外 | 之外 | excepted | excluded)""",
        lambda m: m.left_out,
    ),
    (
        "[过] (一会 | 待会 | 等会 | 过会) [儿] | 稍后 | 晚点 | 过几天 | 改天 | later | in a (bit | while | few <unit>)",
        UNREAD,
    ),
    ("(美国 | 加拿大 | 澳洲 | 澳大利亚 | 欧洲 | 俄罗斯 | 巴西 | 当地 | 那边 | 对方) [的] 时间 | 闰 <n> 月", UNREAD),
    clock=CLOCK,
    repeat=_REPEAT,
    days=_DAYS,
    day=_SOME_DAY,
    zone=NAMED_ZONE,
    near=Rules(("前", -2), ("昨", -1), ("今", 0), ("明", 1), ("后", 2)),
    this=Rules(("this", 0), ("last", -1)),
    tonight=Rules(("tonight | tonite | 2 (nite | night)", 0)),
    short=SHORT_PART,
    part=PART,
    length=DURATION,
    unit=UNIT,
    week=phrases(f"next week | 下 [个] {WEEK} [的]"),
    before=phrases("before"),
    zh_before=phrases("前一天 | 头一天"),
    n=COUNT,
    left_out=EXCEPTION,
)
_LEAD = phrases(
    "(at | on | in | by | around | during | over | @ | 在 | 于 | 按 [照] | 大概 | 大约) [about | around] | later"
    "| first thing [on]"
)
_LINK = Rules[str](
    (f"{AND} [also]", "and"),
    ("or | 或 | 或者 | 还是", "or"),
    ("的 | of | 那天 | 当天", ""),
)
_AFTER_DAY = Rules[When](
    ("<part>", lambda m: When(part=m.part)),
    ("[的] 前 <length>", lambda m: When(offset=-m.length.days) if m.length.days else None),
    ("of the month", When()),
    part=PART,
    length=DURATION,
)


def _kind(when: When) -> str:
    return "day" if when.names_day else "time" if when.times or when.part else "other"


def _atom(text: Text, at: int, *, after_day: bool = False) -> tuple[int, When] | None:
    starts = [at, *(end for end, _ in _LEAD.at(text, at))]
    found = [pair for start in starts for pair in _ATOM.at(text, start)[:1]]
    found = [*(_AFTER_DAY.at(text, at)[:1] if after_day else ()), *found]
    return max(found, key=lambda pair: pair[0], default=None)


def _next(text: Text, at: int, so_far: When, last: When) -> tuple[int, When, When] | None:
    """The next part of a phrase, and the phrase with it."""
    bracket = text[at].word == "("
    for start, link in ((at + bracket, ""), *_LINK.at(text, at)):
        found = _atom(text, start, after_day=so_far.has_day)
        if found is None and link == "and" and last.times:
            hours = BARE_HOUR.at(text, start)[:1]
            found = next((pair for pair in hours if text[pair[0]].word in ("", "to", "every", "daily")), None)
        if found is None or (bracket and text[found[0]].word != ")"):
            continue
        end, part = found
        if link == "and" and part == When(offset=1) and last.dates:
            part = When(dates=(last.dates[-1] + timedelta(1),)) if last.dates[-1].year < 9999 else IMPOSSIBLE
        # "Monday at 9 and Friday at 3" is two phrases: a list goes on only with the kind that it ended in.
        listed = link == "and" and _kind(part) == _kind(last) != "other" and not (part.names_day and part.part)
        if link == "and" and not listed and text[at].word != "," and not (part.warnings or part.limits_series):
            return None
        whole = replace(so_far, unread=True) if link == "or" else so_far.plus(part, listed=listed)
        if whole and not (listed and so_far.dates and part.weekdays and text[at].word != ","):
            return end + bracket, whole, part
    return None


def _phrase(text: Text, at: int) -> Iterator[tuple[int, When]]:
    token, before = text[at], text[at - 1]
    if token.is_figure and token.glued and before.is_latin and len(before.word) == 1:
        return
    if (found := _atom(text, at)) is None:
        return
    end, whole = found
    # 七八点 and 两三天 are rough.
    if token.glued and (token.word in NUMERALS or token.is_figure) and (before.word in NUMERALS or before.word == "几"):
        whole = replace(whole, unread=True)
    last = whole
    for _ in range(MOST_PARTS):
        yield end, whole.settled
        if (following := _next(text, end, whole, last)) is None:
            return
        end, whole, last = following


WHEN = Terminal(_phrase)


def times_in(span: Span) -> list[Found[When]]:
    return WHEN.scan(span)


def read_time(text: Text) -> When | None:
    """If the whole text is one time."""
    span = text.whole
    while span and span.tokens[-1].word in (".", "。", "!"):
        span = span.until(span.end - 1)
    return WHEN.whole(span)
