"""Nearest vectors on one machine: from a collection's index file, if it has one, and a scan of what that lacks."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.search.query import Query
from yizhan.search.tables import entries, vectors
from yizhan.search.vector_file import VectorFile
from yizhan.search.vector_files import VectorFiles
from yizhan.search.vector_scan import ScannedVectors

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors


@dataclass
class _Collection:
    file: VectorFile | None
    scanned: ScannedVectors
    removals_seen: int

    @property
    def parts(self) -> list[ScannedVectors | VectorFile]:
        return [self.scanned, self.file] if self.file else [self.scanned]


class LocalVectors:
    def __init__(self, store: Store, model: str, files: VectorFiles) -> None:
        self._store = store
        self._model = model
        self._files = files
        self._collections: dict[str, _Collection] = {}
        self._guard = threading.Lock()

    def search(
        self, collection: str, position: int, vector: "Vectors", query: Query, limit: int, also: Iterable[int]
    ) -> dict[int, float]:
        with self._guard:
            file = self._files.current(self._model, collection)
            parts = self._store.read_blocking(self._follow, collection, file, position, len(vector)).parts
            near = [each for part in parts for each in part.nearest(vector, query, limit).items()]
            found = dict(sorted(near, key=lambda each: -each[1])[:limit])
            if others := set(also).difference(found):
                for part in parts:
                    found |= part.cosines(vector, others)
            return found

    def _follow(self, db: Db, collection: str, file: VectorFile | None, head: int, dimensions: int) -> _Collection:
        in_file = file.header.position if file else 0
        known = self._collections.get(collection)
        if known is None or known.file is not file:
            known = _Collection(file, ScannedVectors(dimensions, in_file), in_file if file else head)
            self._collections[collection] = known
        if head > known.removals_seen:
            removed = entries.removed_between(db, collection, known.removals_seen, head)
            for part in known.parts:
                part.remove(removed)
            known.removals_seen = head
        if known.scanned.mostly_removed:
            known.scanned = ScannedVectors(dimensions, in_file)
        while stored := vectors.between(db, self._model, collection, known.scanned.position, head):
            known.scanned.add(stored)
        return known
