"""Tables from any format: finds the titles and headers, and writes each row with its column headers."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median_high

from yizhan.core.frozen import frozen
from yizhan.documents.forms import form_text, is_form
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline, width

MOST_COLUMNS = 16_384

_NUMBER = re.compile(r"[-+(]?(?:[A-Z]{0,3}[¥￥$€£])?\(?\s?\d[\d,.'\s]*\)?\s?(?:%|元|天|€|days?)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NO_VALUE = frozenset({"-", "—", "/", "N/A", "n/a", "TBD", "无", "待定"})
_VALUE = re.compile(r"(?<![\dQH])(?!(?:19|20)\d\d\b)\d|@|://|[。.]$|.{40}")
_NOTE = re.compile(r"(?:备?注|備註|说明|Notes?)\s*\d?[:：]")
_LONGEST_TITLE = 100
_DEEPEST_HEADER = 4


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    """A merged cell is one object, which stands in every position that it covers."""

    text: str
    stressed: bool = False
    """Bold or shaded, as labels and headers are."""


EMPTY = Cell("")
Grid = list[list[Cell]]


def cell(text: str, *, stressed: bool = False) -> Cell:
    """Its lines were parted by whoever typed them, as two names are, so a space keeps them apart."""
    lines = filter(None, map(str.strip, text.splitlines()))
    text = "".join([line if line[-1] in "，。、；：！？" else f"{line} " for line in lines]).rstrip()
    return Cell(text, stressed) if text else EMPTY


def place(grid: Grid, value: Cell, rows: range, columns: range) -> None:
    """Put a cell over these positions, growing the grid to hold it."""
    grid += [[] for _ in range(rows.stop - len(grid))]
    for row in rows:
        grid[row] += [EMPTY] * (columns.stop - len(grid[row]))
        grid[row][columns.start : columns.stop] = [value] * len(columns)


@frozen
class _Row:
    index: int
    cells: list[Cell]
    after_gap: bool

    @cached_property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]

    @cached_property
    def filled(self) -> list[str]:
        return [cell.text for cell in dict.fromkeys(self.cells) if cell.text]

    @cached_property
    def columns(self) -> set[int]:
        return {column for column, cell in enumerate(self.cells) if cell.text}

    @cached_property
    def stressed(self) -> bool:
        return all(cell.stressed for cell in self.cells if cell.text)

    @cached_property
    def numeric(self) -> set[int]:
        """The columns that hold amounts. Years and a run such as 1, 2, 3 are as likely to be headers."""
        found = {n: text for n, text in enumerate(self.texts) if _NUMBER.fullmatch(text)}
        whole = [int(text) for text in found.values() if text.isdecimal() and len(text) < 5]
        counts_up = len(whole) == len(found) > 2 and all(b == a + 1 for a, b in pairwise(whole))
        return set() if counts_up or all(map(_YEAR.fullmatch, found.values())) else set(found)


def add_table(outline: Outline, grid: Grid, where: Callable[[int], str], *, marked_header: bool = False) -> None:
    """`where` is given a row's number, from 1. `marked_header` says that the format itself shows there is a header."""
    for part in _side_by_side(grid):
        for rows in _separate_tables(_rows(part)):
            for row, text, titles in _describe(rows, marked_header):
                outline.row(text, where(row.index + 1), titles)


def add_numbered_table(outline: Outline, grid: Grid, *, marked_header: bool = False) -> None:
    """For formats without pages, where a table is found by its section and number."""
    outline.tables += 1
    name = ", ".join(filter(None, [outline.section, f"table {outline.tables}"]))
    add_table(outline, grid, lambda row: f"{name}, row {row}", marked_header=marked_header)


def add_chart(outline: Outline, titles: list[str], rows: list[tuple[str, list[tuple[str, str]]]], where: str) -> None:
    """A row is a category, with the name and the value of each series there."""
    where = ", ".join(filter(None, [where or outline.section, "chart"]))
    named = tuple(dict.fromkeys(filter(None, (" ".join(title.split()) for title in titles))))
    for category, values in rows:
        fields = [f"{name}: {value}" if name else value for name, value in values if value]
        outline.row("; ".join(filter(None, [category, *fields])), where, named)
    if not rows:
        outline.leave_out(LeftOut.OBJECTS, where)


