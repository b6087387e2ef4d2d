"""What a feature is waiting to hear from one person in one chat."""

from sqlalchemy import Column, Double, Table, Text, bindparam, delete, select

from yizhan.core.json import Json
from yizhan.db.columns import JsonText, insert_or_replace, metadata
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock

expectations = Table(
    "expectations",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("chat", Text, primary_key=True),
    Column("topic", Text, nullable=False),
    Column("data", JsonText, nullable=False),
    Column("until", Double, nullable=False),
)

_theirs = (expectations.c.identity == bindparam("identity"), expectations.c.chat == bindparam("chat"))
_PUT = under_lock(insert_or_replace(expectations), by="chat")
_GET = select(expectations.c.topic, expectations.c.data).where(*_theirs, expectations.c.until > bindparam("now"))
_CLEAR = under_lock(delete(expectations).where(*_theirs), by="chat")


def put(db: Db, identity: str, chat: str, topic: str, data: Json, until: float) -> None:
    db.send(_PUT, identity=identity, chat=chat, topic=topic, data=data, until=until)


def get(db: Db, identity: str, chat: str, now: float) -> tuple[str, Json] | None:
    return db.first(_GET, identity=identity, chat=chat, now=now)


def clear(db: Db, identity: str, chat: str) -> None:
    db.send(_CLEAR, identity=identity, chat=chat)
