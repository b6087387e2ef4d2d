"""Text as it sits on a page, measured from the top left corner. For PDFs and OCR alike."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter

from yizhan.documents.tables import Grid

Box = list[float]
"""Left, top, right and bottom."""


@dataclass(slots=True, eq=False)
class Span:
    """Text on one line with no wide gap in it."""

    text: str
    left: float
    right: float
    y: float
    """Of its baseline."""
    size: float
    bold: bool = False
    order: float = 0
    """When it was drawn, which follows the columns where position alone would not."""
    reach: float = 0
    """How far it goes above and below `y`, if it stands for a cell of several lines."""


Row = list[Span]
"""The spans at one height, from left to right."""


@dataclass(eq=False)
class Table:
    grid: Grid
    left: float
    right: float
    y: float
    """Of its first line."""
    size: float
    order: float


@dataclass
class Page:
    where: str
    width: float
    height: float
    spans: list[Span]
    """Those that are in no table."""
    number: int = 1
    tables: list[Table] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    """Level lines."""
    panels: list[Box] = field(default_factory=list)
    aside: bool = False
    """It holds the text that runs in another direction than most of its page."""
    is_mirrored: bool = False

    def mirrored(self) -> "Page":
        """A page that is read from the right, laid out as one that is read from the left."""
        width = self.width
        return replace(
            self,
            is_mirrored=True,
            spans=[replace(span, left=width - span.right, right=width - span.left) for span in self.spans],
            tables=[
                replace(
                    table, grid=[row[::-1] for row in table.grid], left=width - table.right, right=width - table.left
                )
                for table in self.tables
            ],
            rules=[[width - right, top, width - left, bottom] for left, top, right, bottom in self.rules],
            panels=[[width - right, top, width - left, bottom] for left, top, right, bottom in self.panels],
        )


def rows_of(spans: Iterable[Span]) -> list[Row]:
    rows: list[Row] = []
    for span in sorted(spans, key=attrgetter("y")):
        if rows and span.y - rows[-1][0].y < 0.45 * min(span.size, rows[-1][0].size):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [row if len(row) == 1 else sorted(row, key=attrgetter("left")) for row in rows]


def distance(above: Row, row: Row) -> float:
    """From the last line of one to the first line of the other."""
    return row[0].y - row[0].reach - above[0].y - above[0].reach


def joined(row: Row) -> Span:
    if len(row) == 1:
        return row[0]
    longest = max(row, key=lambda span: len(span.text))
    text, bold = " ".join(span.text for span in row), all(span.bold for span in row)
    right, order = max(span.right for span in row), min(span.order for span in row)
    return Span(text, row[0].left, right, longest.y, longest.size, bold, order)
