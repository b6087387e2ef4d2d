"""The state that manners keep for a chat, and for each sender whom we have answered there."""

from sqlalchemy import Column, Index, Text, bindparam, select

from yizhan.core.json import Json
from yizhan.db.columns import JsonText, insert_or_replace
from yizhan.db.locks import under_lock
from yizhan.plugin import Db, table

WHOLE_CHAT = ""

streams = table(
    "streams",
    Column("chat", Text, primary_key=True),
    Column("sender", Text, primary_key=True),
    Column("state", JsonText, nullable=False),
    Index(None, "sender"),
    person=["sender", "chat"],
    rewind="momentary",
)

_PUT = under_lock(insert_or_replace(streams), by="chat")
_GET = select(streams.c.sender, streams.c.state).where(
    streams.c.chat == bindparam("place"), streams.c.sender.in_([bindparam("chat_itself"), bindparam("who")])
)


def get(db: Db, chat: str, sender: str) -> tuple[Json, Json]:
    """The chat's, and the sender's."""
    found = dict(db.all(_GET, place=chat, chat_itself=WHOLE_CHAT, who=sender))
    return found.get(WHOLE_CHAT, {}), found.get(sender, {})


def put(db: Db, chat: str, sender: str, state: Json) -> None:
    db.send(_PUT, chat=chat, sender=sender, state=state)
