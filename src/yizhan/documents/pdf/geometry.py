"""Boxes as rows of an array: the least x and y, then the greatest."""

import math

import numpy as np

from yizhan.core.frozen import frozen
from yizhan.documents.pdf.native import Floats, Mask

IDENTITY = np.array([1.0, 0, 0, 1, 0, 0])
_PAIRS_AT_ONCE = 1_000_000


def transformed(boxes: Floats, matrix: Floats) -> Floats:
    a, b, c, d, e, f = matrix
    xs, ys = boxes[:, [0, 0, 2, 2]].T, boxes[:, [1, 3, 1, 3]].T
    across, along = a * xs + c * ys + e, b * xs + d * ys + f
    return np.column_stack([across.min(0), along.min(0), across.max(0), along.max(0)])


def combined(inner: Floats, outer: Floats) -> Floats:
    product: Floats = inner.reshape(3, 2) @ outer[:4].reshape(2, 2)
    product[2] += outer[4:]
    return product.ravel()


def overlaps(boxes: Floats, others: Floats) -> Mask:
    """A row for each box and a column for each of the others."""
    a, b = boxes.T[:, :, None], others.T
    found: Mask = (a[0] < b[2]) & (b[0] < a[2]) & (a[1] < b[3]) & (b[1] < a[3])
    return found


def batches(count: int, others: int) -> list[slice]:
    """Slices of `count` things that are small enough to compare with all the others at once."""
    step = max(1, _PAIRS_AT_ONCE // max(1, others))
    return [slice(start, start + step) for start in range(0, count, step)]


def centres_within(boxes: Floats, areas: Floats) -> Mask:
    found = np.zeros(len(boxes), bool)
    if len(areas):
        centres = np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2)
        for batch in batches(len(boxes), len(areas)):
            found[batch] = overlaps(centres[batch], areas).any(1)
    return found


@frozen
class View:
    """The page turned until text of one direction is upright, measured from its top left corner."""

    matrix: Floats
    width: float
    height: float

    @classmethod
    def of(cls, page_box: Floats, degrees: int) -> "View":
        cos, sin = round(math.cos(math.radians(degrees)), 9), round(math.sin(math.radians(degrees)), 9)
        left, top, right, bottom = transformed(page_box[None], np.array([cos, sin, sin, -cos, 0, 0]))[0].tolist()
        return cls(np.array([cos, sin, sin, -cos, -left, -top]), right - left, bottom - top)

    def boxes(self, boxes: Floats) -> Floats:
        return transformed(boxes, self.matrix)
