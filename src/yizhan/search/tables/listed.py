"""Reads the rows that match any of a list of values."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam

from yizhan.db.connection import Db, Row

SIZES = (8, 32, 128)
_SLOTS = [f"listed{n}" for n in range(SIZES[-1])]


class ListedRows:
    """Fitting a statement to a list's length costs more than running it, so lists are padded to a few fixed sizes."""

    def __init__(self, statement: Select[*tuple[Any, ...]], column: ColumnElement[Any]) -> None:
        self._statement, self._column = statement, column
        self._by_size: dict[int, Select[*tuple[Any, ...]]] = {}

    def __call__(self, db: Db, listed: Iterable[object], **values: object) -> list[Row]:
        wanted, rows = list(listed), []
        for start in range(0, len(wanted), SIZES[-1]):
            some = wanted[start : start + SIZES[-1]]
            slots = _SLOTS[: next(size for size in SIZES if size >= len(some))]
            if len(slots) not in self._by_size:
                self._by_size[len(slots)] = self._statement.where(self._column.in_([*map(bindparam, slots)]))
            rows += db.all(self._by_size[len(slots)], **dict(zip(slots, cycle(some))), **values)
        return rows
