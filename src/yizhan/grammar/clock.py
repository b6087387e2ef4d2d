"""Times of day, and the zones that they are said in."""

import re
from collections.abc import Iterator
from dataclasses import replace

from yizhan.grammar.amounts import CURRENCY
from yizhan.grammar.days import IMPOSSIBLE, TO, UNREAD
from yizhan.grammar.durations import UNIT
from yizhan.grammar.numbers import COUNT, DIGIT_RUN
from yizhan.grammar.rules import Match, Rules, Terminal, phrases
from yizhan.grammar.tokens import Text
from yizhan.grammar.when import Part, TimeOfDay, When
from yizhan.grammar.zones import LONGEST_NAME, PLACE

PART = Rules[Part](
    ("凌晨 | 黎明", "dawn"),
    ("早上 | 早晨 | 上午 | 清晨 | 一早 | 一大早 | 清早 | morning", "morning"),
    ("中午 | 正午 | around lunchtime | lunchtime | lunch time", "noon"),
    ("下午 | 午后 | afternoon", "afternoon"),
    ("傍晚 | 黄昏 | evening | eve", "evening"),
    ("晚上 | 夜里 | 夜间 | 半夜 | 深夜 | 午夜 | 夜晚 | 晚间 | night", "night"),
)
SHORT_PART = Rules[Part](("<part>", lambda m: m.part), ("早 | 晨", "morning"), ("晚 | 夜", "night"), part=PART)
_HALF = Rules[int](("am", 0), ("pm", 12))


def _time(hour: int, minute: int, half: int | None = None, *, padded: bool = False) -> When:
    if hour > 24 or minute > 59 or (half == 0 and hour > 12):
        return IMPOSSIBLE
    if half is not None:
        return When(times=(TimeOfDay(hour % 12 + half, minute, exact=True),))
    return When(times=(TimeOfDay(hour, minute, exact=padded or not 0 < hour < 13),))


def _earlier(when: When, minutes: int) -> When:
    if not when.times or minutes > 59:
        return IMPOSSIBLE
    time = when.times[0]
    hour = (time.hour - 1) % 24 if time.exact else time.hour - 1 or 12
    return When(times=(replace(time, hour=hour, minute=60 - minutes),)) if minutes else when


def _chinese(m: Match) -> When | None:
    # 多喝一点水 is "a little", and 12点5元 a price.
    before = m.span.before
    if m.span.words == "一点" and before.is_han and before.word not in "午上晨天日晚夜里我到是成在号一二三四五六和":
        return None
    if m.span.words == "一点" and before.word == "晚" and m.span.text[m.span.start - 2].word not in ("今", "明", "每"):
        return None
    last = m.span.tokens[-1]
    if last.word not in "点时钟整半分刻" and (
        CURRENCY.at(m.span.text, m.span.end) or m.span.after.word in ("个", "点", "号")
    ):
        return None
    if m.short:
        return _earlier(_time(m.hour, 0), m.short)
    if m.minute is not None and not last.glued and last.is_figure and len(last.word) != 2:
        return None
    when = _time(m.hour, m.minute or 0, padded=m.span.words.startswith("0"))
    return replace(when, unread=True) if last.word in ("多", "几") else when


def _digits(m: Match, *, sure: bool) -> When | None:
    """`sure` if the words beside it make any figure a time."""
    if found := re.fullmatch(r"(\d\d?):(\d\d)(?::\d\d)?", m.digits):
        return _time(int(found[1]), int(found[2]), m.half, padded=m.digits.startswith("0"))
    found = re.fullmatch(r"(\d\d?)(?:\.?(\d\d))?", m.digits) if sure or m.half is not None else None
    if found is None or (m.half is None and (int(found[1]) > 24 or int(found[2] or 0) > 59)):
        return None
    return _time(int(found[1]), int(found[2] or 0), m.half, padded=m.digits.startswith("0"))


def _spoken(m: Match) -> When | None:
    if m.hour > 12 or m.span.tokens[0].is_han or (m.minute is not None and not m.oh and not 10 <= m.minute < 60):
        return None
    return _time(m.hour, m.minute or 0, m.half)


_MINUTES = Rules[int](("<n> [分 [钟]]", lambda m: m.n), ("半", 30), ("<n> 刻", lambda m: m.n * 15), n=COUNT)
_PAST = Rules[int](("half", 30), ("[a] quarter", 15), ("<n> [minutes]", lambda m: m.n), n=COUNT)

BARE_HOUR = Rules[When](
    ("<digits>", lambda m: _digits(m, sure=True)),
    ("<hour:n> [[<oh> | -] <minute:n>]", _spoken),
    ("half <hour:n>", lambda m: replace(_time(m.hour, 30), doubtful=True)),
    digits=DIGIT_RUN,
    n=COUNT,
    oh=phrases("oh | o"),
)
"""A number, where something else has shown it to be a time."""


def _unmarked(m: Match) -> When | None:
    text, end = m.span.text, m.span.end
    counts = (
        CURRENCY.at(text, end)
        or UNIT.at(text, end)
        or text[end].word in ("%", "each", "per", "apiece", "a", "am", "pm")
    )
    return None if counts else replace(m.bare)


def _past_or_to(m: Match) -> When | None:
    hour: When = m.hour
    if not hour.times or hour.times[0].minute or m.past > 59:
        return None
    if m.to:
        # "9 to 5" is a range.
        return _earlier(hour, m.past) if m.past in (5, 10, 15, 20, 25) and not m.span.tokens[0].is_figure else None
    return When(times=(replace(hour.times[0], minute=m.past),))


