"""Nearest vectors by FAISS, in this process's memory, loaded from the database and following it."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import faiss
import numpy

from yizhan.core.readers import Audience
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.search.query import Query
from yizhan.search.tables import entries, vectors
from yizhan.search.tables.vectors import StoredVector
from yizhan.search.vector_math import STORED_AS

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors

READ_AT_ONCE = 2000

_FACTS = numpy.dtype([("entry", "i8"), ("audience", "i4"), ("parent", "i4"), ("at", "f8")])
_REMOVED = 0
"""In place of a row's audience: one that admits nobody, not even the operator."""


class _Rows:
    """One collection's vectors, with what the filters need to know of each."""

    def __init__(self, dimensions: int, removals_seen: int) -> None:
        self.index: Any = faiss.IndexScalarQuantizer(
            dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        self.position = 0
        self.removals_seen = removals_seen
        self.row_of: dict[int, int] = {}
        self._facts = numpy.zeros(0, _FACTS)
        self._audiences: dict[Audience, int] = {}
        self._parents: dict[str, int] = {}

    def add(self, stored: list[StoredVector]) -> None:
        start, end = self.index.ntotal, self.index.ntotal + len(stored)
        data = numpy.frombuffer(b"".join(vector.data for vector in stored), STORED_AS)
        self.index.add(data.reshape(len(stored), -1).astype(numpy.float32))
        if end > len(self._facts):
            self._facts = numpy.resize(self._facts, 2 * end)
        self._facts[start:end] = [
            (
                vector.entry,
                self._audiences.setdefault(vector.audience, len(self._audiences) + 1),
                self._parents.setdefault(vector.parent, len(self._parents)),
                vector.at,
            )
            for vector in stored
        ]
        self.row_of.update((vector.entry, row) for row, vector in enumerate(stored, start))
        self.position = stored[-1].position

    def remove(self, ids: Iterable[int]) -> None:
        self._facts["audience"][[self.row_of.pop(id_) for id_ in ids if id_ in self.row_of]] = _REMOVED

    def nearest(self, vector: "Vectors", query: Query, limit: int) -> dict[int, float]:
        bitmap = numpy.packbits(self._admitted(query), bitorder="little")
        selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
        parameters = faiss.SearchParameters()
        parameters.sel = selector
        cosines, rows = self.index.search(vector[None], limit, params=parameters)
        found = rows[0] >= 0
        return dict(zip(self._facts["entry"][rows[0][found]].tolist(), cosines[0][found].tolist(), strict=True))

    def cosines(self, vector: "Vectors", ids: Iterable[int]) -> dict[int, float]:
        known = [id_ for id_ in ids if id_ in self.row_of]
        if not known:
            return {}
        found = self.index.reconstruct_batch(numpy.array([self.row_of[id_] for id_ in known]))
        return dict(zip(known, numpy.einsum("ij,j->i", found, vector).tolist(), strict=True))

    def _admitted(self, query: Query) -> Any:
        facts = self._facts[: self.index.ntotal]
        admitted = numpy.array([False, *map(query.readers.may_see, self._audiences)]).take(facts["audience"])
        if query.parents is not None:
            admitted &= numpy.isin(facts["parent"], [self._parents.get(parent, -1) for parent in query.parents])
        if query.since is not None:
            admitted &= facts["at"] >= query.since
        if query.until is not None:
            admitted &= facts["at"] <= query.until
        return admitted


class FaissIndex:
    """Exact: every admitted vector is compared, so a narrow filter loses nothing."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._rows: dict[str, _Rows] = {}
        self._guard = threading.Lock()

    def search(
        self, collection: str, position: int, vector: "Vectors", query: Query, limit: int, also: Iterable[int]
    ) -> dict[int, float]:
        with self._guard:
            rows = self._store.read_blocking(self._follow, collection, position, len(vector))
            if not rows.row_of:
                return {}
            # One query gains nothing from more threads, and they would spin afterwards. The setting is this thread's.
            faiss.omp_set_num_threads(1)
            found = rows.nearest(vector, query, min(limit, len(rows.row_of)))
            return found | rows.cosines(vector, set(also).difference(found))

    def _follow(self, db: Db, collection: str, head: int, dimensions: int) -> _Rows:
        rows = self._rows.get(collection)
        if rows and head > rows.removals_seen:
            rows.remove(entries.removed_between(db, collection, rows.removals_seen, head))
            rows.removals_seen = head
        if rows is None or rows.index.ntotal > 2 * len(rows.row_of):
            rows = self._rows[collection] = _Rows(dimensions, head)
        while stored := vectors.after(db, self._model, collection, rows.position, READ_AT_ONCE):
            rows.add(stored)
            if len(stored) < READ_AT_ONCE:
                break
        return rows
