"""Finds ruled tables: the grids that a page's lines make, and which cell each position belongs to."""

from collections.abc import Iterator

import numpy as np

from yizhan.core.frozen import frozen
from yizhan.documents.pdf.geometry import overlaps
from yizhan.documents.pdf.native import Floats, Integers

_SLACK = 3.0
"""Lines this near to each other are one line, or meet."""
_MOST_LINES = 1500


@frozen
class Lattice:
    xs: Floats
    ys: Floats
    cells: Integers
    """A number for each position. The positions of a merged cell share one."""

    def cells_at(self, x: Floats, y: Floats) -> Integers:
        """-1 for a point outside."""
        padded = np.pad(self.cells, 1, constant_values=-1)
        found: Integers = padded[np.searchsorted(self.ys, y), np.searchsorted(self.xs, x)]
        return found


def joined_rules(rules: Floats) -> tuple[Floats, Floats]:
    """The level and the upright lines, with the pieces of each joined."""
    is_level = rules[:, 2] - rules[:, 0] > rules[:, 3] - rules[:, 1]
    swap = [1, 0, 3, 2]
    return _joined(rules[is_level]), _joined(rules[~is_level][:, swap])[:, swap]


def _joined(lines: Floats) -> Floats:
    if not len(lines):
        return lines
    positions = _distinct(lines[:, 1])
    snapped = positions[np.searchsorted(positions, lines[:, 1], side="right") - 1]
    joined: list[list[float]] = []
    for y, left, right in sorted(zip(snapped.tolist(), lines[:, 0].tolist(), lines[:, 2].tolist(), strict=True)):
        if joined and joined[-1][1] == y and left <= joined[-1][2] + _SLACK:
            joined[-1][2] = max(joined[-1][2], right)
        else:
            joined.append([left, y, right, y])
    return np.array(joined)


def _distinct(values: Floats, slack: float = _SLACK) -> Floats:
    kept: list[float] = []
    for value in np.unique(values).tolist():
        if not kept or value - kept[-1] > slack:
            kept.append(value)
    return np.array(kept)


def find_lattices(level: Floats, upright: Floats) -> list[Lattice]:
    """Smallest first, so that a table within a frame claims its own text."""
    level, upright = level[level[:, 2] - level[:, 0] > 10], upright[upright[:, 3] - upright[:, 1] > 6]
    if max(len(level), len(upright)) > _MOST_LINES:
        return []
    found = [_lattice(*lines) for lines in _connected(level, upright)]
    tables = [lattice for lattice in found if lattice.cells.shape[1] > 1 and _is_regular(lattice.cells)]
    return sorted(tables, key=lambda lattice: float(np.ptp(lattice.xs) * np.ptp(lattice.ys)))


def _is_regular(cells: Integers) -> bool:
    """A table's cells are rectangles. The spaces between a diagram's boxes are not."""
    corner = cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]
    # Three of four neighbouring positions in one cell make a bend in it.
    bends = (corner[0] == corner[3]) != (corner[1] == corner[2])
    return bool(cells.any() and 10 * bends.sum() <= len(np.unique(cells)))


def _connected(level: Floats, upright: Floats) -> Iterator[tuple[Floats, Floats]]:
    meets = overlaps(level + np.array([-_SLACK, -_SLACK, _SLACK, _SLACK]), upright)
    remaining = meets.any(1)
    while remaining.any():
        rows = np.arange(len(level)) == remaining.argmax()
        while (grown := meets[:, meets[rows].any(0)].any(1)).sum() > rows.sum():
            rows = grown
        remaining &= ~rows
        yield level[rows], upright[meets[rows].any(0)]


def _lattice(level: Floats, upright: Floats) -> Lattice:
    # Where the outer rules are left off, the ends of the inner ones show the table's edges.
    xs = _distinct(np.append(upright[:, 0], [level[:, 0].min(), level[:, 2].max()]), 1.5 * _SLACK)
    ys = _distinct(np.append(level[:, 1], [upright[:, 1].min(), upright[:, 3].max()]), 1.5 * _SLACK)
    if len(xs) < 2 or len(ys) < 2:
        return Lattice(xs, ys, np.zeros((0, 0), np.int64))
    above, beside = _walls(level, ys, xs), _walls(upright[:, [1, 0, 3, 2]], xs, ys).T
    cells = np.arange((len(ys) - 1) * (len(xs) - 1)).reshape(len(ys) - 1, -1)
    for row, column in np.argwhere((above[:-1] == 0) | (beside[:, :-1] == 0)).tolist():
        if column and not beside[row, column]:
            cells[row, column] = cells[row, column - 1]
        elif row and not above[row, column]:
            cells[row, column] = cells[row - 1, column]
    return Lattice(xs, ys, cells)


def _walls(lines: Floats, positions: Floats, edges: Floats) -> Integers:
    """For each position and each stretch between two edges, how many of the lines are drawn there."""
    middles = (edges[1:] + edges[:-1]) / 2
    walls = np.zeros((len(positions), len(middles)), np.int64)
    at = np.searchsorted(positions, lines[:, 1], side="right") - 1
    np.add.at(walls, at, (lines[:, :1] < middles) & (middles < lines[:, 2:3]))
    return walls
