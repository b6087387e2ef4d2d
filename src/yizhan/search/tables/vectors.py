"""Entries' embeddings, by model. They are made in the order of each collection's log, and go when their entry does."""

from collections.abc import Mapping

from sqlalchemy import Column, ForeignKey, Index, LargeBinary, Table, Text, bindparam, delete, select, tuple_

from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience
from yizhan.db import pgvector
from yizhan.db.columns import Id, insert_or_replace, metadata, upsert
from yizhan.db.connection import Db
from yizhan.search.tables.entries import entries

READ_AT_ONCE = 2000

vectors = Table(
    "vectors",
    metadata,
    Column("model", Text, primary_key=True),
    Column("collection", Text, primary_key=True),
    Column("position", Id, primary_key=True),
    Column("entry", Id, ForeignKey(entries.c.id, ondelete="CASCADE"), nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index(None, "entry"),
)

progress = Table(
    "vector_progress",
    metadata,
    Column("model", Text, primary_key=True),
    Column("collection", Text, primary_key=True),
    Column("position", Id, nullable=False),
)


@frozen
class NewVector:
    position: int
    """Where the log adds its entry."""
    data: bytes
    """Little-endian 16-bit floats, of length 1."""


@frozen
class StoredVector:
    position: int
    data: bytes
    entry: int
    parent: str
    audience: Audience
    at: float


# The lock keeps an entry from being deleted between this and the insert.
_ALIVE = (
    select(entries.c.id)
    .where(entries.c.id.in_(bindparam("ids", expanding=True)))
    .with_for_update(read=True, key_share=True)
)
_ADD = upsert(vectors).on_conflict_do_nothing()
_SET_PROGRESS = insert_or_replace(progress)
_PROGRESS = select(progress)
_BETWEEN = (
    select(vectors.c.position, vectors.c.data, vectors.c.entry, entries.c.parent, entries.c.audience, entries.c.at)
    .join_from(vectors, entries)
    .where(
        vectors.c.model == bindparam("model"),
        vectors.c.collection == bindparam("collection"),
        vectors.c.position > bindparam("after"),
        vectors.c.position <= bindparam("until"),
    )
    .order_by(vectors.c.position)
    .limit(READ_AT_ONCE)
)
_key = tuple(vectors.primary_key)
_some = select(*_key).where(vectors.c.model == bindparam("model")).limit(bindparam("limit"))
_DROP_SOME = delete(vectors).where(tuple_(*_key).in_(_some))
_RESET_PROGRESS = progress.update().where(progress.c.model == bindparam("dropped")).values(position=0)
_DROP_PROGRESS = delete(progress).where(progress.c.model == bindparam("model"))


def add(db: Db, model: str, collection: str, new: Mapping[int, NewVector], position: int) -> None:
    """Keep these, by entry id, and note that the model has dealt with the log up to `position`."""
    alive = [row.id for row in db.all(_ALIVE, ids=list(new))] if new else []
    shared = {"model": model, "collection": collection}
    db.run_many(_ADD, ({"entry": id_, "position": new[id_].position, "data": new[id_].data, **shared} for id_ in alive))
    if db.dialect.name == "postgresql":
        pgvector.add(db, model, collection, [(id_, new[id_].position, new[id_].data) for id_ in alive])
    db.run(_SET_PROGRESS, position=position, **shared)


def positions(db: Db) -> dict[str, dict[str, int]]:
    """By model and collection, how much of the log has been embedded."""
    found: dict[str, dict[str, int]] = {}
    for row in db.all(_PROGRESS):
        found.setdefault(row.model, {})[row.collection] = row.position
    return found


def between(db: Db, model: str, collection: str, after: int, until: int) -> list[StoredVector]:
    """The first `READ_AT_ONCE` in this stretch of the log."""
    rows = db.all(_BETWEEN, model=model, collection=collection, after=after, until=until)
    return [StoredVector(*row) for row in rows]


def drop_some(db: Db, model: str, limit: int) -> None:
    """Repeat until `positions` no longer has the model. If it is used again before then, it starts over."""
    db.run(_RESET_PROGRESS, dropped=model)
    if db.run(_DROP_SOME, model=model, limit=limit) < limit:
        db.run(_DROP_PROGRESS, model=model)
