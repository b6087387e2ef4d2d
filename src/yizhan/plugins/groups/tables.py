"""The state that manners keep for a chat, and for each sender whom we have answered there."""

from collections.abc import Iterable

from sqlalchemy import Column, Index, Table, Text, bindparam, delete, select

from yizhan.core.json import Json
from yizhan.db.columns import JsonText, insert_or_replace, metadata
from yizhan.plugin import Db

WHOLE_CHAT = ""

streams = Table(
    "streams",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("sender", Text, primary_key=True),
    Column("state", JsonText, nullable=False),
    Index(None, "sender"),
)

_PUT = insert_or_replace(streams)
_GET = select(streams.c.sender, streams.c.state).where(
    streams.c.chat == bindparam("place"), streams.c.sender.in_([bindparam("chat_itself"), bindparam("who")])
)
_OF = select(streams.c.chat, streams.c.state).where(streams.c.sender == bindparam("who"))
_ERASE = delete(streams).where((streams.c.sender == bindparam("who")) | (streams.c.chat == bindparam("who")))


def get(db: Db, chat: str, sender: str) -> tuple[Json, Json]:
    """The chat's, and the sender's."""
    found = dict(db.all(_GET, place=chat, chat_itself=WHOLE_CHAT, who=sender))
    return found.get(WHOLE_CHAT, {}), found.get(sender, {})


def put(db: Db, chat: str, sender: str, state: Json) -> None:
    db.run(_PUT, chat=chat, sender=sender, state=state)


def export(db: Db, identities: Iterable[str]) -> list[Json]:
    return [{"chat": row.chat, **row.state} for who in sorted(identities) for row in db.all(_OF, who=who)]


def erase(db: Db, identities: Iterable[str]) -> None:
    db.run_many(_ERASE, ({"who": identity} for identity in identities))
