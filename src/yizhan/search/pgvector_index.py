"""Nearest vectors by pgvector, so that no process of a cluster need hold them in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from yizhan.search.query import Query
from yizhan.store import points
from yizhan.store.db import Db
from yizhan.store.store import Store

if TYPE_CHECKING:
    from yizhan.search.models import Vectors


@dataclass(frozen=True)
class PgvectorIndex:
    store: Store
    model: str

    def search(
        self, collection: str, position: int, vector: "Vectors", query: Query, limit: int, also: Iterable[int]
    ) -> dict[int, float]:
        labels = None if query.readers.unrestricted else sorted(query.readers.labels)
        among = points.Among(labels, None if query.parents is None else list(query.parents), query.since, query.until)

        def look(db: Db, point: list[float]) -> dict[int, float]:
            found = points.nearest(db, self.model, collection, point, among, limit)
            return found | points.cosines(db, self.model, collection, point, set(also).difference(found))

        return self.store.read_here(look, vector.tolist())
