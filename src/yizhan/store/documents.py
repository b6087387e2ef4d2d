"""What the knowledge base was made from. The passages themselves are entries, whose parent is the source.

A source is an absolute path, a URL, or any other name with `/` between its levels.
"""

from dataclasses import dataclass

from sqlalchemy import (
    Boolean,
    ClauseElement,
    Column,
    Double,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    false,
    func,
    or_,
    select,
    update,
)

from yizhan.core.readers import EVERYONE, Audience
from yizhan.store.db import Db, Row
from yizhan.store.entries import NewEntry, entries
from yizhan.store.tables import JsonText, Labels, insert_or_replace, metadata, upsert

COLLECTION = "documents"

documents = Table(
    "documents",
    metadata,
    Column("source", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("audience", Labels, nullable=False),
    Column("passages", Integer, nullable=False),
    Column("failures", JsonText, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("writer", Text, nullable=False),
    Column("updated", Double, nullable=False),
)

places = Table(
    "document_places",
    metadata,
    Column("source", Text, primary_key=True),
    Column("audience", Labels),
    Column("watched", Boolean, nullable=False, server_default=false()),
    Column("identity", Text, nullable=False, server_default=""),
    Column("problem", Text, nullable=False, server_default=""),
)


@dataclass(frozen=True)
class DocumentRow:
    source: str
    title: str
    audience: Audience
    passages: int
    failures: tuple[tuple[str, str], ...]
    """The name and the problem of what could not be read: the file itself, or members of a zip."""
    fingerprint: str
    """Changes when the file does."""
    digest: str
    """Changes when its text does."""
    writer: str
    """Names the import that is writing its passages, or was when it was cut off. Empty once they are all in."""
    updated: float


@dataclass(frozen=True)
class Place:
    """A folder or file that the operator named. It outlives its documents, so that a restriction is not lost."""

    source: str
    audience: Audience | None
    """None leaves it to the folder above."""
    watched: bool
    identity: str
    """Of the folder when it last had files, to tell an emptied folder from a drive that is not mounted."""
    problem: str


def _within(table: Table) -> ClauseElement:
    # LIKE would ignore letter case on SQLite.
    inside = func.substr(table.c.source, 1, bindparam("length", type_=Integer)) == bindparam("prefix")
    return select(table).where(or_(table.c.source == bindparam("top"), inside)).order_by(table.c.source)


_PUT = insert_or_replace(documents)
_GET = select(documents).where(documents.c.source == bindparam("source")).with_for_update()
_FORGET = delete(documents).where(documents.c.source == bindparam("source"))
_DOCUMENTS_WITHIN = _within(documents)
_PLACES_WITHIN = _within(places)
_RULE = (
    select(places.c.audience)
    .where(places.c.source.in_(bindparam("sources", expanding=True)), places.c.audience.is_not(None))
    .order_by(func.length(places.c.source).desc())
    .limit(1)
)
_passages = (entries.c.collection == COLLECTION, entries.c.parent == bindparam("source"))
_PASSAGE_IDS = select(entries.c.id).where(*_passages).limit(bindparam("most"))
_PASSAGES_FOR_OTHERS = (
    select(entries)
    .where(*_passages, entries.c.audience != bindparam("audience"))
    .order_by(entries.c.id)
    .limit(bindparam("most"))
)


def put(db: Db, document: DocumentRow) -> None:
    db.run(_PUT, **vars(document))


def hold(db: Db, source: str) -> DocumentRow | None:
    """For a write: the row is locked until the transaction ends."""
    row = db.first(_GET, source=source)
    return _document(row) if row else None


def forget(db: Db, source: str) -> None:
    db.run(_FORGET, source=source)


def within(db: Db, top: str = "") -> list[DocumentRow]:
    """The document `top` and all below it, or every document."""
    return [_document(row) for row in db.all(_DOCUMENTS_WITHIN, **_bounds(top))]


def places_within(db: Db, top: str = "") -> list[Place]:
    return [Place(*row) for row in db.all(_PLACES_WITHIN, **_bounds(top))]


def set_place(db: Db, /, source: str, **values: Audience | str | bool) -> None:
    db.run(upsert(places).on_conflict_do_nothing(), source=source)
    db.run(update(places).where(places.c.source == source).values(values))


def levels(source: str) -> list[str]:
    """The source and the folders above it."""
    return [source, *(source[:at] or "/" for at, character in enumerate(source) if character == "/")]


def audience_for(db: Db, source: str) -> Audience:
    """That of the nearest place at or above it that was given one."""
    audience: Audience | None = db.value(_RULE, sources=levels(source))
    return EVERYONE if audience is None else audience


def passage_ids(db: Db, source: str, most: int) -> list[int]:
    return [row.id for row in db.all(_PASSAGE_IDS, source=source, most=most)]


def passages_for_others(db: Db, source: str, audience: Audience, most: int) -> dict[int, NewEntry]:
    """By id, passages with another audience, each as it would be with this one."""
    rows = db.all(_PASSAGES_FOR_OTHERS, source=source, audience=audience, most=most)
    return {row.id: NewEntry(row.title, row.place, row.text, audience, row.at, row.context) for row in rows}


def _bounds(top: str) -> dict[str, str | int]:
    prefix = top and top.rstrip("/") + "/"
    return {"top": top, "prefix": prefix, "length": len(prefix)}


def _document(row: Row) -> DocumentRow:
    return DocumentRow(*row._replace(failures=tuple(map(tuple, row.failures))))
