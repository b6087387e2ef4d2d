"""Hashes of each document's word sequences, by which a copy is recognised. They hold no text."""

from collections.abc import Collection, Mapping

from sqlalchemy import Boolean, Column, LargeBinary, Text, bindparam, delete, exists, insert, select, update

from yizhan.core.frozen import frozen
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.columns import Labels
from yizhan.plugin import Db, table
from yizhan.plugins.knowledge.tables.documents import documents

shingles = table(
    "document_shingles",
    Column("source", Text, primary_key=True),
    Column("current", Boolean, primary_key=True),
    Column("title", Text, primary_key=True),
    Column("audience", Labels, nullable=False),
    Column("hashes", LargeBinary, nullable=False),
    person=None,
    rewind="kept",
)


@frozen
class Shingles:
    source: str
    title: str
    """A zip has a row for each file in it."""
    audience: Audience
    hashes: bytes


_of_source = shingles.c.source == bindparam("of")
_rows = select(shingles.c.source, shingles.c.title, shingles.c.audience, shingles.c.hashes)
_ADD = insert(shingles)
_AUDIENCE = select(shingles.c.audience).where(_of_source, shingles.c.current).limit(1)
_DROP = delete(shingles).where(_of_source, shingles.c.current == bindparam("is_current"))
_RETIRE = update(shingles).where(_of_source).values(current=False)
_RELABEL = update(shingles).where(_of_source, shingles.c.current).values(audience=bindparam("readers"))
_RESTRICTED = _rows.where(shingles.c.audience != EVERYONE).order_by(shingles.c.current.desc(), shingles.c.source)
_CURRENT = _rows.where(shingles.c.current)
_MISSING = select(documents.c.source).where(
    documents.c.passages > 0, ~exists().where(shingles.c.source == documents.c.source, shingles.c.current)
)


def put(db: Db, source: str, audience: Audience, by_title: Mapping[str, bytes]) -> None:
    retire(db, source)
    shared = {"source": source, "current": True, "audience": audience}
    db.run_many(_ADD, ({"title": title, "hashes": hashes, **shared} for title, hashes in by_title.items()))


def retire(db: Db, source: str) -> None:
    """The last version of a restricted document is remembered, since it may turn up later under another name."""
    audience = db.value(_AUDIENCE, of=source)
    if audience == EVERYONE:
        db.run(_DROP, of=source, is_current=True)
    elif audience is not None:
        db.run(_DROP, of=source, is_current=False)
        db.run(_RETIRE, of=source)


def forget_titles(db: Db, source: str, titles: Collection[str]) -> None:
    db.run(delete(shingles).where(shingles.c.source == source, shingles.c.current, shingles.c.title.in_(list(titles))))


def relabel(db: Db, source: str, audience: Audience) -> None:
    db.run(_RELABEL, of=source, readers=audience)


def restricted(db: Db) -> list[Shingles]:
    """Of present documents first, and then of those that were replaced or removed."""
    return [Shingles(*row) for row in db.all(_RESTRICTED)]


def current(db: Db) -> list[Shingles]:
    return [Shingles(*row) for row in db.all(_CURRENT)]


def missing(db: Db) -> list[str]:
    """The sources that an older version imported."""
    return [row.source for row in db.all(_MISSING)]
