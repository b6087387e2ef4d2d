"""On PostgreSQL, each stored vector again as pgvector reads it, with what a search filters by.

These rows are derived: they are added with the vectors, go when those do, and are not in backups.
"""

import struct
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, TextualSelect, column, text
from sqlalchemy.exc import DBAPIError

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.db.connection import Db

EXACT_UP_TO = 2000
"""When a filter admits no more vectors than this, all of them are compared."""
WIDEST_INDEXED = 4000
"""pgvector's limit on dimensions in an HNSW index."""

_DEFINITION = """
CREATE TABLE vector_points (
    model text COLLATE "C", collection text COLLATE "C", position bigint, family bigint NOT NULL, entry bigint NOT NULL,
    parent text COLLATE "C" NOT NULL, audience text[] NOT NULL, at float8 NOT NULL, point halfvec NOT NULL,
    PRIMARY KEY (model, collection, position),
    FOREIGN KEY (model, collection, position) REFERENCES vectors ON DELETE CASCADE
);
ALTER TABLE vector_points ALTER point SET STORAGE MAIN;
CREATE INDEX ON vector_points (family, entry);
CREATE INDEX ON vector_points (family, parent);
CREATE INDEX ON vector_points USING gin (audience)
"""
_ADD = text("""
INSERT INTO vector_points
SELECT :model, :collection, :position, :family, id, parent,
       ARRAY(SELECT json_array_elements_text(CAST(audience AS json))), at, CAST(:point AS halfvec)
FROM entries WHERE id = :entry ON CONFLICT DO NOTHING
""")
_EXISTS = text("SELECT to_regclass(:name) IS NOT NULL").columns(column("found"))
_FAMILIES = text("SELECT DISTINCT model, collection FROM vectors").columns(column("model"), column("collection"))
_STORED = text("""
SELECT entry, position, data FROM vectors
WHERE model = :model AND collection = :collection AND position > :after ORDER BY position LIMIT 1000
""").columns(column("entry"), column("position"), column("data"))
_COSINES = text("""
SELECT entry, -(point <#> CAST(:point AS halfvec)) FROM vector_points WHERE family = :family AND entry = ANY(:ids)
""").columns(column("entry"), column("cosine"))
_CONDITIONS = {
    "labels": "audience && CAST(:labels AS text[])",
    "parents": "parent = ANY(CAST(:parents AS text[]))",
    "since": "at >= :since",
    "until": "at <= :until",
}


@frozen
class VectorFilter:
    """None admits all."""

    labels: list[str] | None
    parents: list[str] | None
    since: float | None
    until: float | None


def create(connection: Connection) -> None:
    try:
        # Two spaces may be new at once, and the extension belongs to the whole database.
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('pgvector'))")
        connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    except DBAPIError as error:
        raise Problem(
            "The database has no pgvector: {reason}.",
            next_step="Install pgvector 0.8 or later, and run `CREATE EXTENSION vector` there as a superuser.",
            reason=str(error.orig).splitlines()[0],
        ) from None
    connection.exec_driver_sql(_DEFINITION)


def add(db: Db, model: str, collection: str, stored: Sequence[tuple[int, int, bytes]]) -> None:
    """Each is an entry's id, its position in the log and its vector."""
    if stored:
        _insert(db, model, collection, stored)
        _index(db, model, collection, len(stored[0][2]) // 2)


def add_all(db: Db) -> None:
    """After a copy. An index is built faster over rows that are already there."""
    for model, collection in db.all(_FAMILIES):
        after = dimensions = 0
        while stored := db.all(_STORED, model=model, collection=collection, after=after):
            _insert(db, model, collection, stored)
            after, dimensions = stored[-1].position, len(stored[-1].data) // 2
        _index(db, model, collection, dimensions)


def nearest(
    db: Db, model: str, collection: str, vector: Sequence[float], among: VectorFilter, limit: int
) -> dict[int, float]:
    """Cosines by entry id. There are `limit` of them whenever the filter admits that many."""
    filters: dict[str, Any] = {name: value for name, value in vars(among).items() if value is not None}
    count, indexed, exact = _searches(_family(model, collection), len(vector), tuple(filters))
    values = {"point": _written(vector), "limit": limit, **filters}
    # How narrow a filter is decides the best plan, so none is kept. Without sorting, the graph is used where it can be.
    db.control(
        "SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_sort = off;"
        " SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 200"
    )
    by_graph = len(vector) <= WIDEST_INDEXED and db.value(count, most=EXACT_UP_TO + 1, **filters) > EXACT_UP_TO
    if by_graph and len(found := db.all(indexed, **values)) == limit:
        return dict(found)
    return dict(db.all(exact, **values))


def cosines(db: Db, model: str, collection: str, vector: Sequence[float], ids: Collection[int]) -> dict[int, float]:
    if not ids:
        return {}
    return dict(db.all(_COSINES, family=_family(model, collection), point=_written(vector), ids=list(ids)))


@cache
def _searches(family: int, dimensions: int, filters: tuple[str, ...]) -> tuple[TextualSelect, ...]:
    # The family is a literal, because a partial index is not used for a bound value.
    rows = " AND ".join([f"FROM vector_points WHERE family = {family}", *(_CONDITIONS[name] for name in filters)])
    distances = (
        f"CAST(point AS halfvec({dimensions})) <#> CAST(:point AS halfvec)",
        "point <#> CAST(:point AS halfvec)",
    )
    searches = (text(f"SELECT entry, -({each}) {rows} ORDER BY {each} LIMIT :limit") for each in distances)
    return (
        text(f"SELECT count(*) FROM (SELECT 1 {rows} LIMIT :most) AS admitted").columns(column("count")),
        *(search.columns(column("entry"), column("cosine")) for search in searches),
    )


def _insert(db: Db, model: str, collection: str, stored: Iterable[tuple[int, int, bytes]]) -> None:
    shared = {"model": model, "collection": collection, "family": _family(model, collection)}
    rows = (
        {"entry": entry, "position": position, "point": _written(struct.unpack(f"<{len(data) // 2}e", data)), **shared}
        for entry, position, data in stored
    )
    db.run_many(_ADD, rows)


def _index(db: Db, model: str, collection: str, dimensions: int) -> None:
    family = _family(model, collection)
    if dimensions <= WIDEST_INDEXED and not db.value(_EXISTS, name=f"ix_vector_points_{family}"):
        db.control(
            f"CREATE INDEX ix_vector_points_{family} ON vector_points"
            f" USING hnsw (CAST(point AS halfvec({dimensions})) halfvec_ip_ops) WHERE family = {family}"
        )


def _family(model: str, collection: str) -> int:
    """Each model and collection has its own graph."""
    from yizhan.db.postgres import number_for

    return number_for(f"{model}\n{collection}")


def _written(vector: Iterable[float]) -> str:
    return f"[{','.join(f'{value:.5g}' for value in vector)}]"
