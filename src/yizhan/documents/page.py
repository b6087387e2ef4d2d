"""Text as it sits on a page, and how to undo what typesetting added to it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from yizhan.documents.lines import starts_item
from yizhan.documents.outline import width
from yizhan.documents.tables import Grid

_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(?:page|第)? ?\d{1,4} ?页? ?(?:(?:/|of|[,，]? ?共) ?\d+ ?页?)?[-–— ]*")
_MARGIN = 0.08
_COUNTER = re.compile(r"^\d+ | \d+$|\d+(?= ?(?:/|of|页))")
_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
_BROKEN_WORD = re.compile(r"([A-Za-z]+)-\n([a-z]+)")


@dataclass(frozen=True)
class Span:
    text: str
    left: float
    right: float


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]
    """Runs of text with wide gaps between them."""
    top: float
    size: float
    bold: bool = False

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)

    @property
    def left(self) -> float:
        return self.spans[0].left

    @property
    def right(self) -> float:
        return self.spans[-1].right


@dataclass(frozen=True)
class Table:
    grid: Grid
    top: float


@dataclass(frozen=True)
class Page:
    where: str
    width: float
    height: float
    items: list[Line | Table]
    """In reading order."""

    @property
    def lines(self) -> list[Line]:
        return [item for item in self.items if isinstance(item, Line)]


def spans_of(pieces: list[Span], gap: float) -> tuple[Span, ...]:
    """Join a line's pieces, left to right, except across gaps wider than `gap`. A bullet stays with its text."""
    spans = pieces[:1]
    for piece in pieces[1:]:
        last = spans[-1]
        is_bullet = len(spans) == 1 and len(last.text) < 5 and starts_item(last.text + " ")
        if is_bullet or piece.left - last.right < gap:
            spans[-1] = Span(f"{last.text} {piece.text}", last.left, piece.right)
        else:
            spans.append(piece)
    return tuple(spans)


def strip_headers_footers(pages: list[Page]) -> list[Page]:
    """Drops page numbers, and running headers and footers except on the first page."""
    if len(pages) < 2:
        return pages
    marks = [
        {line: _COUNTER.sub("", line.text) for line in page.lines if not _MARGIN < line.top / page.height < 1 - _MARGIN}
        for page in pages
    ]
    pages_with = Counter(mark for found in marks for mark in set(found.values()) if width(mark) < 80)
    kept = []
    for number, (page, found) in enumerate(zip(pages, marks, strict=True)):
        foot = [line for line in page.lines[-1:] if line.top > 0.8 * page.height]
        dropped = [line for line in [*found, *foot] if _PAGE_NUMBER.fullmatch(line.text)]
        dropped += [line for line, mark in found.items() if number and pages_with[mark] > 1]
        kept.append(replace(page, items=[item for item in page.items if item not in dropped]))
    return kept


def with_soft_hyphens(pages: list[Page]) -> list[Page]:
    """Marks the hyphens that only break a word, which the document's other words tell from those in "full-time"."""
    lines = [line for page in pages for line in page.lines]
    breaks = {
        line: (match[1].lower(), match[2])
        for line, below in pairwise(lines)
        if line.text.endswith("-") and (match := _BROKEN_WORD.search(f"{line.text}\n{below.text}"))
    }
    words = set(_WORD.findall(_BROKEN_WORD.sub("", "\n".join(line.text for line in lines)).lower()))
    if not any(head + tail in words for head, tail in breaks.values()):
        return pages
    soft = {
        line: replace(line, spans=(*line.spans[:-1], replace(line.spans[-1], text=line.spans[-1].text[:-1] + "\xad")))
        for line, (head, tail) in breaks.items()
        if head + tail in words or (f"{head}-{tail}" not in words and not {head, tail} <= words)
    }
    return [
        replace(page, items=[soft.get(item, item) if isinstance(item, Line) else item for item in page.items])
        for page in pages
    ]