_PLAIN = Rules[When](
    ("<hour:n> (点 [钟] | 时) [整 | 多 | 过 <minute> | <minute> [钟] | 差 <short:minute>]", _chinese),
    ("差 <short:minute> <hour:n> 点", _chinese),
    ("<digits> [<half>]", lambda m: _digits(m, sure=False)),
    ("<hour:n> ([[<oh> | -] <minute:n>] <half> | oclock [<half>] | o clock)", _spoken),
    ("[12] (noon | midday)", When(times=(TimeOfDay(12, exact=True),))),
    ("[12] midnight", When(times=(TimeOfDay(12, part="night"),))),
    n=COUNT,
    minute=_MINUTES,
    digits=DIGIT_RUN,
    half=_HALF,
    oh=phrases("oh | o"),
)
_CLOCK = Rules[When](
    ("<plain>", lambda m: m.plain),
    ("<past> (past | after | <to>) (<hour:plain> | <hour:bare>)", _past_or_to),
    ("(at | @) [about | around] <bare> [hrs | h] | (around | by) <bare>", _unmarked),
    plain=_PLAIN,
    past=_PAST,
    to=phrases("to"),
    bare=BARE_HOUR,
)


def _in_part(m: Match) -> When | None:
    when: When = m.clock or m.bare
    # 下午3.30 is a time, and 中午35 what lunch cost.
    if m.bare and m.span.tokens[0].is_han and not re.search(r"\d\.[0-5]\d$", m.span.words):
        return None
    if m.part in ("dawn", "morning") and when.times and 12 < when.times[0].hour < 24:
        return IMPOSSIBLE
    return replace(when, part=m.part).settled


def _range(m: Match) -> When | None:
    if not (m.a.times and m.b.times):
        return IMPOSSIBLE
    opens, closes = m.a.times[0], m.b.times[0]
    if closes.exact and not (opens.exact or opens.part):
        opens = TimeOfDay.at(max((n for n in opens.readings if n < closes.readings[0]), default=opens.readings[0]))
    return When(times=(opens,), part=m.a.part, closes=closes)


_ONE_TIME = Rules[When](
    ("<clock>", lambda m: m.clock),
    ("<part:short> [的] <clock> | <part> <bare> | (<clock> | <bare>) (in the | at) <part>", _in_part),
    clock=_CLOCK,
    short=SHORT_PART,
    part=PART,
    bare=BARE_HOUR,
)


def _named_zone(text: Text, at: int) -> Iterator[tuple[int, When]]:
    """The names of places are loaded only once "time" or a tz name shows that one may be meant."""
    if text[at].is_latin and "/" in text[at].word:
        yield at + 1, next((When(zone=zone) for end, zone in PLACE.at(text, at) if end == at + 1), UNREAD)
    for end in range(at + 1, at + LONGEST_NAME + 1):
        if text[end].word in ("time", "timezone", "时") and (suffix := _ZONE_WORD.at(text, end)):
            yield from ((suffix[0][0], When(zone=zone)) for stop, zone in PLACE.at(text, at) if stop == end)


_ZONE_WORD = phrases("time [zone] | timezone | 时间 | 时区")
NAMED_ZONE = Terminal(_named_zone)
_SHORT_ZONE = phrases(
    """(utc | gmt) [(+ | -) <digits>] | est | edt | et | pst | pdt | pt | mst | mdt | cdt | cet | cest | bst | jst | kst
    | hkt | sgt | aest | aedt | eastern | pacific | central""",
    digits=DIGIT_RUN,
)


def _zone_after(text: Text, at: int) -> Iterator[tuple[int, When]]:
    """What follows a time of day and may be its zone. One that is not known is still not dropped."""
    for end, _ in _SHORT_ZONE.at(text, at)[:1]:
        yield end, next((When(zone=zone) for stop, zone in PLACE.at(text, at) if stop == end), UNREAD)
    yield from NAMED_ZONE.at(text, at)
    start = at + (text[at].word == "in")
    if not text[start].is_latin or text[start].word in _NOT_A_PLACE:
        return
    for end, zone in PLACE.at(text, start)[:1]:
        if start > at or text[end].is_mark or text[end].word == "to":
            yield end, When(zone=zone, doubtful=True)
    for end in range(start + 1, start + 4):
        if text[end].word == "time" and all(text[n].word not in _NOT_A_PLACE for n in range(start, end)):
            yield end + 1, When(doubtful=text[start].word == "local") if text[start].word in ("my", "local") else UNREAD
    if text[at].word in ("ist", "cst", "ct", "mt", "ast", "wib", "msk", "eet", "nzst", "nzdt", "sast", "gst", "brt"):
        yield at + 1, UNREAD


_NOT_A_PLACE = frozenset(
    ("to", "about", "that", "its", "it", "for", "and", "remind", "every", "on", "the", "of", "am", "pm")
)


def _zoned(m: Match) -> When | None:
    when: When = m.when
    return when.plus(m.zone) if m.zone else when


_TIMES = Rules[When](
    ("<one>", lambda m: m.one),
    (f"[from | 从] (<a:one> | <a:bare>) {TO} <b:one> [之间] | from (<a:one> | <a:bare>) {TO} <b:bare>", _range),
    ("between (<a:one> | <a:bare>) and (<b:one> | <b:bare>)", _range),
    ("<bare> (or | 或 | 或者) <one> | <one> (or | 或 | 或者) (<one> | <bare>)", UNREAD),
    (
        "早晚 [各] <clock>",
        lambda m: When(times=tuple(replace(t, part=part) for t in m.clock.times for part in ("morning", "night"))),
    ),
    one=_ONE_TIME,
    bare=BARE_HOUR,
    clock=_CLOCK,
)
CLOCK = Rules[When](
    ("<when> [左右 | 前后 | 之前 | 以前 | 前 | 的时候 | 准时 | sharp | ish] [<zone>]", _zoned),
    when=_TIMES,
    zone=Terminal(_zone_after),
)
