"""Numbers in digits, in Chinese and in English words."""

import re
from collections.abc import Iterator
from decimal import Decimal

from yizhan.grammar.rules import Rules, Terminal
from yizhan.grammar.tokens import FIGURE, Text

DIGITS = {
    character: value
    for value, characters in enumerate(
        ("零〇", "一壹", "二两俩贰", "三仨叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖")
    )
    for character in characters
}
_PLACES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000, "k": 1000, "万": 10_000, "w": 10_000}
NUMERALS = frozenset(DIGITS) | frozenset("十拾百佰千仟万")
_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_LONGEST = 14


def _written(text: Text, at: int) -> Iterator[tuple[int, Decimal]]:
    """Digits and Chinese numerals in any mix: 1,203.10, 一千五, 1.2万, 3k5."""
    run = ""
    for end in range(at, at + _LONGEST):
        token = text[end]
        if not (token.is_figure or token.word in NUMERALS or token.word in _PLACES) or (run and not token.glued):
            return
        run += token.word.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", token.word) else token.word
        if len(run) <= 2 * _LONGEST and (value := _chinese(run)) is not None:
            yield end + 1, value


def _chinese(run: str, ceiling: int = 10**8) -> Decimal | None:
    """Split at the largest place. `ceiling` is the place that came before, which this part must stay under."""
    place = max(run, key=lambda character: _PLACES.get(character, 0), default="")
    if place not in _PLACES:
        return _digits(run)
    size = _PLACES[place]
    before, _, after = run.partition(place)
    if size >= ceiling:
        return None
    times = _chinese(before.lstrip("零〇"), size) if before.lstrip("零〇") else Decimal(1) if size == 10 else None
    rest = _chinese(after, size) if after else Decimal(0)
    if times is None or rest is None or rest >= size:
        return None
    # 一千五 is 1,500: a lone last digit takes the next place down, unless 零 comes between.
    return times * size + (rest * (size // 10) if len(after) == 1 and after not in _PLACES else rest)


def _digits(run: str) -> Decimal | None:
    if re.fullmatch(r"零?\d+(?:\.\d+)?", run):
        return Decimal(run.lstrip("零"))
    # Two digits side by side, as in 三四, are a rough guess and not a number.
    if not run or not set(run) <= DIGITS.keys() or (len(run) == 2 and DIGITS[run[0]]):
        return None
    return Decimal("".join(str(DIGITS[digit]) for digit in run))


_ONE = Rules(*((word, n) for n, word in enumerate(_ONES, 1)))
_SMALL = Rules[int](
    ("<one>", lambda m: m.one),
    ("<tens> [[-] <one>]", lambda m: m.tens + (m.one or 0)),
    *((word, n) for n, word in enumerate(_TEENS, 10)),
    one=_ONE,
    tens=Rules(*((word, n * 10) for n, word in enumerate(_TENS, 2))),
)
_WRITTEN = Terminal(_written, NUMERALS | {FIGURE})
_HUNDREDS = Rules[Decimal](
    ("<n:written>", lambda m: m.n),
    ("<n:small>", lambda m: Decimal(m.n)),
    ("(a | <n:small> | <n:written>) hundred [[and] <small>]", lambda m: Decimal(m.n or 1) * 100 + (m.small or 0)),
    small=_SMALL,
    written=_WRITTEN,
)
NUMBER = Rules[Decimal](
    ("<n>", lambda m: m.n),
    ("(a | <n>) (thousand | grand) [[and] <rest:n>]", lambda m: (m.n or Decimal(1)) * 1000 + (m.rest or 0)),
    n=_HUNDREDS,
)
COUNT = Rules[int](("<n>", lambda m: int(m.n) if m.n < 10**9 and "." not in m.span.words else None), n=NUMBER)
"""A whole number."""
ORDINAL = Rules[int](
    ("<n> (st | nd | rd | th) | 第 <n>", lambda m: m.n),
    *((word, n) for n, word in enumerate(_ORDINALS, 1)),
    n=COUNT,
)


def _figure(text: Text, at: int) -> Iterator[tuple[int, str]]:
    yield at + 1, text[at].word


DIGIT_RUN = Terminal(_figure, frozenset({FIGURE}))
"""A figure as it was typed, such as `12:30` or `1.015,87`."""
