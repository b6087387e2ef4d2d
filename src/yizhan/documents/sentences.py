"""Where sentences end, in Chinese and English."""

import re
from collections.abc import Iterator

_END = re.compile(r"""(?:[。！？｡]+[!?]*|[.!?]+)[”’"'」』）)\]】》]*|\n""")
_WORD_BEFORE = re.compile(r"(?<![\w.'’])[A-Za-z][A-Za-z.]*$")
_LIST_NUMBER = re.compile(r"\s*(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z])")
_NEXT = re.compile(r"\s*(\S?)")
_NEXT_WORD = re.compile(r"\s*([A-Za-z]+)\b(?!\.)")
_BEFORE_A_NAME = re.compile(r"mr|mrs|ms|dr|prof|st|mt|ft|gen|col|lt|capt|sgt|rev|hon|sen|gov|vs?|cf|e\.g|i\.e|viz")
_BEFORE_A_NUMBER = re.compile(
    r"nos?|figs?|vol|pp?|ch|sec|art|ext|tel|rm|approx|ca?|est|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
_MAY_END = re.compile(r"(?:[a-z]{1,2}\.)*[a-z]|etc|inc|ltd|co|corp|bros|jr|sr|dept|ave|al")
_OPENER = re.compile(
    r"The|An?|Th(?:is|at|ese|ose|ey|ere|en)|Its?|H(?:e|is|er|owever)|She|We|Our|Your?|I[nf]?|On|A[st]|For|But"
    r"|After|When|Please|All|Each"
)
_LONGEST_TITLE = 40


def split_sentences(text: str) -> list[str]:
    """Each is an exact piece of the text, less the space around it. A line break always ends one."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for mark in _END.finditer(text):
        if _ends_sentence(text, start, mark):
            end = _past_own_quotes(text, start, mark)
            yield from _trimmed(text, start, end)
            start = end
    yield from _trimmed(text, start, len(text))


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    piece = text[start:end]
    if piece.strip():
        yield end - len(piece.lstrip()), start + len(piece.rstrip())


def _past_own_quotes(text: str, start: int, mark: re.Match[str]) -> int:
    """Chinese puts no space between sentences, so a straight quote after the stop may open the next one."""
    opens_next = not mark[0].isascii() and mark[0].endswith('"') and text.count('"', start, mark.end()) == 1
    return mark.end() - (
        opens_next and text[mark.end() : mark.end() + 1].isalnum() and '"' not in text[max(start - 200, 0) : start]
    )


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    if mark[0] == "\n":
        return True
    after = text[mark.end() : mark.end() + 1]
    before = text[max(start, mark.start() - _LONGEST_TITLE) : mark.start()]
    if (after and after in "，、；,;") or mark[0].endswith("》") or before.rfind("《") > before.rfind("》"):
        return False
    if mark[0][0] not in ".!?":
        return True
    if after and not after.isspace():
        return mark[0][0] != "." and _is_han(after) and _is_han(before[-1:])
    following = match[1] if (match := _NEXT.match(text, mark.end())) else ""
    if following.islower():
        return False
    return mark[0] != "." or _is_full_stop(before, following, _NEXT_WORD.match(text, mark.end()))


def _is_full_stop(before: str, following: str, next_word: re.Match[str] | None) -> bool:
    if _LIST_NUMBER.fullmatch(before):
        return False
    word = match[0].lower() if (match := _WORD_BEFORE.search(before)) else ""
    if _BEFORE_A_NAME.fullmatch(word) or (following.isdigit() and _BEFORE_A_NUMBER.fullmatch(word)):
        return False
    if _MAY_END.fullmatch(word):
        return bool(next_word and _OPENER.fullmatch(next_word[1]))
    return True


def _is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"