def _side_by_side(grid: Grid) -> Iterator[Grid]:
    """An empty column may part two tables, or only space out the columns of one."""
    used = sorted({n for cells in grid if len({*cells, EMPTY}) > 2 for n, cell in enumerate(cells) if cell.text})
    starts = [0, *(index for index in range(1, len(used)) if used[index] > used[index - 1] + 1), len(used)]
    left = 0
    for before, start, after in zip(starts, starts[1:], starts[2:], strict=False):
        if start - before > 1 < after - start and _are_two(grid, used[before:start], used[start:after]):
            yield [cells[left : used[start]] for cells in grid]
            left = used[start]
    yield [cells[left:] for cells in grid] if left else grid


def _are_two(grid: Grid, *sides: list[int]) -> bool:
    left, right = (_rows([cells[columns[0] : columns[-1] + 1] for cells in grid]) for columns in sides)
    wide = [[row for row in rows if len(row.filled) > 1] for rows in (left, right)]
    if min(map(len, wide)) < 2:
        return False
    titled = all(len(rows[0].filled) == 1 for rows in (left, right)) and left[0].filled != right[0].filled
    # Amounts with no names of their own belong to the names on the left.
    named = sum(0 not in row.numeric and bool(row.cells[0].text) for row in wide[1][1:]) * 2 > len(wide[1]) - 1
    same_header = wide[0][0].texts[0] == wide[1][0].texts[0]
    other_rows = (wide[0][0].index, left[-1].index) != (wide[1][0].index, right[-1].index)
    amounts = all(any(row.numeric - {0} for row in rows[1:4]) for rows in wide)
    return named and (same_header or titled or other_rows or amounts or is_form([row.cells for row in right]))


def _rows(grid: Grid) -> list[_Row]:
    used = sorted({column for cells in grid for column, cell in enumerate(cells) if cell.text})
    rows: list[_Row] = []
    for index, cells in enumerate(grid):
        kept = [cells[column] if column < len(cells) else EMPTY for column in used]
        if any(cell.text for cell in kept) and not (rows and kept == rows[-1].cells):
            rows.append(_Row(index, kept, after_gap=index > 0 and not any(cell.text for cell in grid[index - 1])))
    return rows


def _separate_tables(rows: list[_Row]) -> Iterator[list[_Row]]:
    """A sheet may hold several tables, one under another. An empty row alone does not start one."""
    start = 0
    for number, row in enumerate(rows):
        if number < start + 2 or not row.after_gap:
            continue
        below = rows[number : number + 6]
        if _starts_table(rows[number - 1], below) or _has_bold_header(rows[start : min(number, start + 6)], below):
            yield rows[start:number]
            start = number
    yield rows[start:]


def _starts_table(before: _Row, rows: list[_Row]) -> bool:
    wide = [row for row in rows if len(row.filled) > 1]
    if len(wide) < 2 or len(before.filled) < 2:
        return False
    if wide[0].numeric:
        return _is_scale(*wide[:2]) and wide[0].columns == wide[1].columns != before.columns
    titled = wide[0] is not rows[0]
    # One word among numbers is as likely to be "ask HR" as a header.
    words = {wide[0].texts[column] for column in before.numeric & wide[0].columns} - _NO_VALUE
    heads_numbers = len(words) >= (1 if titled else 2) and any(row.numeric for row in wide[1:3])
    reshaped = wide[0].columns == wide[1].columns != before.columns
    return heads_numbers or (reshaped and (titled or bool(wide[1].numeric and words)))


def _has_bold_header(above: list[_Row], rows: list[_Row]) -> bool:
    """Bold words over plain rows, unless the table above has bold rows among its own."""
    upper, wide = ([row for row in part if len(row.filled) > 1] for part in (above, rows))
    if len(wide) < 2 or [row.stressed for row in upper] != [True, *[False] * max(1, len(upper) - 1)]:
        return False
    is_words = wide[0].columns >= wide[1].columns and not any(map(_VALUE.search, wide[0].filled))
    return is_words and wide[0].stressed and not wide[1].stressed


