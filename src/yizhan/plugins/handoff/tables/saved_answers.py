"""Answers that staff gave, and the passages that each rests on."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Boolean, Column, Double, Index, Text, bindparam, delete, exists, false, insert, select

from yizhan.core.language import Language
from yizhan.core.readers import Audience
from yizhan.db.columns import Id, Labels, insert_or_replace
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, table
from yizhan.search.tables.entries import entries

lessons = table(
    "lessons",
    Column("handoff", Id, primary_key=True, autoincrement=False),
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("author_name", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("audience", Labels, nullable=False),
    Column("at", Double, nullable=False),
    Column("withheld", Boolean, nullable=False, server_default=false()),
    Index(None, "asker"),
    Index(None, "author"),
    # A shared answer goes too: it holds its asker's question and its author's words.
    person=["asker", "author"],
    rewind="at",
    entry_parents={"answers": "handoff:{handoff}"},
)

grounds = table(
    "lesson_grounds",
    Column("handoff", Id, primary_key=True),
    Column("entry", Id, primary_key=True),
    person=None,
    rewind="kept",
    parents={"handoff": "lessons.handoff"},
)


@dataclass(frozen=True)
class SavedAnswer:
    handoff: int
    """The id of the approval that it answered."""
    question: str
    answer: str
    asker: str
    author: str
    author_name: str
    language: Language
    audience: Audience
    """Empty: it is served to nobody."""
    at: float
    withheld: bool = False
    """An earlier version gave it to everyone unasked. Its audience is empty until a person chooses one."""


_PUT = insert_or_replace(lessons)
_GET = select(lessons).where(lessons.c.handoff == bindparam("handoff"))
_REMOVE = delete(lessons).where(lessons.c.handoff == bindparam("handoff"))
_REST = insert(grounds)
_UNREST = delete(grounds).where(grounds.c.handoff == bindparam("handoff"))
_ANY_GROUNDS = select(grounds.c.handoff).limit(1)
_undermined = select(grounds.c.handoff).where(~exists().where(entries.c.id == grounds.c.entry))
_STALE = select(lessons).where(lessons.c.handoff.in_(_undermined), ~lessons.c.withheld).order_by(lessons.c.handoff)
_WITHHELD = select(lessons).where(lessons.c.withheld).order_by(lessons.c.handoff.desc())
_IS_STALE = _undermined.where(grounds.c.handoff == bindparam("handoff")).limit(1)


def put(db: Db, lesson: SavedAnswer) -> None:
    db.run(_PUT, **vars(lesson))


def set_sources(db: Db, handoff: int, passages: Iterable[int]) -> None:
    db.run(_UNREST, handoff=handoff)
    db.run_many(_REST, ({"handoff": handoff, "entry": entry} for entry in passages))


def get(db: Db, handoff: int) -> SavedAnswer | None:
    row = db.first(_GET, handoff=handoff)
    return SavedAnswer(*row) if row else None


def remove(db: Db, handoff: int) -> None:
    db.run(_UNREST, handoff=handoff)
    db.run(_REMOVE, handoff=handoff)


def any_cites_documents(db: Db) -> bool:
    return db.value(_ANY_GROUNDS) is not None


def stale(db: Db) -> list[SavedAnswer]:
    """Those that rest on a passage which has been replaced or removed. A withheld one waits until it is shared."""
    return [SavedAnswer(*row) for row in db.all(_STALE)]


def is_stale(db: Db, handoff: int) -> bool:
    return db.value(_IS_STALE, handoff=handoff) is not None


def withheld(db: Db) -> list[SavedAnswer]:
    """Newest first."""
    return [SavedAnswer(*row) for row in db.all(_WITHHELD)]


def page(db: Db, *, before: int = END, limit: int = 50) -> list[SavedAnswer]:
    """Newest first. `before` is a `handoff`."""
    query = select(lessons).where(lessons.c.handoff < before).order_by(lessons.c.handoff.desc()).limit(limit)
    return [SavedAnswer(*row) for row in db.all(query)]


def involving(db: Db, identities: Iterable[str]) -> list[SavedAnswer]:
    theirs = sorted(identities)
    query = select(lessons).where(lessons.c.asker.in_(theirs) | lessons.c.author.in_(theirs))
    return [SavedAnswer(*row) for row in db.all(query)]
