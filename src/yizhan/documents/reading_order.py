"""The order in which a person reads the shapes on a slide."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

_OVERLAP = 0.12
"""The share of a shape, at each edge, that may overlap its neighbour."""
_ALIKE = 0.6


class Box(NamedTuple, Generic[T]):
    left: float
    top: float
    width: float
    height: float
    shape: T


def in_reading_order(boxes: Sequence[Box[T]]) -> list[T]:
    """Downwards, except that cards which stand side by side are each read whole."""
    runs: list[list[list[Box[T]]]] = []
    for band in _split(boxes, across=False):
        if runs and _lines_up(runs[-1][0], band):
            runs[-1].append(band)
        else:
            runs.append([band])
    ordered = []
    for bands in runs:
        together = [box for band in bands for box in band]
        columns = _split(together, across=True)
        parts = bands if len(bands) > 1 and not _are_cards(bands, columns) else columns
        for part in parts:
            if 1 < len(part) < len(boxes):
                ordered += in_reading_order(part)
            else:
                ordered += [box.shape for box in sorted(part, key=lambda box: (box.top, box.left))]
    return ordered


def _split(boxes: Sequence[Box[T]], *, across: bool) -> list[list[Box[T]]]:
    """Into columns or bands, at each gap that no shape crosses."""

    def extent(box: Box[T]) -> tuple[float, float]:
        start, size = (box.left, box.width) if across else (box.top, box.height)
        return start + size * _OVERLAP, start + size * (1 - _OVERLAP)

    parts: list[list[Box[T]]] = []
    reach = float("-inf")
    for box in sorted(boxes, key=extent):
        start, end = extent(box)
        if not parts or start > reach:
            parts.append([])
        parts[-1].append(box)
        reach = max(reach, end)
    return parts


def _lines_up(first: list[Box[T]], band: list[Box[T]]) -> bool:
    columns = len(_split(first, across=True))
    return len(_split(band, across=True)) > 1 < columns == len(_split(first + band, across=True))


def _are_cards(bands: list[list[Box[T]]], columns: list[list[Box[T]]]) -> bool:
    """Otherwise they are rows, such as times beside the items of an agenda."""
    if len(columns) < 2:
        return False
    widths = [max(box.width for box in column) for column in columns]
    heights = [max(box.height for box in band) for band in bands]
    even_rows = len(bands) > 2 and len(bands) > len(columns) and min(heights) >= 0.95 * max(heights)
    return min(widths) >= _ALIKE * max(widths) and not even_rows
