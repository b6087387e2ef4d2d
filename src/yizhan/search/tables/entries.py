"""Everything searchable, and the log of changes that the indexes follow."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from sqlalchemy import (
    BindParameter,
    Boolean,
    ClauseElement,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    insert,
    select,
)

from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience
from yizhan.core.sources import Entry
from yizhan.db.columns import Id, Labels, metadata, numbered_table, upsert
from yizhan.db.connection import Db, Row
from yizhan.db.locks import under_lock
from yizhan.search.tables.listed import ListedRows

TOPIC = "entries"
"""Signalled at each change, with the collection as its detail."""
DOCUMENTS = "documents"
"""The collection that is reranked and cited."""

IDS_PER_STATEMENT = 500

entries = numbered_table(
    "entries",
    Column("collection", Text, nullable=False),
    Column("parent", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("audience", Labels, nullable=False),
    Column("at", Double, nullable=False),
    Column("context", Text, nullable=False),
    Column("link", Text, nullable=False, server_default=""),
    Index(None, "collection", "parent", "id"),
)

# Positions come from this row and not from a sequence: its lock makes them commit in order on PostgreSQL too.
collections = Table(
    "entry_collections",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", Id, nullable=False),
    Column("size", Id, nullable=False),
)

changes = Table(
    "entry_changes",
    metadata,
    Column("collection", Text, primary_key=True),
    Column("position", Id, primary_key=True),
    Column("entry", Id, nullable=False),
    Column("added", Boolean, nullable=False),
    Column("stamp", Integer, nullable=False),
    sqlite_with_rowid=False,
)


@frozen
class NewEntry:
    title: str
    where: str
    text: str
    audience: Audience
    at: float
    context: str = ""
    """Searched and embedded with the text, but not part of it: a heading path, a speaker. The title is not searched."""
    link: str = ""


@frozen
class Head:
    """Where a collection's log ends."""

    position: int
    size: int


@frozen
class Added:
    entry: Entry
    context: str
    position: int


@frozen
class Changes:
    """A stretch of a collection's log."""

    added: list[Added]
    """Less those that have been removed since."""
    removed: list[int]
    position: int
    """Where the stretch ends."""


_ids: BindParameter[list[int]] = bindparam("ids", expanding=True)
_entry = select(*(column for column in entries.c if column.name != "context"))
_of_parent = (entries.c.collection == bindparam("collection"), entries.c.parent == bindparam("parent"))
_new = upsert(collections)
_advance = _new.on_conflict_do_update(
    index_elements=["name"],
    set_={"position": collections.c.position + _new.excluded.position, "size": collections.c.size + _new.excluded.size},
).returning(collections.c.position)
# A collection's name is its lock, so that its ids and its positions commit in order.
_ADVANCE = under_lock(_advance, by="name")
_ADD = under_lock(insert(entries).returning(entries.c.id), by="collection")
_LOG = under_lock(insert(changes), by="collection")
_REMOVE = delete(entries).where(entries.c.id.in_(_ids)).returning(entries.c.id, entries.c.collection)
_REMOVE_PARENT = delete(entries).where(*_of_parent).returning(entries.c.id)
_GET_MANY = ListedRows(_entry, entries.c.id)
_OF_PARENT = _entry.where(*_of_parent).order_by(entries.c.id)
_AUDIENCES = ListedRows(select(entries.c.id, entries.c.audience), entries.c.id)
_CONTEXTS = ListedRows(select(entries.c.id, entries.c.context), entries.c.id)
_HEADS = select(collections)
_in_collection = changes.c.collection == bindparam("collection")
_STAMP = select(changes.c.stamp).where(_in_collection, changes.c.position == bindparam("position"))
_stretch = (_in_collection, changes.c.position > bindparam("after"), changes.c.position <= bindparam("until"))
_ADDED = (
    _entry.add_columns(entries.c.context, changes.c.position)
    .join_from(changes, entries, changes.c.entry == entries.c.id)
    .where(*_stretch, changes.c.added)
    .order_by(changes.c.position)
)
_REMOVED = select(changes.c.entry).where(*_stretch, ~changes.c.added)


