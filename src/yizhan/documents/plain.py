"""Plain text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from yizhan.documents.decoding import decode_text
from yizhan.documents.lines import chapter_level, rejoin_all, starts_item
from yizhan.documents.outline import Outline, width

_UNDERLINE = re.compile(r"\s*([=-])\1{2,}\s*")
_FIELD = re.compile(r"[^:：,，.。]{1,20}(?:: |：)")
_NARROWEST_WRAP, _WIDEST_WRAP = 36, 170


def read(data: bytes, outline: Outline) -> None:
    add_text(decode_text(data), outline)


def add_text(whole: str, outline: Outline) -> None:
    outline.expect(len(whole))
    for start, block in _blocks(whole.split("\n")):
        if len(block) > 1 and width(block[0]) < 80 and (rule := _UNDERLINE.fullmatch(block[1])):
            outline.heading(1 if rule[1] == "=" else 2, block[0])
            start, block = start + 2, block[2:]
        for offset, text in unwrap(block):
            if level := chapter_level(text):
                outline.heading(level, text)
            elif not _UNDERLINE.fullmatch(text):
                outline.paragraph(text, fallback=f"line {start + offset + 1}")


def _blocks(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    start = 0
    for number, line in enumerate([*lines, ""]):
        if not line.strip():
            if number > start:
                yield start, lines[start:number]
            start = number + 1


def unwrap(lines: list[str]) -> list[tuple[int, str]]:
    """The paragraphs in a run of lines, each with the index of its first line."""
    margin = max((width(line.rstrip()) for line in lines), default=0)
    starts: list[int] = []
    for number, line in enumerate(lines):
        if not number or not _was_wrapped(lines[number - 1].rstrip(), line, margin, starts[-1] < number - 1):
            starts.append(number)
    spans = pairwise([*starts, len(lines)])
    return [(start, rejoin_all(lines[start:end]) if end > start + 1 else lines[start]) for start, end in spans]


def _was_wrapped(line: str, following: str, margin: int, after_wrap: bool) -> bool:
    """A line was wrapped if the next word would not have fitted on it."""
    if not _NARROWEST_WRAP <= margin <= _WIDEST_WRAP or starts_item(following) or following.startswith("\u3000"):
        return False
    if "\t" in line.strip() or (_FIELD.match(line) and _FIELD.match(following)):
        return False
    if line.endswith(tuple("。！？；：")):
        return after_wrap and width(line) >= margin - 1
    word = following.split()[0]
    # Wrapping by character count leaves lines of mixed Chinese and Latin text uneven.
    needed = len(word) + 1 + margin // 10 if word.isascii() and line.isascii() else margin // 3
    return width(line) + needed > margin
