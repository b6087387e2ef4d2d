"""Lengths of time."""

from dataclasses import replace
from decimal import Decimal
from typing import cast

from yizhan.grammar.numbers import COUNT, NUMBER
from yizhan.grammar.rules import Match, Rules, phrases
from yizhan.grammar.when import Duration

WEEK = "(周 | 星期 | 礼拜)"

UNIT = Rules[str](
    ("秒 [钟] | s | sec | secs | second | seconds", "second"),
    ("分 [钟] | m | min | mins | minute | minutes", "minute"),
    ("小时 | 钟头 | h | hr | hrs | hour | hours", "hour"),
    ("天 | d | day | days", "day"),
    (f"{WEEK} | wk | wks | week | weeks", "week"),
    ("月 | month | months", "month"),
    ("年 | yr | yrs | year | years", "year"),
)


def duration(count: Decimal | int, unit: str) -> Duration:
    if unit in ("month", "year"):
        months = count * (12 if unit == "year" else 1)
        return Duration(months=int(months), days=int(months % 1 * 30), unit=unit)
    seconds = int(count * {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604_800}[unit])
    in_days = unit in ("day", "week") and not seconds % 86400
    return Duration(days=seconds // 86400, unit=unit) if in_days else Duration(seconds=seconds, unit=unit)


def _counted(m: Match) -> Duration | None:
    # 3月 is March, 2026年 a year, and 十分 "very".
    words = m.span.words
    if (words.endswith("月") and "个" not in words) or (words.endswith("年") and 1900 < (m.n or 0) < 2200):
        return None
    if (words == "十分" and m.span.after.word != "后") or (m.n or 0) > 10**9:
        return None
    return duration((1 if m.n is None else m.n) + (Decimal("0.5") if m.half else 0), m.unit)


_PIECE = Rules[Duration](
    ("<n> [个] [<half>] [- | more] <unit> | <n> [个] <unit> <half> | (a | an) <unit> [<half>]", _counted),
    ("半 [个] <unit> | [a] half [a | an] <unit>", lambda m: duration(Decimal("0.5"), m.unit)),
    ("[a] couple [of] <unit>", lambda m: duration(2, m.unit)),
    ("<n> 刻钟 | [a] quarter of an hour", lambda m: duration(15 * min(m.n or 1, 99), "minute")),
    ("a fortnight", duration(2, "week")),
    n=NUMBER,
    unit=UNIT,
    half=phrases("半 | and a half"),
)


def _sum(m: Match) -> Duration | None:
    if m.b is None:
        return cast(Duration, m.a)
    if m.b.length >= duration(1, m.a.unit).length:
        return None
    return Duration(m.a.months + m.b.months, m.a.days + m.b.days, m.a.seconds + m.b.seconds, m.a.unit)


def _with_minutes(m: Match) -> Duration | None:
    fits = m.a.unit == "hour" and m.n < 60 and m.span.tokens[-1].glued and m.span.tokens[-2].word == "h"
    return replace(m.a, seconds=m.a.seconds + m.n * 60) if fits else None


DURATION = Rules[Duration](
    ("<a:piece> [[and | 零 | 又] <b:piece>]", _sum), ("<a:piece> <n>", _with_minutes), piece=_PIECE, n=COUNT
)