def _is_scale(row: _Row, below: _Row) -> bool:
    """Bold figures that rise from left to right head their columns, as the weights in a price list do."""
    figures = [re.sub(r"[^\d.]", "", row.texts[column]) for column in sorted(row.numeric)]
    values = [float(each) for each in figures if re.fullmatch(r"\d+(?:\.\d+)?", each)]
    return row.stressed and not below.stressed and len(values) > 2 and all(a < b for a, b in pairwise(values))


def _describe(rows: list[_Row], marked_header: bool) -> Iterator[tuple[_Row, str, tuple[str, ...]]]:
    start = next((number for number, row in enumerate(rows) if len(row.filled) > 1), 0)
    form = not marked_header and is_form([row.cells for row in rows[start : start + 30]])
    start = start if form else _header_start(rows)
    end = start if form else _header_end(rows, start, marked_header)
    titles: tuple[str, ...] = ()
    for row in rows[:start]:
        text = " ".join(row.filled)
        is_title = end < len(rows) and width(text) <= _LONGEST_TITLE and len(titles) < 3
        if titles or not is_title:
            yield row, text, titles[:1]
        titles += (text,) if is_title else ()
    labels = _labels(rows[start:end])
    headers = [row.texts for row in rows[start:end]]
    repeated = headers if any(row.texts not in headers for row in rows[end:]) else []
    period = _period(labels)
    band: tuple[str, ...] = ()
    for row, following in zip(rows[end:], [*rows[end + 1 :], None], strict=False):
        if len(row.filled) == 1 and _NOTE.match(row.filled[0]):
            yield row, row.filled[0], titles
        elif not _is_band(row):
            if row.texts not in repeated:
                texts = [form_text(row.cells)] if form else _records(row, labels, period)
                yield from ((row, text, titles + band) for text in texts)
        elif following and not _is_band(following) and width(row.filled[0]) <= _LONGEST_TITLE / 2:
            band = (row.filled[0],)
        else:
            yield row, row.filled[0], titles


def _is_band(row: _Row) -> bool:
    """One cell merged across the table: a label for the rows under it, or a note."""
    return len(row.cells) > 1 and row.cells[0] is row.cells[1] and len(row.filled) == 1


def _header_start(rows: list[_Row]) -> int:
    usual = median_high([len(row.columns) for row in rows[:30] if len(row.filled) > 1] or [0])
    for number, (row, below) in enumerate(pairwise(rows)):
        if len(row.filled) == 1:
            if not row.cells[0].text and len(row.columns) > 1 and _continues_header(row, below):
                return number
        elif not _is_remark(row, below, usual):
            return number
    return len(rows)


def _is_remark(row: _Row, below: _Row, usual: int) -> bool:
    """Such as "Prepared by: HR" and a date, above the table itself."""
    if all(re.search(r"[:：].", text) for text in row.filled) and len(row.filled) < usual:
        return True
    sparse = 2 * len(row.columns) <= usual or (row.filled[0].endswith((":", "：")) and len(row.columns) < usual)
    return sparse and not below.numeric and not _continues_header(row, below)


def _header_end(rows: list[_Row], start: int, marked_header: bool) -> int:
    if start == len(rows):
        return start
    first, second = rows[start : start + 2]
    if not marked_header and _is_data(first, second) and not _reaches_down(first, second):
        return start
    end = start + 1
    if start + 2 < len(rows) and not second.numeric and _shared(first, second) - _shared(second, rows[start + 2]):
        end += 1
    while end < min(len(rows) - 1, start + _DEEPEST_HEADER) and (
        _continues_header(rows[end - 1], rows[end]) or _heads_amounts(*rows[end - 1 : end + 2])
    ):
        end += 1
    return end


