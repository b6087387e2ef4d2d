"""Who changed what through the console, the API or `yizhan account`. Kept in the main space."""

from dataclasses import dataclass

from sqlalchemy import Column, Double, Text, insert, select, update

from yizhan.db.columns import numbered_table
from yizhan.db.connection import Db

TOPIC = "audit"
SIGN_INS = ("sign_in", "sign_in_by_link", "sign_on", "wrong_password", "wrong_code")
"""The actions whose target is the address that they came from."""

audit = numbered_table(
    "audit",
    Column("at", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("target", Text, nullable=False),
)

_ADD = insert(audit)


@dataclass(frozen=True)
class Change:
    id: int
    at: float
    actor: str
    """An identity."""
    action: str
    target: str


def add(db: Db, actor: str, action: str, target: str, now: float) -> None:
    db.run(_ADD, at=now, actor=actor, action=action, target=target)
    db.signal(TOPIC)


def latest(db: Db, before: int | None, most: int) -> list[Change]:
    """Newest first."""
    query = select(audit).order_by(audit.c.id.desc()).limit(most)
    return [Change(*row) for row in db.all(query if before is None else query.where(audit.c.id < before))]


def by_actor(db: Db, actor: str) -> list[Change]:
    return [Change(*row) for row in db.all(select(audit).where(audit.c.actor == actor).order_by(audit.c.id))]


def forget_addresses(db: Db, actors: frozenset[str]) -> None:
    db.run(update(audit).where(audit.c.actor.in_(sorted(actors)), audit.c.action.in_(SIGN_INS)).values(target=""))
