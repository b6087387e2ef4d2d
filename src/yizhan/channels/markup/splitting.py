"""Cuts Markdown into messages. It cuts the document, not its source, so fences, tables and emphasis stay whole."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from yizhan.channels.markup.dialects import STYLES, write
from yizhan.channels.markup.document import Block, Span, Spans, row_as_text
from yizhan.channels.markup.reading import read
from yizhan.channels.markup.styles import Markdown
from yizhan.core.channel import Limits

_SOURCE = Markdown(inert=False)
_BREAKS_BEST_FIRST = (r"\n", r"[。！？；][”’」）]?|[.!?;]\s", r"[，、\s]")
_JOINS_EMOJI = "\u200d\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"


def length(text: str, limits: Limits) -> int:
    if limits.unit == "chars" or text.isascii():
        return len(text)
    if limits.unit == "utf16":
        return len(text.encode("utf-16-le", "surrogatepass")) // 2
    return len(text.encode("utf-8", "surrogatepass"))


def split(markdown: str, limits: Limits) -> list[str]:
    """Markdown parts that each fit once rendered. There are none if it would show nothing."""
    return list(_split(markdown, limits))


@lru_cache(maxsize=16)  # A long reply is asked for again before each of its parts is sent.
def _split(markdown: str, limits: Limits) -> tuple[str, ...]:
    blocks = read(markdown)
    if _fits(blocks, limits):
        return (markdown,) if _shows(blocks) else ()
    parts = []
    while blocks:
        part, blocks = _next_part(blocks, limits)
        parts.append(part)
    return tuple(filter(None, parts))


def _shows(blocks: Sequence[Block]) -> bool:
    return any(block.text.strip() or block.inside or block.kind == "rule" for block in blocks)


def _fits(blocks: Sequence[Block], limits: Limits) -> bool:
    if limits.max_tables is not None:
        tables = {block.inside[-1].number for block in blocks if block.kind == "row"}
        if len(tables) > limits.max_tables:
            return False
    return length(write(blocks, STYLES[limits.dialect]), limits) <= limits.max_length


def _next_part(blocks: list[Block], limits: Limits) -> tuple[str, list[Block]]:
    """Written out and read again, a part can grow a little, so it is measured as it will be sent."""
    room = limits
    while True:
        head, rest = _take(blocks, room)
        part = write(head, _SOURCE) if _shows(head) else ""
        if room.max_length <= 1 or _fits(read(part), limits):
            return part, rest
        room = replace(room, max_length=room.max_length * 9 // 10)


def _take(blocks: list[Block], limits: Limits) -> tuple[list[Block], list[Block]]:
    """Whole blocks, and the start of the next if it has to be cut anyway. Always takes something."""
    count = _most(len(blocks), lambda n: _fits(blocks[:n], limits))
    if 1 < count < len(blocks) and blocks[count - 1].kind == "heading":
        return blocks[: count - 1], blocks[count - 1 :]
    head, rest = blocks[:count], blocks[count:]
    if not rest or (head and _fits(rest[:1], limits)):
        return head, rest
    block = rest[0]
    size = _most(min(len(block.text), limits.max_length), lambda n: _fits([*head, _cut(block, n)[0]], limits))
    if head and size < limits.max_length // 8:
        return head, rest
    if not size and (bare := _bare(block)) != block:
        return _take([bare, *rest[1:]], limits)
    start, end = _cut(block, _break_before(block.text, max(size, 1)))
    return [*head, start], [end, *rest[1:]] if end.spans else rest[1:]


def _most(limit: int, fits: Callable[[int], bool]) -> int:
    """Doubling first keeps the cost in step with one part, not with the whole text."""
    low = 0
    while low < limit and fits(high := min(low * 2 + 1, limit)):
        low = high
    return low + bisect_left(range(low + 1, min(low * 2 + 1, limit)), True, key=lambda n: not fits(n))


def _break_before(text: str, size: int) -> int:
    if size >= len(text):
        return size
    for pattern in _BREAKS_BEST_FIRST:
        if ends := [found.end() for found in re.compile(pattern).finditer(text, size // 2, size)]:
            return ends[-1]
    for at in range(size, size // 2, -1):
        if text[at] not in _JOINS_EMOJI and text[at - 1] != "\u200d" and not unicodedata.combining(text[at]):
            return at
    return size


def _cut(block: Block, at: int) -> tuple[Block, Block]:
    before: list[Span] = []
    after: list[Span] = []
    for text, marks in block.spans:
        if at > 0:
            before.append(Span(text[:at].removesuffix("\n") if at <= len(text) else text, marks))
        if at < len(text):
            after.append(Span(text[max(at, 0) :], marks))
        at -= len(text)
    return replace(block, spans=tuple(before)), replace(block, spans=tuple(after))


def _bare(block: Block) -> Block:
    """The same words with no structure, for a table row or a link that is too long by itself."""
    spans: Spans = block.spans
    if block.kind == "row":
        spans = (*row_as_text(block.inside[-1].header), Span("\n"), *row_as_text(block.cells))
    text = write([Block("text", spans)], STYLES["plain"])
    return Block("text", (Span(text),), blank_lines=block.blank_lines)
