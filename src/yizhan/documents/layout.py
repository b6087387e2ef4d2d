"""Recovers paragraphs, headings and tables from where text sits on a page. For PDFs and OCR alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from statistics import median

from yizhan.documents.lines import chapter_level, may_be_heading, rejoin, starts_item
from yizhan.documents.outline import Outline, width
from yizhan.documents.page import Line, Page, Span, Table, strip_headers_footers, with_soft_hyphens
from yizhan.documents.tables import EMPTY, Cell, Grid, add_table, cell

_BOLD_LEVEL = 20


@dataclass
class _Text:
    text: str
    where: str
    level: int | None
    last: Line
    unfinished: bool
    """Its last line runs to the margin."""


@dataclass
class _Rows:
    grid: Grid
    wheres: list[str]


def add_pages(pages: list[Page], outline: Outline) -> None:
    pages = with_soft_hyphens(strip_headers_footers(pages))
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            sizes[round(line.size)] += len(line.text)
    body_size = max(sizes, key=lambda size: sizes[size], default=0)
    blocks: list[_Text | _Rows] = []
    for page in pages:
        _extend(blocks, replace(page, items=list(_with_unruled_tables(page.items))), body_size)
    for block in blocks:
        _add(block, outline)


def _add(block: _Text | _Rows, outline: Outline) -> None:
    if isinstance(block, _Rows):
        wheres = block.wheres
        add_table(outline, block.grid, lambda row: wheres[row - 1])
    elif block.level is not None:
        outline.heading(block.level, block.text, block.where)
    else:
        outline.paragraph(block.text, block.where)


def _extend(blocks: list[_Text | _Rows], page: Page, body_size: float) -> None:
    lines = page.lines
    for number, item in enumerate(page.items):
        last = blocks[-1] if blocks else None
        if isinstance(item, Table):
            wheres = [page.where] * len(item.grid)
            if number == 0 and isinstance(last, _Rows) and len(last.grid[0]) == len(item.grid[0]):
                last.grid += item.grid
                last.wheres += wheres
            else:
                blocks.append(_Rows(list(item.grid), wheres))
            continue
        level, unfinished = _level(item, body_size), _reaches_margin(item, lines, page.width)
        if isinstance(last, _Text) and _runs_on(last, item, level):
            last.text, last.last, last.unfinished = rejoin(last.text, item.text), item, unfinished
        else:
            blocks.append(
                _Text(item.text, page.where, None if unfinished and level == _BOLD_LEVEL else level, item, unfinished)
            )


def _level(line: Line, body_size: float) -> int | None:
    """Larger type ranks higher, and any of it outranks a heading that shows only in its wording or weight."""
    if line.size > 1.15 * body_size and not line.text.endswith(("。", ".")):
        return -round(line.size)
    return chapter_level(line.text) or (_BOLD_LEVEL if line.bold and may_be_heading(line.text) else None)


def _reaches_margin(line: Line, lines: list[Line], page_width: float) -> bool:
    margin = max(other.right for other in lines if abs(other.left - line.left) < 4 * line.size or other is line)
    slack = max(3 * line.size, 0.2 * (margin - line.left) if line.text.isascii() else 0)
    return line.right > margin - slack and line.right - line.left > max(page_width / 4, 10 * line.size)


def _runs_on(block: _Text, line: Line, level: int | None) -> bool:
    last = block.last
    if not block.unfinished or starts_item(line.text) or abs(last.size - line.size) > 0.1 * line.size:
        return False
    if level is not None and block.level is None and not last.bold:
        return False
    stopped = block.text.endswith(tuple(".!?。！？:："))
    if line.top < last.top:
        # The top of the next column or page.
        return not stopped
    return line.top - last.top < (1.7 if stopped else 2.4) * line.size and not (
        stopped and line.left > last.left + line.size
    )


def _with_unruled_tables(items: list[Line | Table]) -> Iterator[Line | Table]:
    for gapped, group in groupby(items, key=lambda item: isinstance(item, Line) and len(item.spans) > 1):
        run = list(group)
        lines = [item for item in run if isinstance(item, Line)]
        if not gapped or len(lines) < 3:
            yield from run
            continue
        columns = max(lines, key=lambda line: len(line.spans)).spans
        if all(median(width(span.text) for span in column) > 28 for column in _by_column(lines, columns)):
            yield from _column_by_column(lines, columns)
        else:
            yield Table([_cells(line, columns) for line in lines], lines[0].top)


def _covered(span: Span, columns: tuple[Span, ...]) -> list[int]:
    overlapped = [n for n, column in enumerate(columns) if span.left < column.right and column.left < span.right]
    distances = [max(column.left - span.right, span.left - column.right) for column in columns]
    return overlapped or [distances.index(min(distances))]


def _by_column(lines: list[Line], columns: tuple[Span, ...]) -> Iterator[list[Span]]:
    for number in range(len(columns)):
        yield [span for line in lines for span in line.spans if _covered(span, columns)[0] == number]


def _column_by_column(lines: list[Line], columns: tuple[Span, ...]) -> Iterator[Line]:
    """Prose that was read across its columns."""
    for number in range(len(columns)):
        for line in lines:
            if spans := tuple(span for span in line.spans if _covered(span, columns)[0] == number):
                yield replace(line, spans=spans)


def _cells(line: Line, columns: tuple[Span, ...]) -> list[Cell]:
    cells = [EMPTY] * len(columns)
    for span in line.spans:
        covered = _covered(span, columns)
        value = cell(reduce(rejoin, dict.fromkeys([*(cells[column].text for column in covered), span.text])))
        for column in covered:
            cells[column] = value
    return cells
