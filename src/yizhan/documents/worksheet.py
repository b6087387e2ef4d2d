"""One sheet of a workbook, whatever format it was saved in."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

from yizhan.documents.lines import with_address
from yizhan.documents.number_formats import formatted, in_full
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.prose import add_margins
from yizhan.documents.runs import PLAIN, Look, shown
from yizhan.documents.tables import EMPTY, Cell, Grid, add_table, cell, place

Position = tuple[int, int]
Area = tuple[range, range]

MOST_ROWS = 1_048_576

_HIDES_TEXT = re.compile(r'(?:[^;]*;){3}(?:"")?')
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|\d+|K[\dA-Fa-f+-]{6}|([LCR])|(&)|.)')


@dataclass
class Sheet:
    """Rows and columns count from 0. Only filled cells are kept, so one stray cell in a far corner costs nothing."""

    name: str
    outline: Outline
    from_1904: bool = False
    merges: list[Area] = field(default_factory=list)
    links: dict[Position, str] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    """Not those that a filter hides, which are still data."""
    hidden_columns: set[int] = field(default_factory=set)
    white: set[Position] = field(default_factory=set)
    """The cells with white text on no fill."""
    drawings: list[Callable[[], None]] = field(default_factory=list)
    """Each adds a text box or a chart to the outline."""
    margins: dict[str, list[str]] = field(default_factory=lambda: {"header": [], "footer": []})
    _texts: dict[Position, str] = field(default_factory=dict)
    _numbers: dict[Position, tuple[str | float, str]] = field(default_factory=dict)
    _bold: set[Position] = field(default_factory=set)
    _size: int = 0

    def where(self, row: int) -> str:
        return f"{self.name}, row {row + 1}" if self.name else f"row {row + 1}"

    def put_text(self, at: Position, text: str, look: Look = PLAIN, code: str = "") -> None:
        if code and _HIDES_TEXT.fullmatch(code):
            look = look._replace(hidden=True)
        if look.hidden or look.struck or look.font:
            text = shown([(text, look._replace(shift=0))], self.outline, self.where(at[0]))
        if text := text.strip():
            self._texts[at] = text
            self._note(at, len(text), look)

    def put_number(self, at: Position, value: str | float, look: Look, code: str) -> None:
        if look.struck or code in (";;", ";;;"):
            self.put_text(at, str(value), look._replace(hidden=not look.struck))
        else:
            self._numbers[at] = value, code
            self._note(at, 1, look)

    def _note(self, at: Position, size: int, look: Look) -> None:
        self._size += size
        self.outline.expect(self._size)
        if look.bold:
            self._bold.add(at)
        if look.white:
            self.white.add(at)

    def put_margin(self, where: str, coded: str) -> None:
        """A page header or footer, with Excel's codes for fonts and page numbers in it."""
        self.margins[where].append(_MARGIN_CODE.sub(lambda match: "\n" if match[1] else match[2] or "", coded))

    def texts(self) -> dict[Position, str]:
        numbers = formatted(list(self._numbers.values()), from_1904=self.from_1904)
        return self._texts | {at: text for at, text in zip(self._numbers, numbers, strict=True) if text}

    def rows(self, *, exact: bool) -> list[list[str]]:
        """With hidden and empty rows, so that row numbers hold. A row ends at its last filled cell."""
        rows: list[list[str]] = []
        for (row, column), text in self.texts().items():
            number = self._numbers.get((row, column)) if exact else None
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = in_full(*number, text, from_1904=self.from_1904) if number else text
        return rows

    def add_to_outline(self) -> None:
        outline = self.outline
        cells = {
            at: cell(with_address(text, self.links[at]) if at in self.links else text, stressed=at in self._bold)
            for at, text in self.texts().items()
        }
        for at in sorted(self.white & cells.keys()):
            outline.leave_out(LeftOut.HIDDEN_TEXT, self.where(at[0]))
            del cells[at]
        filled_rows, filled_columns = {row for row, _ in cells}, {column for _, column in cells}
        for row in sorted(filled_rows & self.hidden_rows):
            outline.leave_out(LeftOut.HIDDEN_ROWS, self.where(row))
        for column in sorted(filled_columns & self.hidden_columns):
            outline.leave_out(LeftOut.HIDDEN_COLUMNS, f"{self.name}, column {_letters(column)}")
        rows, columns = _kept(filled_rows, self.hidden_rows), _kept(filled_columns, self.hidden_columns)
        outline.close_headings(1)
        if cells:
            outline.heading(1, self.name)
            add_table(outline, self._grid(cells, rows, columns), lambda row: self.where(rows[row - 1]))
        for add in self.drawings:
            add()
        for where, texts in self.margins.items():
            add_margins(outline, texts, f"{self.name}, {where}")

    def _grid(self, cells: dict[Position, Cell], rows: list[int], columns: list[int]) -> Grid:
        row_at, column_at = ({number: index for index, number in enumerate(kept)} for kept in (rows, columns))
        grid: Grid = [[] for _ in rows]
        for (row, column), value in cells.items():
            if row in row_at and column in column_at:
                line, index = grid[row_at[row]], column_at[column]
                line += [EMPTY] * (index + 1 - len(line))
                line[index] = value
        for down, across in self.merges:
            # A merged cell shows in whatever part of it is not hidden.
            place(grid, cells.get((down.start, across.start), EMPTY), _within(rows, down), _within(columns, across))
        return grid


def _kept(filled: set[int], hidden: set[int]) -> list[int]:
    """The visible rows or columns that are filled, with one empty one to stand for each gap."""
    last = max(filled, default=0)
    return sorted({number for each in filled for number in (each, each + 1) if number <= last} - hidden)


def _within(kept: list[int], span: range) -> range:
    start = bisect_left(kept, span.start)
    return range(start, max(start, bisect_right(kept, span.stop - 1)))


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)
