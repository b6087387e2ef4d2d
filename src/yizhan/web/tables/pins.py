"""Conversations pinned as regression cases. A pin only points at traces, so erasing a person leaves nothing here."""

from sqlalchemy import Column, Double, delete, insert, select

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.db.columns import JsonText, numbered_table
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.pipeline.tables import conversations, traces

MOST_MESSAGES = 200

pins = numbered_table("pins", Column("at", Double, nullable=False), Column("traces", JsonText, nullable=False))


@frozen
class Pin:
    id: int
    at: float
    traces: list[int]
    chat: str
    """Empty once its turns are gone."""


def add(db: Db, chat: str, now: float, conversation: int | None = None) -> Pin:
    """Pin the latest turns of a conversation, by default the current one. Pinning the same turns again adds nothing."""
    said = conversations.messages_of(db, chat, conversation or chats.get(db, chat).conversation, MOST_MESSAGES)
    asked = (message for message in said if message.role == "user" and message.text and not message.injected)
    turns = sorted({message.trace for message in asked if message.trace})
    if not turns:
        raise Problem(
            "There is nothing to pin in {chat!r}.",
            next_step="Name a chat in which something was asked, as <channel id>:<platform id>, such as tg:42.",
            chat=chat,
        )
    same = next((pin for pin in every(db) if pin.traces == turns), None)
    return same or Pin(db.value(insert(pins).returning(pins.c.id), at=now, traces=turns), now, turns, chat)


def remove(db: Db, pin: int) -> None:
    if not db.run(delete(pins).where(pins.c.id == pin)):
        raise Problem("There is no pin {pin}.", next_step="`yizhan rehearse --pins` lists them.", pin=pin)


def every(db: Db) -> list[Pin]:
    found = ((row, traces.get(db, row.traces[-1])) for row in db.all(select(pins).order_by(pins.c.id)))
    return [Pin(row.id, row.at, row.traces, last.chat if last else "") for row, last in found]
