"""Text as overlapping runs of a few words, which survive a change of format, layout, letter case or punctuation."""

import re
import struct
import unicodedata
import zlib
from collections.abc import Iterable, Iterator

WORDS_IN_SHINGLE = 3
CHARACTERS_IN_SHINGLE = 6
"""For Chinese and Japanese, which put no spaces between words."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_WORD = re.compile(rf"\d+(?:\.\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


def words(text: str) -> list[str]:
    """Each Chinese character counts as one."""
    return _WORD.findall(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text).casefold()))


def shingles_by_title(passages: Iterable[tuple[str, str]]) -> dict[str, bytes]:
    """From titles and texts, each title's distinct hashes in order, as 32-bit little-endian numbers. Blocks."""
    found: dict[str, dict[int, None]] = {}
    for title, text in passages:
        found.setdefault(title, {}).update(dict.fromkeys(_hashes(words(text))))
    return {title: struct.pack(f"<{len(hashes)}I", *hashes) for title, hashes in found.items()}


def _hashes(passage: list[str]) -> Iterator[int]:
    """None reaches into the next passage, so a table's rows may come in any order."""
    for start, word in enumerate(passage):
        end = start + (CHARACTERS_IN_SHINGLE if _IS_UNSPACED.match(word) else WORDS_IN_SHINGLE)
        if end <= len(passage) or not start:
            yield zlib.crc32(" ".join(passage[start:end]).encode())
