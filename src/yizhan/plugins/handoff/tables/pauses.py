"""Chats that a person has taken over for a while."""

from sqlalchemy import Column, Double, Text, bindparam, delete, select

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, insert_or_replace
from yizhan.plugin import Db, table

EVERYBODY = ""

pauses = table(
    "pauses",
    Column("chat", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("until", Double, nullable=False),
    Column("handoff", Id),
    person=["person", "chat"],
    rewind="momentary",
)


@frozen
class Pause:
    chat: str
    person: str
    """Whose messages are left alone: one identity, or EVERYBODY."""
    until: float
    handoff: int | None
    """The approval whose staff are passed those messages."""


_PUT = insert_or_replace(pauses)
_running = select(pauses).where(pauses.c.until > bindparam("now"))
_IN_FORCE = _running.where(
    pauses.c.chat == bindparam("chat"), (pauses.c.person == bindparam("person")) | (pauses.c.person == EVERYBODY)
).order_by(pauses.c.person.desc())
_LIFT = delete(pauses).where(pauses.c.chat == bindparam("chat"))
_LIFT_ONE = _LIFT.where(pauses.c.person == bindparam("person"))


def put(db: Db, pause: Pause) -> None:
    db.run(_PUT, **vars(pause))


def in_force(db: Db, chat: str, person: str, now: float) -> Pause | None:
    """Their own pause, else the whole chat's."""
    row = db.first(_IN_FORCE, chat=chat, person=person, now=now)
    return Pause(*row) if row else None


def running(db: Db, now: float) -> list[Pause]:
    return [Pause(*row) for row in db.all(_running, now=now)]


def lift(db: Db, chat: str, person: str | None = None) -> None:
    """One person's pause, or with None all of the chat's."""
    db.run(_LIFT if person is None else _LIFT_ONE, chat=chat, person=person)
