"""Finds the phrases of a text that name a time: neighbouring time words, joined while they agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from yizhan.core.dates import Calendar
from yizhan.core.wording import fold, pattern, trim
from yizhan.plugins.reminders.time_words import ALONE, RULES, Rule, weekdays_between
from yizhan.plugins.reminders.when import TimeSpec

_GLUE = (
    r"(?:[ ,、的在于从起()@]|开始|\b(?:at|on|of|the|this|coming|from|starting|beginning|around|about|by|in|between"
    r"|with|an?)\b)*"
)
_AND = r"以及|还有|[和及与跟、,&/]|\band(?: again)?\b"
UNTIL = r"(?:一?直到|截止到?|\b(?:until|till|through) )"
_THROUGH = r"一?直到|截止到?|[到至~-]|\b(?:to|until|till|through|thru)\b"
_BEFORE = (
    r"(?:(?:[在于从]|等?到了?|大概|大约|@|\b(?:at|on|by|around|at about|this|coming|the|from|starting|between"
    r"|with an?)\b) ?)*$"
)
_AFTER = (
    r"(?:的时候|[之以]前|之间|前(?![往去台端])|左右|整(?![理改顿合])|准时|那天|当天|各|都|为止|\)"
    r"|(?:开始|起)(?=[,每提]|$)| sharp\b|-?ish\b)*"
)


@dataclass(frozen=True)
class TimePhrase:
    start: int
    end: int
    when: TimeSpec


def time_phrases(text: str, today: date, *, alone: bool = False) -> list[TimePhrase]:
    """`text` is folded. With `alone`, a bare length or hour counts as well."""
    phrases: list[TimePhrase] = []
    ending = False
    for word in _words(text, Calendar(today, ahead=True), (*RULES, *ALONE) if alone else RULES):
        since = phrases[-1].end if phrases else 0
        gap = text[since : word.start]
        ending = bool(
            pattern(f"{_GLUE}(?:{_THROUGH}){_GLUE}").fullmatch(gap)
            or (ending and not gap.strip() and (word.when.times or word.when.part))
        )
        so_far = phrases[-1].when if phrases else None
        # Chinese puts the day first, so in 每天9点今天花了多少 the second day is part of the subject.
        if so_far and so_far.times and word.when.dates and not (gap.strip() or ending or text[word.start].isascii()):
            so_far = None
        if so_far and (joined := _up_to(so_far, word.when, today) if ending else _join(so_far, word.when, gap)):
            phrases[-1] = TimePhrase(phrases[-1].start, word.end, joined)
        elif (word.when.dates or word.when.impossible) and (last := pattern(f"{UNTIL}$").search(gap)):
            until = TimeSpec(until=word.when.dates[0]) if word.when.dates else word.when
            phrases.append(TimePhrase(since + last.start(), word.end, until))
        else:
            opening = pattern(_BEFORE).search(gap)
            phrases.append(replace(word, start=since + opening.start()) if opening else word)
    return [replace(phrase, end=_closing(text, phrase.end)) for phrase in phrases]


def only_time(text: str, today: date) -> TimeSpec | None:
    """The time, if the text says nothing else."""
    text = trim(
        fold(text),
        r"那就?|就|改[到成为]|\b(?:make it|for|to|actually|ok|no)\b",
        r"[吧啊呀了哦]|就?[好行]|\b(?:please|instead|then)",
    )
    found = time_phrases(text, today, alone=True) if len(text) < 100 else []
    return found[0].when if len(found) == 1 and (found[0].start, found[0].end) == (0, len(text)) else None


def _closing(text: str, end: int) -> int:
    found = pattern(_AFTER).match(text, end)
    return found.end() if found else end


def _words(text: str, calendar: Calendar, rules: Sequence[Rule]) -> Iterator[TimePhrase]:
    """At each place the longest reading wins, and of equal ones the first."""
    compiled = [(pattern(source).match, read) for source, read in rules]
    place = 0
    while place < len(text):
        found = [(match, read) for matcher, read in compiled if (match := matcher(text, place))]
        if not found:
            skipped = pattern(r"(?s)[a-z]+|\d+|.").match(text, place)
            place = skipped.end() if skipped else len(text)
            continue
        match, read = max(found, key=lambda pair: pair[0].end())
        try:
            when = read(match, calendar)
        except (ValueError, OverflowError):
            when = TimeSpec(impossible=True)
        if when.is_too_far(calendar.today):
            when = TimeSpec(impossible=True)
        if when != TimeSpec():
            yield TimePhrase(place, match.end(), when)
        place = match.end()


def _join(so_far: TimeSpec, word: TimeSpec, gap: str) -> TimeSpec | None:
    if not pattern(f"{_GLUE}(?:(?:{_AND}){_GLUE})?").fullmatch(gap):
        return None
    if word.times and so_far.part:
        word = replace(word, times=(replace(word.times[0], part=so_far.part),))
    # A part of the day after "and" opens a new time: 早上8点和晚上9点.
    opens = bool(word.part and so_far.times and so_far.times[-1].part)
    follows = bool(word.times and so_far.times and so_far.times[-1].part != so_far.part)
    listed = opens or follows or bool(pattern(_AND).search(gap)) or bool(word.weekdays and so_far.weekdays)
    if word.part and so_far.times and not so_far.times[-1].part and not pattern(_AND).search(gap):
        so_far, listed = replace(so_far, times=(*so_far.times[:-1], replace(so_far.times[-1], part=word.part))), True
    return so_far.plus(word, listed=listed)


def _up_to(so_far: TimeSpec, word: TimeSpec, today: date) -> TimeSpec | None:
    if word.weekdays and so_far.weekdays:
        return replace(
            so_far, unit="week", weekdays=so_far.weekdays[:-1] + weekdays_between(so_far.weekdays[-1], word.weekdays[0])
        )
    if word.weekdays and so_far.unit:
        return replace(so_far, until=today + timedelta((word.weekdays[0] - today.weekday()) % 7))
    if word.dates:
        return replace(so_far, until=word.dates[0])
    if word.part and so_far.times:
        return replace(so_far, part=word.part)
    if word.times and so_far.times:
        part = so_far.part if so_far.part != so_far.times[-1].part else ""
        return replace(so_far, closes=replace(word.times[0], part=part))
    return None
