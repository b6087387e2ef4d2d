"""Recovers paragraphs, headings and tables from where text sits on pages. For PDFs and OCR alike."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from yizhan.documents.columns import arrange
from yizhan.documents.lines import chapter_level, may_be_heading, rejoin_all, starts_item
from yizhan.documents.outline import Outline
from yizhan.documents.page import Page, Span, Table, rows_of
from yizhan.documents.page_tables import has_bold_header, is_amount
from yizhan.documents.tables import Grid, add_table, cell
from yizhan.documents.typesetting import mark_soft_hyphens, take_running_text

_BOLD_LEVEL = 20
_MARGIN = 0.08
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|['’]?d)\b|续表|[（(]续[）)]|[接转][上下]页")
_STOPS = tuple(".!?。！？:：")


@dataclass
class _Text:
    lines: list[str]
    where: str
    level: int | None
    last: Span
    unfinished: bool = False
    """Its last line runs to the margin."""


@dataclass(eq=False)
class _Rows:
    table: Table
    wheres: list[str]


def add_pages(pages: list[Page], outline: Outline) -> None:
    sizes: Counter[int] = Counter()
    for page in pages:
        for span in page.spans:
            sizes[round(span.size)] += len(span.text)
    body_size = max(sizes, key=lambda size: sizes[size], default=0)
    running = take_running_text(pages, body_size)
    arranged = [arrange(page) for page in pages]
    mark_soft_hyphens([item for items in arranged for item in items if isinstance(item, Span)])
    blocks = _Blocks(body_size)
    for index, (page, items) in enumerate(zip(pages, arranged, strict=True)):
        blocks.add_page(page, items, running.get(index, []))
    for block in blocks.blocks:
        _add(block, outline)


def _add(block: _Text | _Rows, outline: Outline) -> None:
    if isinstance(block, _Rows):
        wheres = block.wheres
        add_table(
            outline, block.table.grid, lambda row: wheres[row - 1], marked_header=has_bold_header(block.table.grid)
        )
    elif block.level is not None:
        outline.heading(block.level, rejoin_all(block.lines), block.where)
    else:
        outline.paragraph(rejoin_all(block.lines), block.where)


class _Blocks:
    def __init__(self, body_size: float) -> None:
        self.blocks: list[_Text | _Rows] = []
        self._body_size = body_size
        self._text: _Text | None = None
        """The paragraph that the next line may continue."""
        self._open: list[_Rows] = []
        """The tables that ended the page before."""

    def add_page(self, page: Page, items: list[Span | Table], running: list[Span]) -> None:
        """`running` is header and footer text that has not been seen before."""
        self.blocks += [_Text([span.text], page.where, self._running_level(span), span) for span in running]
        if page.aside:
            aside = _Blocks(float("inf"))
            aside._add_items(page, items)
            self.blocks += aside.blocks
        else:
            self._add_items(page, items)

    def _running_level(self, span: Span) -> int | None:
        """Slides repeat their titles."""
        return self._level(span) if span.size > 1.15 * self._body_size else None

    def _add_items(self, page: Page, items: list[Span | Table]) -> None:
        margins = _Margins([item for item in items if isinstance(item, Span)], page.width)
        before, self._open = self._open, []
        if len(before) == 1:
            items = _with_last_rows(before[0], page, items)
        for item in items:
            if isinstance(item, Table):
                self._add_table(item, page.where, before)
                continue
            if (before or self._open) and not self._is_incidental(item, page, before or self._open):
                before, self._open = [], [rows for rows in self._open if rows.table.y > item.y]
            self._add_line(item, page.where, margins.is_reached(item))

    def _is_incidental(self, line: Span, page: Page, tables: list[_Rows]) -> bool:
        """A footnote, a header or "(continued)" between two parts of a table does not end it."""
        if _CONTINUED.search(line.text):
            return True
        is_small = line.size < 0.95 * tables[-1].table.size and line.y > 0.75 * page.height
        return is_small or (not _MARGIN < line.y / page.height < 1 - _MARGIN and not self._stands_out(line, tables))

    def _stands_out(self, line: Span, tables: list[_Rows]) -> bool:
        return line.bold or line.size > 1.15 * tables[-1].table.size

    def _add_table(self, table: Table, where: str, before: list[_Rows]) -> None:
        rows = next((rows for rows in before if _continues(rows.table, table)), None)
        if rows:
            before.remove(rows)
            _carry_merged_cells(rows.table.grid, table.grid)
            rows.table.grid += table.grid
            rows.table.y = table.y
        else:
            self.blocks.append(rows := _Rows(table, []))
        rows.wheres += [where] * len(table.grid)
        beside = [other for other in self._open if other.table.right <= table.left + 1]
        self._open, self._text = [*beside, rows], None

    def _add_line(self, line: Span, where: str, unfinished: bool) -> None:
        level, text = self._level(line), self._text
        if text and _runs_on(text, line, level):
            text.lines.append(line.text)
            text.last, text.unfinished = line, unfinished
        else:
            self._text = _Text(
                [line.text], where, None if unfinished and level == _BOLD_LEVEL else level, line, unfinished
            )
            self.blocks.append(self._text)

    def _level(self, line: Span) -> int | None:
        """Larger type ranks higher, and any of it outranks a heading that shows only in its wording or weight."""
        if line.size > 1.15 * self._body_size and not line.text.endswith(("。", ".")):
            return -round(line.size)
        return chapter_level(line.text) or (_BOLD_LEVEL if line.bold and may_be_heading(line.text) else None)


def _continues(table: Table, more: Table) -> bool:
    """A table of the same shape goes on, unless it brings a header of its own."""
    if len(table.grid[0]) != len(more.grid[0]) or more.left >= table.right or table.left >= more.right:
        return False
    first = [value.text for value in more.grid[0]]
    if any(first == [value.text for value in row] for row in table.grid[:4]):
        return True
    figures = [n for n in range(len(first)) if all(is_amount(row[n].text) for row in table.grid[-2:])]
    words_for_figures = bool(figures) and all(len(first[n]) > 1 and not re.search(r"\d|N/A", first[n]) for n in figures)
    return not has_bold_header(more.grid) and not words_for_figures


def _carry_merged_cells(grid: Grid, more: Grid) -> None:
    """A cell that is merged down over a page break shows its text on the first page only."""
    headers = [[value.text for value in row] for row in grid[:4]]
    rows = [row for row in more if [value.text for value in row] not in headers]
    for column, last in enumerate(grid[-1]):
        if not last.text or not any(above[column] is row[column] and row[column].text for above, row in pairwise(grid)):
            return
        for row in rows:
            if row[column].text:
                break
            row[column] = last


def _with_last_rows(rows: _Rows, page: Page, items: list[Span | Table]) -> list[Span | Table]:
    """One or two rows of an unruled table at the top of a page are too few to be found as a table themselves."""
    table, grid = rows.table, []
    for item, row in zip(items[:2], rows_of(page.spans), strict=False):
        fits = len(row) == len(table.grid[0]) > 1 and row[0].left > table.left - 3 * table.size
        if not fits or not isinstance(item, Span) or item.text != " ".join(span.text for span in row):
            break
        grid.append([cell(span.text, stressed=span.bold) for span in row])
    if not grid:
        return items
    more = Table(grid, table.left, table.right, items[0].y, table.size, 0)
    return [more, *items[len(grid) :]] if _continues(table, more) else items


class _Margins:
    """The right margin for a line is the furthest that lines reach which start about where it does."""

    def __init__(self, lines: list[Span], page_width: float) -> None:
        self._shortest = page_width / 4
        self._rights: dict[int, float] = {}
        self._lines = sorted(lines, key=attrgetter("y"))
        for line in sorted(lines, key=lambda line: line.right):
            self._rights[round(line.left / 2)] = line.right

    def is_reached(self, line: Span) -> bool:
        if line.right - line.left <= max(self._shortest, 10 * line.size):
            return False
        near = 4 * line.size + 1
        margin = max(right for left, right in self._rights.items() if abs(2 * left - line.left) <= near)
        margin = min([margin, *self._next_columns(line)])
        return line.right > margin - max(3 * line.size, 0.2 * (margin - line.left) if line.text.isascii() else 0)

    def _next_columns(self, line: Span) -> list[float]:
        """Where the text beside a line stops it, though a title or a paragraph elsewhere spans the page."""
        start, end = (bisect(self._lines, line.y + by * line.size, key=attrgetter("y")) for by in (-3, 3))
        lefts = sorted(other.left for other in self._lines[start:end] if other.left > line.right)
        # One line, such as a signature, is no column.
        return [left - 2 * line.size for left in lefts[1:]]


def _runs_on(block: _Text, line: Span, level: int | None) -> bool:
    last = block.last
    if not block.unfinished or starts_item(line.text) or abs(last.size - line.size) > 0.1 * line.size:
        return False
    if level is not None and block.level is None and not last.bold:
        return False
    stopped = last.text.endswith(_STOPS)
    if line.y < last.y:
        # The top of the next column or page.
        return not stopped
    return line.y - last.y < (1.7 if stopped else 2.4) * line.size and not (
        stopped and line.left > last.left + line.size
    )