def add(db: Db, collection: str, parent: str, entries: Iterable[NewEntry]) -> list[int]:
    """Returns the new ids, in order.

    Other writes wait meanwhile, so add a few hundred at a time, and call `Index.wait_for_indexing` in between.
    """
    inserts = [
        partial(
            db.value,
            _ADD,
            collection=collection,
            parent=parent,
            title=new.title,
            place=new.where,
            text=new.text,
            audience=new.audience,
            at=new.at,
            context=new.context,
            link=new.link,
        )
        for new in entries
    ]
    ids = list(db.together(*inserts))
    _log(db, collection, ids, added=True)
    return ids


def remove(db: Db, ids: Iterable[int]) -> None:
    """No later search returns them. `Index.scrub` also takes their words and vectors out of the index files."""
    removed = list(_by_ids(db, _REMOVE, ids))
    for collection in sorted({row.collection for row in removed}):
        _log(db, collection, [row.id for row in removed if row.collection == collection], added=False)


def remove_parent(db: Db, collection: str, parent: str) -> None:
    removed = db.all(_REMOVE_PARENT, collection=collection, parent=parent)
    _log(db, collection, [row.id for row in removed], added=False)


def get_many(db: Db, ids: Iterable[int]) -> dict[int, Entry]:
    return {row.id: Entry(*row) for row in _GET_MANY(db, ids)}


def of_parent(db: Db, collection: str, parent: str) -> list[Entry]:
    """In the order in which they were added."""
    return [Entry(*row) for row in db.all(_OF_PARENT, collection=collection, parent=parent)]


def audiences(db: Db, ids: Iterable[int]) -> dict[int, Audience]:
    """An id that is missing from the result has been removed."""
    return dict(_AUDIENCES(db, ids))


def contexts(db: Db, ids: Iterable[int]) -> dict[int, str]:
    """Each entry's `NewEntry.context`."""
    return dict(_CONTEXTS(db, ids))


def heads(db: Db) -> dict[str, Head]:
    """For every collection that has ever had an entry."""
    return {row.name: Head(row.position, row.size) for row in db.all(_HEADS)}


def stamp(db: Db, collection: str, position: int) -> int | None:
    """A random number that tells this log from another of the same length, as after a backup is restored."""
    found: int | None = db.value(_STAMP, collection=collection, position=position)
    return found


def changes_between(db: Db, collection: str, after: int, until: int) -> Changes:
    rows = db.all(_ADDED, collection=collection, after=after, until=until)
    added = [Added(Entry(*row[:-2]), row.context, row.position) for row in rows]
    return Changes(added, removed_between(db, collection, after, until), until)


def removed_between(db: Db, collection: str, after: int, until: int) -> list[int]:
    return [row.entry for row in db.all(_REMOVED, collection=collection, after=after, until=until)]


def _log(db: Db, collection: str, ids: Sequence[int], *, added: bool) -> None:
    if not ids:
        return
    end = db.value(_ADVANCE, name=collection, position=len(ids), size=len(ids) if added else -len(ids))
    shared = {"collection": collection, "added": added, "stamp": secrets.randbits(31)}
    db.run_many(_LOG, ({"position": at, "entry": id_, **shared} for at, id_ in enumerate(ids, end - len(ids) + 1)))
    db.signal(TOPIC, collection)


def _by_ids(db: Db, statement: ClauseElement, ids: Iterable[int]) -> Iterator[Row]:
    wanted = list(ids)
    for start in range(0, len(wanted), IDS_PER_STATEMENT):
        yield from db.all(statement, ids=wanted[start : start + IDS_PER_STATEMENT])


def has_documents(db: Db) -> bool:
    return (head := heads(db).get(DOCUMENTS)) is not None and head.size > 0
