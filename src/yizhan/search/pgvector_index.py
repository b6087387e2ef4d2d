"""Nearest vectors by pgvector, so that no process of a cluster need hold them in memory."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from yizhan.core.frozen import frozen
from yizhan.db import pgvector
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.search.query import Query

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors


@frozen
class PgvectorIndex:
    store: Store
    model: str

    def search(
        self, collection: str, position: int, vector: "Vectors", query: Query, limit: int, also: Iterable[int]
    ) -> dict[int, float]:
        labels = None if query.readers.unrestricted else sorted(query.readers.labels)
        among = pgvector.VectorFilter(
            labels, None if query.parents is None else list(query.parents), query.since, query.until
        )

        def look(db: Db, point: list[float]) -> dict[int, float]:
            found = pgvector.nearest(db, self.model, collection, point, among, limit)
            return found | pgvector.cosines(db, self.model, collection, point, set(also).difference(found))

        return self.store.read_blocking(look, vector.tolist())
