"""Hides phone, ID and card numbers. A number is hidden only if its shape or checksum says what it is."""

import re
import unicodedata
from collections.abc import Callable, Collection
from datetime import date
from functools import cache

from yizhan.plugins.masking.config import Masked

SHOWN_DIGITS = 4
ID_WEIGHTS = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)
ID_CHECKS = "10X98765432"

# Not part of a longer number, a code or an amount.
_START = r"(?<![0-9A-Z_¥$€£])(?<![0-9]\.)(?<![¥$€£] )(?<![A-Z]-)"
_END = r"(?![0-9A-Z_%]|\.[0-9]| ?(?:元|块|圆|美元|万|亿|YUAN|RMB|CNY|USD|DOLLARS))"
_SHAPES: dict[Masked, str] = {
    "id": r"[1-8]\d{5}[ -]?(?:19|20)\d{6}[ -]?\d{3}[\dX]|(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}",
    "card": r"\d{4}([ -])\d{4}\1\d{4}\1\d{4}(?:\1\d{1,3})?|3\d{3}([ -])\d{6}\2\d{4,5}|\d{15,19}",
    "phone": (
        r"(?:(?:\+|00)?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
        r"|(?<![0-9)])\+[1-9]\d{0,2}(?:[ -]\(\d{1,4}\))?(?:[ -]\d{1,10}){1,5}|(?<![0-9)])\+[1-9]\d{9,13}"
        r"|(?:0[1-9]\d{1,2}[ -]|\(0[1-9]\d{1,2}\) ?)[2-9]\d{2,3}[ -]?\d{4}"
        r"|(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])[2-9]\d\d[.-]\d{4}"
    ),
}
_LABEL = r"(?i)(tel|phone|mobile|id|card|qq|vx|wx)(?=\d)"
_ISSUER = r"(?:4|5[1-5]|2[2-7]|35|6[0245])\d{14,18}|3[0678]\d{12}|3[47]\d{13}"


def mask(text: str, kinds: Collection[Masked]) -> str:
    """Each number becomes stars and its last four characters."""
    if not kinds or not re.search(r"\d{3}|\d\d \d\d", text):
        return text
    checks: dict[Masked, Callable[[str], bool]] = {"id": _is_id, "card": _is_card, "phone": _is_phone}
    # The same length as the text, so that a place in one is a place in the other.
    plain = re.sub(_LABEL, lambda label: " " * len(label[0]), text.translate(_plain_forms()))
    hidden = list(text)
    for kind in (kind for kind in checks if kind in kinds):
        for found in re.finditer(f"{_START}(?:{_SHAPES[kind]}){_END}", plain, re.ASCII):
            places = [at for at in range(*found.span()) if plain[at].isalnum()]
            digits = "".join(plain[at] for at in places)
            if kind == "card" and not _is_card(digits) and found[1]:
                places, digits = places[:16], digits[:16]  # The last group was the month it expires.
            if checks[kind](digits):
                for at in places[:-SHOWN_DIGITS]:
                    hidden[at] = "*"
    return "".join(hidden)


def _is_id(number: str) -> bool:
    """A Chinese resident's number. An American social security number has only its shape to go by."""
    if len(number) != len(ID_WEIGHTS) + 1:
        return True
    try:
        date(int(number[6:10]), int(number[10:12]), int(number[12:14]))
    except ValueError:
        return False
    return (
        ID_CHECKS[sum(int(digit) * weight for digit, weight in zip(number, ID_WEIGHTS, strict=False)) % 11]
        == number[-1]
    )


def _is_card(number: str) -> bool:
    luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(number)))
    return luhn % 10 == 0 and re.fullmatch(_ISSUER, number) is not None


def _is_phone(number: str) -> bool:
    return 10 <= len(number) <= 15


@cache
def _plain_forms() -> dict[int, str]:
    """Full-width and lower-case characters, and the spaces and dashes that phones paste, as plain capitals."""
    wide = {
        code: unicodedata.normalize("NFKC", chr(code)).upper() for code in [*range(97, 123), *range(0xFF01, 0xFF5F)]
    }
    return (
        wide | dict.fromkeys(map(ord, "\u00a0\u3000"), " ") | dict.fromkeys(range(0x2010, 0x2014), "-") | {0xFFE5: "¥"}
    )
