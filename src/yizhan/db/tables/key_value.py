"""Small durable values by owner and name: a channel's cursor, a login token."""

from sqlalchemy import Column, Table, Text, bindparam, delete, select

from yizhan.db.columns import insert_or_replace, metadata
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock

DEFAULT_ZONE = ("defaults", "timezone")
"""A migration leaves these in a space that is older than today's defaults."""

notes = Table(
    "notes",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

_PUT = under_lock(insert_or_replace(notes), by="owner")
_GET = select(notes.c.value).where(notes.c.owner == bindparam("owner"), notes.c.name == bindparam("name"))


def put(db: Db, owner: str, name: str, value: str) -> None:
    db.send(_PUT, owner=owner, name=name, value=value)


def get(db: Db, owner: str, name: str) -> str | None:
    value: str | None = db.value(_GET, owner=owner, name=name)
    return value


def remove(db: Db, owner: str, name: str) -> None:
    db.run(delete(notes).where(notes.c.owner == owner, notes.c.name == name))
