"""Each person's latest changes to what is stored for them, with what it takes to undo each."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Column, Double, Index, Text, bindparam, delete, insert, select

from yizhan.core.clock import DAY
from yizhan.core.json import Json
from yizhan.db.columns import JsonText, numbered_table
from yizhan.db.connection import Db

MOST_KEPT = 100
KEPT_FOR = 30 * DAY

changes = numbered_table(
    "changes",
    Column("identity", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("turn", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("edits", JsonText, nullable=False),
    Index(None, "identity"),
)


@dataclass(frozen=True)
class Change:
    id: int
    identity: str
    chat: str
    turn: str
    """The key of the turn whose reply confirmed it."""
    at: float
    edits: list[Json]
    """Each has the name of its `records`, its `key`, and the record as it was `before`."""


_theirs = changes.c.identity.in_(bindparam("identities", expanding=True))
_LATEST = select(changes).where(_theirs).order_by(changes.c.id.desc())
_REMOVE = delete(changes).where(changes.c.id == bindparam("change"))


def add(db: Db, identity: str, chat: str, turn: str, at: float, edits: list[Json]) -> None:
    db.run(insert(changes), identity=identity, chat=chat, turn=turn, at=at, edits=edits)
    old = (each for n, each in enumerate(latest(db, [identity])) if n >= MOST_KEPT or each.at < at - KEPT_FOR)
    db.run_many(_REMOVE, [{"change": each.id} for each in old])


def latest(db: Db, identities: Iterable[str]) -> list[Change]:
    """Newest first."""
    return [Change(*row) for row in db.all(_LATEST, identities=list(identities))]


def remove(db: Db, change: int) -> None:
    db.run(_REMOVE, change=change)


def export(db: Db, identities: Iterable[str]) -> list[Json]:
    return [vars(change) for change in latest(db, identities)]


def erase(db: Db, identities: Iterable[str]) -> None:
    db.run(delete(changes).where(_theirs), identities=list(identities))
