"""Numbers in digits, Chinese or English words. The patterns have no groups, and match folded text."""

from decimal import Decimal

from yizhan.core.wording import pattern

_DIGITS = {
    character: value
    for value, characters in enumerate(
        ("零〇", "一壹", "二两俩贰", "三仨叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖")
    )
    for character in characters
}
_PLACES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000, "k": 1000, "万": 10_000, "w": 10_000}
_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS = {word: n for n, word in enumerate((*_ONES, *_TEENS), 1)} | {word: n * 10 for n, word in enumerate(_TENS, 2)}

ZH_DIGITS = "".join(_DIGITS)
ZH_PLACES = "十拾百佰千仟万"
EN_SMALL = rf"\b(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_ONES)}))?|{'|'.join(_TEENS + _ONES)})\b"
"""One to ninety-nine."""
_EN_HUNDREDS = rf"(?:(?:{EN_SMALL}|\ba) hundred(?: (?:and )?{EN_SMALL})?|{EN_SMALL})"
EN_NUMBER = rf"(?:(?:{_EN_HUNDREDS}|\ba) (?:thousand|grand)(?: (?:and )?{_EN_HUNDREDS})?|{_EN_HUNDREDS})"
ZH_COUNT = r"(?:(?<!\d)\d{1,4}(?!\d)|[零〇一二两俩三仨四五六七八九十百]{1,5})"
"""A small whole number in Chinese text, such as an hour or a day of the month."""


def number(text: str) -> Decimal | None:
    """The exact value of `1,203.10`, `一千五`, `1.2万`, `三点五` or `twenty-five`. None if it is not one number."""
    if pattern(r"(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?").fullmatch(text):
        return Decimal(text.replace(",", ""))
    if pattern(EN_NUMBER).fullmatch(text):
        return Decimal(_english(text))
    if found := pattern(rf"(.+)点([{ZH_DIGITS}]+)(万?)").fullmatch(text):
        units = _chinese(found[1])
        fraction = Decimal("0." + "".join(str(_DIGITS[digit]) for digit in found[2]))
        return None if units is None else (units + fraction) * _PLACES.get(found[3], 1)
    return _chinese(text)


def whole(text: str) -> int:
    """Raises ValueError unless the text is one whole number."""
    value = number(text)
    if value is None or value % 1:
        raise ValueError(f"{text!r} is not a whole number")
    return int(value)


def _english(text: str) -> int:
    thousands = rest = 0
    for word in text.replace("-", " ").split():
        if word == "hundred":
            rest = (rest or 1) * 100
        elif word in ("thousand", "grand"):
            thousands, rest = (rest or 1) * 1000, 0
        else:
            rest += _WORDS.get(word, 0)
    return thousands + rest


def _chinese(text: str, ceiling: int = 10**8) -> Decimal | None:
    """Split at the largest place. `ceiling` is the place that came before, which this part must stay under."""
    place = max(text, key=lambda character: _PLACES.get(character, 0), default="")
    if place not in _PLACES:
        return _digits(text)
    size = _PLACES[place]
    before, _, after = text.partition(place)
    times = _chinese(before.lstrip("零〇")) if before.lstrip("零〇") else Decimal(1) if size == 10 else None
    rest = _chinese(after, size) if after else Decimal(0)
    if times is None or rest is None or size >= ceiling or rest >= size:
        return None
    # 一千五 is 1,500: a lone last digit takes the next place down, unless 零 comes between.
    return times * size + (rest * (size // 10) if len(after) == 1 and after not in _PLACES else rest)


def _digits(text: str) -> Decimal | None:
    if pattern(r"\d+(?:\.\d+)?").fullmatch(text):
        return Decimal(text)
    # Two digits side by side, as in 三四, are a rough guess and not a number.
    if not text or not set(text) <= _DIGITS.keys() or (len(text) == 2 and _DIGITS[text[0]]):
        return None
    return Decimal("".join(str(_DIGITS[digit]) for digit in text))
