"""Answers that staff gave, and the passages that each rests on."""

from collections.abc import Iterable

from sqlalchemy import Boolean, Column, Double, Index, Text, bindparam, column, delete, exists, false, insert, select

from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.readers import Audience
from yizhan.db.columns import Id, Labels, insert_or_replace
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, table
from yizhan.search.tables.entries import entries

saved_answers = table(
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
    setup=column("audience").not_like("%person:%"),
    entry_parents={"answers": "handoff:{handoff}"},
)

sources = table(
    "lesson_grounds",
    Column("handoff", Id, primary_key=True),
    Column("entry", Id, primary_key=True),
    person=None,
    rewind="kept",
    parents={"handoff": "lessons.handoff"},
)


@frozen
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


_PUT = insert_or_replace(saved_answers)
_GET = select(saved_answers).where(saved_answers.c.handoff == bindparam("handoff"))
_REMOVE = delete(saved_answers).where(saved_answers.c.handoff == bindparam("handoff"))
_ADD_SOURCE = insert(sources)
_CLEAR_SOURCES = delete(sources).where(sources.c.handoff == bindparam("handoff"))
_ANY_SOURCE = select(sources.c.handoff).limit(1)
_lost_a_source = select(sources.c.handoff).where(~exists().where(entries.c.id == sources.c.entry))
_STALE = (
    select(saved_answers)
    .where(saved_answers.c.handoff.in_(_lost_a_source), ~saved_answers.c.withheld)
    .order_by(saved_answers.c.handoff)
)
_WITHHELD = select(saved_answers).where(saved_answers.c.withheld).order_by(saved_answers.c.handoff.desc())
_IS_STALE = _lost_a_source.where(sources.c.handoff == bindparam("handoff")).limit(1)


def put(db: Db, saved: SavedAnswer) -> None:
    db.run(_PUT, **vars(saved))


def set_sources(db: Db, handoff: int, passages: Iterable[int]) -> None:
    db.run(_CLEAR_SOURCES, handoff=handoff)
    db.run_many(_ADD_SOURCE, ({"handoff": handoff, "entry": entry} for entry in passages))


def get(db: Db, handoff: int) -> SavedAnswer | None:
    row = db.first(_GET, handoff=handoff)
    return SavedAnswer(*row) if row else None


def remove(db: Db, handoff: int) -> None:
    db.run(_CLEAR_SOURCES, handoff=handoff)
    db.run(_REMOVE, handoff=handoff)


def any_cites_documents(db: Db) -> bool:
    return db.value(_ANY_SOURCE) is not None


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
    query = (
        select(saved_answers)
        .where(saved_answers.c.handoff < before)
        .order_by(saved_answers.c.handoff.desc())
        .limit(limit)
    )
    return [SavedAnswer(*row) for row in db.all(query)]


def involving(db: Db, identities: Iterable[str]) -> list[SavedAnswer]:
    theirs = sorted(identities)
    query = select(saved_answers).where(saved_answers.c.asker.in_(theirs) | saved_answers.c.author.in_(theirs))
    return [SavedAnswer(*row) for row in db.all(query)]
