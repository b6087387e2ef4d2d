"""Puts the values of a filled form beside their labels."""

import re
from collections.abc import Sequence

import numpy as np

from yizhan.documents.page import Span
from yizhan.documents.pdf.annotations import TICKED, UNTICKED
from yizhan.documents.pdf.grids import Lattice
from yizhan.documents.pdf.native import Floats

_SIZE = 10.0
_BLANK = re.compile(r"_{3,}|\.{5,}|…{2,}")


def add_values(texts: Sequence[str], boxes: Floats, in_cell: dict[int, list[Span]], lattices: list[Lattice]) -> None:
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    cells = np.full(len(texts), -1)
    for lattice in lattices:
        cells = np.where(cells < 0, lattice.cells_at(x, y), cells)
    printed = {cell: list(spans) for cell, spans in in_cell.items()}
    for index in np.lexsort((x, y)).tolist():
        left, top, right, bottom = boxes[index].tolist()
        value = Span(texts[index], left, right, min(top + 1.5 * _SIZE, (top + bottom + 0.7 * _SIZE) / 2), _SIZE)
        cell = int(cells[index])
        if not _attach(value, top, bottom, printed.get(cell, [])):
            spans = in_cell.setdefault(cell, [])
            earlier = [span for span in spans if span.y <= value.y and span.left < right]
            value.order = max(earlier, key=lambda span: (span.y, span.left)).order + 0.001 if earlier else -1
            spans.append(value)


def _attach(value: Span, top: float, bottom: float, spans: list[Span]) -> bool:
    """Adds the value to the span that labels it, if there is one."""
    row = [span for span in spans if top - 2 < span.y - 0.3 * span.size < min(bottom, top + 3 * _SIZE) + 2]
    before = max((span for span in row if span.left < value.left), key=lambda span: span.left, default=None)
    if value.text in (TICKED, UNTICKED):
        after = min((span for span in row if span.left > value.left), key=lambda span: span.left, default=None)
        return _attach_tick(value, before, after)
    if before and before.right > value.left + _SIZE and (blanks := list(_BLANK.finditer(before.text))):
        share = ((value.left + value.right) / 2 - before.left) / (before.right - before.left)
        blank = min(blanks, key=lambda blank: abs((blank.start() + blank.end()) / 2 / len(before.text) - share))
        before.text = " ".join(f"{before.text[: blank.start()]} {value.text} {before.text[blank.end() :]}".split())
        return True
    above = [span for span in spans if -_SIZE < top - span.y < 1.2 * _SIZE and abs(span.left - value.left) < _SIZE]
    if before and (before.text.endswith((":", "：")) or not above):
        # The value stays a span of its own, so that a grid of fields under column headers still reads as a table.
        value.y, value.size = before.y, before.size
        return False
    if above:
        above[0].text = f"{above[0].text.rstrip(':：')}: {value.text}"
    return bool(above)


def _attach_tick(tick: Span, before: Span | None, after: Span | None) -> bool:
    """The label is the nearer text, and the tick is put in front of it whichever side it is on."""
    sides = [(after.left - tick.right - 2, after)] if after else []
    sides += [(tick.left - before.right, before)] if before and not before.text.startswith((TICKED, UNTICKED)) else []
    distance, label = min(sides, key=lambda side: side[0], default=(0, None))
    if label is None or distance > 2.5 * _SIZE:
        return False
    if label.text.endswith((":", "：", "?", "？")) and label is before:
        label.text += f" {tick.text}"
    else:
        label.text = f"{tick.text} {label.text}"
    return True
