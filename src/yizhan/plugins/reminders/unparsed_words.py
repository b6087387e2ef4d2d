"""Notices words that qualify a time but were not read, so that ringing at the part that was read would be wrong."""

from collections.abc import Sequence

from yizhan.core.dates import EN_WEEKDAY, ZH_WEEK
from yizhan.core.numerals import EN_SMALL, ZH_COUNT
from yizhan.core.wording import blank, pattern
from yizhan.plugins.reminders.time_phrases import TimePhrase
from yizhan.plugins.reminders.when import TimeSpec

SKIPPED_DAYS = (
    rf"(?:周末|假日|休息日|{ZH_WEEK}[一二三四五六日天]{{1,2}})就?(?:不用|不要|不提醒|别|跳过)"
    rf"|\b(?:not|skip(?:ping)?) (?:on |at )?(?:week|holiday|{EN_WEEKDAY})"
)
A_WHILE = r"稍后|[等待过]一?[会下]儿?(?:再说)?|晚一?点|\blater\b"
_EXCEPT = r"除了|除外|\b(?:except|excluding|unless)\b"
_LUNAR = r"农历|阴历|[正腊]月|初[一二三四五六七八九十]|(?:春|中秋|端午|清明|元宵)节?(?:那天|当天|前|后| *$)|\blunar\b"
_FESTIVAL = (
    r"(?:春节|中秋|端午|清明|元宵|七夕|除夕|重阳|冬至|[^ ]{2}节|生日)"
    r"|\b(?:easter|thanksgiving|halloween|christmas|valentine's|payday|(?:my|his|her) birthday)\b"
)
_ZONE = r"[^\x00-\x7f]{1,3}(?:[国洲部岸地兰亚坡斯尔]|[东西]区)时间|\b(?:utc|gmt) ?[+-]"
_ZONE_AFTER = (
    r"(?:[cim]st|[cm]dt|ae[sd]t|[cm]t)\b"
    r"|(?!(?:on|in|its|the|this|that|my|some|a|one|to|about|for|of)\b)[a-z]+ time(?= (?:to|about|on\b)|[,.)]|$)"
)
_TIME_START = rf"{ZH_COUNT}|{EN_SMALL}|[今明后上中下早晚]|{ZH_WEEK}|{EN_WEEKDAY}|\b(?:at|on|in|next|to(?:m|n|d))"
_JUST_BEFORE = rf"(?:或者?是?|还是|\bor|每个?季度[初末]?的?|[前后]一天|{_ZONE}) ?$"
_JUST_AFTER = (
    rf"[ ,]*(?:(?:或者?是?|还是|or )(?:{_TIME_START})|(?:的?[前后]|(?<=前)){ZH_COUNT}天"
    rf"|(?:the )?(?:day|night|week) (?:before|after)\b)| ?\(?(?:{_ZONE}|{_ZONE_AFTER})"
)
_REPEAT_BEFORE = r"\b(?:(?:twice|times|once) an? (?:day|week|month)|every quarter) $"
_COUNTED = rf"(?:共|重复|连续|提醒){ZH_COUNT}次|, ?(?:\d+|{EN_SMALL}) times\b"
_OPENING = r"[ ,]*(?:on|in|at|every|each|next|after|before|until|when|once|twice|(?:and )?\d[\d:.]* to)\b"


def qualifies_the_time(folded: str, used: Sequence[TimePhrase], when: TimeSpec) -> bool:
    """A choice, an exception, a count, another calendar or an unknown time zone."""
    rest = folded
    for phrase in used:
        rest = blank(rest, phrase.start, phrase.end)
    if pattern(f"{_LUNAR}|{_EXCEPT}").search(rest):
        return True
    if when.unit and (pattern(SKIPPED_DAYS).search(folded) or pattern(_COUNTED).search(rest)):
        return True
    return any(_is_qualified(folded, phrase, when) for phrase in used)


def _is_qualified(folded: str, phrase: TimePhrase, when: TimeSpec) -> bool:
    preceding = folded[max(0, phrase.start - 30) : phrase.start]
    if pattern(f"{_JUST_BEFORE}|{_REPEAT_BEFORE}").search(preceding) or pattern(_JUST_AFTER).match(folded, phrase.end):
        return True
    # With no day of its own, a time beside the name of a day is on that day.
    return not (when.has_day or when.delay) and bool(
        pattern(rf"(?:{_FESTIVAL}|[那当]天)的? ?$").search(preceding)
        or pattern(rf" on (?:{_FESTIVAL})").match(folded, phrase.end)
    )


def stands_for_a_time(tail: str, before: str, when: TimeSpec) -> bool:
    """Whether words that we cannot read stand where a time would: "on Easter", 下班后."""
    return bool(pattern(_OPENING).match(tail)) or bool(
        not when.has_time and pattern(rf"(?:[前后时]|时候|{A_WHILE})$").search(before)
    )
