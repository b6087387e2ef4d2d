"""Chats by their latest message, for the console."""

from sqlalchemy import bindparam, select

from yizhan.db.connection import Db
from yizhan.identity.tables.chats import Chat, chats

_RECENT = (
    select(chats)
    .where(chats.c.last_at <= bindparam("at"), (chats.c.last_at < bindparam("at")) | (chats.c.id < bindparam("chat")))
    .order_by(chats.c.last_at.desc(), chats.c.id.desc())
    .limit(bindparam("most"))
)


def recent(db: Db, before: tuple[float, str], most: int) -> list[Chat]:
    """Latest first. `before` is a chat's `last_at` and id."""
    return [Chat(*row) for row in db.all(_RECENT, at=before[0], chat=before[1], most=most)]
