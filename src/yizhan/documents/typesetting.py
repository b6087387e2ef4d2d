"""Undoes what typesetting adds to a text: running headers and footers, page numbers, and hyphens that break words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from yizhan.documents.page import Page, Row, Span, rows_of

_PAGE_NUMBER = re.compile(
    r"(?i)[-–— ]*(?:page|第)? ?(?:\d{1,4}|(?-i:[ivx]{1,5})) ?页? ?(?:(?:/|of|[,，]? ?共) ?\d+ ?页?)?[-–— ]*"
)
_EDGE, _MARGIN, _WIDE_MARGIN = 0.04, 0.07, 0.2
_NUMBER = re.compile(r"\d{1,6}")
_NOT_A_WORD = str.maketrans(dict.fromkeys("0123456789.,;:!?()[]\"'/*“”‘’—", " "))
_LAST_WORD, _FIRST_WORD = re.compile(r"([A-Za-z]+)-$"), re.compile(r"[a-z]+")


def take_running_text(pages: list[Page], body_size: float) -> dict[int, list[Span]]:
    """Takes headers, footers and page numbers off the pages. Returns the first of each, by its index in `pages`."""
    margins = [list(_margin_rows(page)) for page in pages]
    found: dict[tuple[str, bool], list[tuple[int, Span]]] = defaultdict(list)
    for index, (page, rows) in enumerate(zip(pages, margins, strict=True)):
        for span in (span for row in rows for span in row):
            for key in _keys(span, page, body_size):
                found[key, span.y < page.height / 2].append((index, span))
    running: dict[Span, bool] = {}
    for (_, at_top), places in found.items():
        by_height = sorted((span.y - (0 if at_top else pages[index].height), index) for index, span in places)
        alike = {index for pair in pairwise(by_height) if pair[1][0] - pair[0][0] < body_size for _, index in pair}
        if len(alike) > 1:
            for index, span in places:
                if index in alike:
                    running[span] = running.get(span, True) and index == min(alike)
    firsts: dict[int, list[Span]] = defaultdict(list)
    for index, (page, rows) in enumerate(zip(pages, margins, strict=True)):
        taken = set()
        for row in rows:
            numbers = [span for span in row if _is_page_number(span.text, len(pages))]
            # One repeated value does not make a table's row a footer.
            if len(row) == len(numbers) == 1 or _is_running(row, running, page) or _is_imprint(row, page, body_size):
                taken |= set(row)
                firsts[index] += [span for span in row if running.get(span, True) and span not in numbers]
        page.spans = [span for span in page.spans if span not in taken] if taken else page.spans
    return firsts


def _is_page_number(text: str, pages: int) -> bool:
    """On a lone page a bare number may be the content."""
    return bool(_PAGE_NUMBER.fullmatch(text)) and (pages > 1 or not text.isalnum() or "页" in text)


def _is_running(row: Row, running: dict[Span, bool], page: Page) -> bool:
    repeated = sum(span in running for span in row)
    is_outermost = not 0.1 < row[0].y / page.height < 0.9
    return repeated == len(row) or (repeated > 0 and len(row) <= 3 and is_outermost)


def _is_imprint(row: Row, page: Page, body_size: float) -> bool:
    """Small type at the very edge, as a browser prints its date and address, even on a lone page."""
    return all(span.size < 0.9 * body_size for span in row) and not _EDGE < row[0].y / page.height < 1 - _EDGE


def _margin_rows(page: Page) -> Iterator[Row]:
    """The few rows at the top and the bottom that a gap parts from the rest of the page."""
    rows = rows_of(page.spans)
    if page.aside and len(rows) < 4:
        yield from rows
        return
    tables = [table.y for table in page.tables]
    for edge, inward in ((0, rows), (page.height, rows[::-1])):
        depths = [abs(row[0].y - edge) for row in inward[:5]]
        limit = min([_WIDE_MARGIN * page.height, *(abs(y - edge) for y in tables)])
        count = 0
        for number, (depth, next_depth) in enumerate(pairwise([*depths, page.height][:5]), 1):
            is_outer = depth < _MARGIN * page.height and len(inward[number - 1]) == 1
            is_apart = next_depth - depth > (1.9 if depth < 0.12 * page.height else 2.6) * inward[number - 1][0].size
            if depth < limit and (is_outer or is_apart) and (not count or depth < 0.12 * page.height):
                count = number
        yield from inward[:count]


def _keys(span: Span, page: Page, body_size: float) -> Iterator[str]:
    """The text as it is, and with each number counted from the page's own, as a page number would be."""
    yield span.text
    if span.size < 1.15 * body_size:
        for number in list(_NUMBER.finditer(span.text))[-6:]:
            yield f"{span.text[: number.start()]}\0{int(number[0]) - page.number}\0{span.text[number.end() :]}"


def mark_soft_hyphens(lines: list[Span]) -> None:
    """Marks the hyphens that only break a word, which the document's other words tell from those in "full-time"."""
    breaks = {
        line: (head[1].lower(), tail[0])
        for line, below in pairwise(lines)
        if line.text.endswith("-")
        and (head := _LAST_WORD.search(line.text[-40:]))
        and (tail := _FIRST_WORD.match(below.text))
    }
    if not breaks:
        return
    whole = "".join(line.text + ("\0" if line in breaks else " ") for line in lines)
    words = set(" ".join(set(whole.lower().split())).translate(_NOT_A_WORD).split())
    if any(head + tail in words for head, tail in breaks.values()):
        for line, (start, end) in breaks.items():
            if start + end in words or (f"{start}-{end}" not in words and not {start, end} <= words):
                line.text = line.text[:-1] + "\xad"