def _is_data(first: _Row, second: _Row) -> bool:
    if _is_scale(first, second):
        return False
    if first.numeric & second.numeric or all(row.filled[0].endswith((":", "：")) for row in (first, second)):
        return True
    # Two columns are often names and their values, with no header.
    return len(first.cells) == 2 and bool(_VALUE.search(first.texts[1]))


def _shared(row: _Row, below: _Row) -> set[Cell]:
    return {a for a, b in zip(row.cells, below.cells, strict=True) if a is b and a.text}


def _reaches_down(row: _Row, below: _Row) -> bool:
    return bool(_shared(row, below)) and _splits(row, below)


def _splits(row: _Row, below: _Row) -> bool:
    """A cell of this row spans several of the next."""
    pairs = zip(pairwise(row.cells), pairwise(below.cells), strict=True)
    return any(a is b and a.text and c is not d and c.text and d.text for (a, b), (c, d) in pairs)


def _continues_header(row: _Row, below: _Row) -> bool:
    if _reaches_down(row, below):
        return True
    if below.numeric or below.after_gap:
        return False
    # Saved without its merges, a two-row header shows as gaps in one row that the other fills.
    gaps = below.columns - row.columns
    spans_gap = any(gap - 1 in row.columns & below.columns for gap in gaps)
    # Under a header with just one wide cell, text beneath the narrow ones too is the first row of data.
    widths = Counter(row.cells)
    narrow = [(a, b) for a, b in zip(row.cells, below.cells, strict=True) if a.text and widths[a] == 1]
    only_splits = _splits(row, below) and all(b.text in ("", a.text) for a, b in narrow)
    return only_splits or (spans_gap and (0 not in row.columns or 0 not in below.columns))


def _heads_amounts(row: _Row, below: _Row, data: _Row) -> bool:
    """A second header row that no merge shows: words over every amount, under shared headings or with no row label."""
    if below.numeric or below.after_gap or not data.numeric or not data.numeric <= below.columns:
        return False
    words = [below.texts[column] for column in data.numeric]
    if _NO_VALUE.intersection(words):
        return False
    shared = any(
        row.texts[left] and row.texts[right] in ("", row.texts[left]) and below.texts[left] != below.texts[right]
        for left, right in pairwise(sorted(data.numeric))
        if right == left + 1
    )
    is_split = _splits(row, below) or any(gap - 1 in row.columns for gap in below.columns - row.columns)
    shared |= is_split and not any(map(_VALUE.search, below.filled))
    labels = data.columns - data.numeric
    return shared or (bool(labels) and all(below.texts[column] in ("", row.texts[column]) for column in labels))


def _labels(header: list[_Row]) -> list[str]:
    levels = [list(row.texts) for row in header]
    for upper, lower in pairwise(levels):
        for column in range(1, len(upper)):
            if not upper[column] and lower[column] and lower[column - 1]:
                upper[column] = upper[column - 1]
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*levels, strict=True)]


def _period(labels: list[str]) -> int:
    """A long list is often folded into two or three, side by side under the same headers."""
    size = labels.index(labels[0], 1) if labels and labels[0] and labels[0] in labels[1:] else 0
    return size if size > 1 and labels == labels[:size] * (len(labels) // size) else len(labels)


def _records(row: _Row, labels: list[str], period: int) -> list[str]:
    if period == len(labels):
        return [_labelled(row, labels)]
    parts = (_Row(row.index, row.cells[start : start + period], False) for start in range(0, len(labels), period))
    return [_labelled(part, labels[:period]) for part in parts]


def _labelled(row: _Row, labels: Sequence[str]) -> str:
    if not labels:
        return ": ".join(text.rstrip(":：") for text in row.filled) if len(row.filled) == 2 else "; ".join(row.filled)
    fields = []
    for value, run in groupby(zip(row.cells, labels, strict=True), key=lambda pair: pair[0]):
        label = " / ".join(dict.fromkeys(label.rstrip(":：") for _, label in run if label))
        if value.text:
            fields.append(f"{label}: {value.text}" if label else value.text)
    return "; ".join(fields)
