"""Compares a question with vectors one by one, after the filters have chosen which."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy
import simsimd
from numpy.typing import NDArray

from yizhan.core.readers import Audience
from yizhan.search.query import Query
from yizhan.search.tables.vectors import StoredVector
from yizhan.search.vector_math import STORED_AS

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors

Array = NDArray[Any]

FACTS = numpy.dtype([("entry", "<i8"), ("audience", "<i4"), ("parent", "<i4"), ("at", "<f8")])
"""What the filters need to know of a vector. Audiences and parents go by their numbers in a `Numbering`."""
Facts = Array | dict[str, Array]
"""As rows of `FACTS`, or as its columns."""
REMOVED = 0
"""In place of a row's audience: one that admits nobody, not even the operator."""
COMPARED_AT_ONCE = 512
"""Few enough to stay in the processor's cache between being gathered and compared."""


class Numbering:
    def __init__(self, audiences: Iterable[Audience] = (), parents: Iterable[str] = ()) -> None:
        self.audiences: dict[Audience, int] = {}
        self.parents = {parent: number for number, parent in enumerate(parents)}
        self._by_label: defaultdict[str, list[int]] = defaultdict(list)
        for audience in audiences:
            self._number_of(audience)

    def facts(self, stored: Iterable[StoredVector]) -> Array:
        parents = self.parents
        rows = [
            (each.entry, self._number_of(each.audience), parents.setdefault(each.parent, len(parents)), each.at)
            for each in stored
        ]
        return numpy.array(rows, FACTS)

    def audiences_for(self, query: Query) -> list[int]:
        if query.readers.unrestricted:
            return list(self.audiences.values())
        return list({number for label in query.readers.labels for number in self._by_label.get(label, ())})

    def parents_for(self, query: Query) -> list[int]:
        return list({self.parents[parent] for parent in query.parents or () if parent in self.parents})

    def admitted(self, query: Query, facts: Facts, rows: Array) -> Array:
        """Those of `rows` that pass all the query's filters."""
        rows = rows[_flags(self.audiences_for(query), len(self.audiences) + 1).take(facts["audience"][rows])]
        if query.parents is not None:
            rows = rows[_flags(self.parents_for(query), len(self.parents)).take(facts["parent"][rows])]
        if query.since is not None:
            rows = rows[facts["at"][rows] >= query.since]
        if query.until is not None:
            rows = rows[facts["at"][rows] <= query.until]
        return rows

    def _number_of(self, audience: Audience) -> int:
        if audience not in self.audiences:
            self.audiences[audience] = len(self.audiences) + 1
            for label in audience:
                self._by_label[label].append(len(self.audiences))
        return self.audiences[audience]


class ScannedVectors:
    """Those that no index file has, in memory. Every admitted one is compared."""

    def __init__(self, dimensions: int, position: int) -> None:
        self.position = position
        """In the log, of the last that was added."""
        self._count = 0
        self._vectors = numpy.zeros((0, dimensions), STORED_AS)
        self._facts: Array = numpy.zeros(0, FACTS)
        self._numbering = Numbering()
        self._row_of: dict[int, int] = {}

    @property
    def mostly_removed(self) -> bool:
        return self._count > 2 * len(self._row_of)

    def add(self, stored: Sequence[StoredVector]) -> None:
        start, end = self._count, self._count + len(stored)
        if end > len(self._facts):
            self._vectors, self._facts = _with_room(self._vectors, 2 * end), _with_room(self._facts, 2 * end)
        self._vectors[start:end] = matrix_of(stored)
        self._facts[start:end] = self._numbering.facts(stored)
        self._row_of.update((vector.entry, row) for row, vector in enumerate(stored, start))
        self._count, self.position = end, stored[-1].position

    def remove(self, ids: Iterable[int]) -> None:
        self._facts["audience"][[self._row_of.pop(id_) for id_ in ids if id_ in self._row_of]] = REMOVED

    def nearest(self, vector: "Vectors", query: Query, limit: int) -> dict[int, float]:
        rows = self._numbering.admitted(query, self._facts, numpy.arange(self._count))
        return best(self._facts, rows, dot_products(self._vectors, rows, vector.astype(STORED_AS)), limit)

    def cosines(self, vector: "Vectors", ids: Iterable[int]) -> dict[int, float]:
        rows = numpy.array([self._row_of[id_] for id_ in ids if id_ in self._row_of], int)
        return best(self._facts, rows, dot_products(self._vectors, rows, vector.astype(STORED_AS)), len(rows))


def matrix_of(stored: Sequence[StoredVector]) -> Array:
    return numpy.frombuffer(b"".join(vector.data for vector in stored), STORED_AS).reshape(len(stored), -1)


def dot_products(matrix: Array, rows: Array, vector: Array) -> Array:
    found = numpy.empty(len(rows))
    for start in range(0, len(rows), COMPARED_AT_ONCE):
        some = slice(start, start + COMPARED_AT_ONCE)
        found[some] = numpy.asarray(simsimd.cdist(vector[None], matrix.take(rows[some], axis=0), "dot")).ravel()
    return found


def best(facts: Facts, rows: Array, cosines: Array, limit: int) -> dict[int, float]:
    """The highest cosines, by entry id."""
    if len(rows) > limit:
        chosen = numpy.argpartition(cosines, -limit)[-limit:]
        rows, cosines = rows[chosen], cosines[chosen]
    return dict(zip(facts["entry"][rows].tolist(), cosines.tolist(), strict=True))


def _flags(numbers: list[int], size: int) -> Array:
    flags = numpy.zeros(size, bool)
    flags[numbers] = True
    return flags


def _with_room(rows: Array, size: int) -> Array:
    """The new rows take no memory until they are written."""
    larger = numpy.empty((size, *rows.shape[1:]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
