"""Arabic and Hebrew, which a PDF stores in the order that they are seen and not the order that they are read."""

import re

from yizhan.documents.pdf.native import Integers, Mask

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LEFT_TO_RIGHT = re.compile(rf"[^\W\d_{_LETTERS}]")
_PHRASE = re.compile(rf"[{_LETTERS}](?:(?:[\W\d]|[{_LETTERS}])*[{_LETTERS}])?")
_NUMBER = r"[%$€£₪]?\d+(?:[.,:/\u066b\u066c-]\d+)*[%$€£₪]?"
_EMBEDDED = re.compile(rf"(?:[^\W{_LETTERS}]+[ .,:/@&'-]+)*[^\W{_LETTERS}]*{_LEFT_TO_RIGHT.pattern}|{_NUMBER}")
"""In reversed text: a phrase that ends in a left-to-right letter, or a number."""
_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\S)[(\[](?!\w)")
"""Some files give a bracket's shape and others its meaning, so the side of the word that it is on decides."""
_MIRRORED = str.maketrans("()[]", ")(][")


def is_right_to_left(codes: Integers) -> Mask:
    letters = (codes >= 0x590) & (codes <= 0x8FF)
    return letters | ((codes >= 0xFB1D) & (codes <= 0xFDFF)) | ((codes >= 0xFE80) & (codes <= 0xFEFF))


def reads_leftwards(text: str) -> bool:
    count = 0 if text.isascii() else len(_RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > len(_LEFT_TO_RIGHT.findall(text))


def in_reading_order(seen: str) -> str:
    """`seen` has a line's characters from left to right."""
    return _reversed(seen) if reads_leftwards(seen) else _PHRASE.sub(lambda phrase: _reversed(phrase[0]), seen)


def _reversed(seen: str) -> str:
    text = _EMBEDDED.sub(lambda run: run[0][::-1], seen[::-1])
    return _BACKWARD_BRACKET.sub(lambda bracket: bracket[0].translate(_MIRRORED), text)
