"""The items of every list. A list is there for as long as it has items."""

from collections.abc import Iterable

from sqlalchemy import Column, Double, Text, bindparam, delete, select

from yizhan.core.frozen import frozen
from yizhan.db.columns import insert_or_replace
from yizhan.plugin import Db, table

items = table(
    "list_items",
    Column("key", Text, primary_key=True),
    Column("chat", Text, nullable=False, index=True),
    Column("list", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("identity", Text, nullable=False, index=True),
    Column("created", Double, nullable=False),
    person="identity",
    rewind="created",
)


@frozen
class Item:
    key: str
    chat: str
    """The group whose list it is on, or the person's identity."""
    list: str
    text: str
    identity: str
    """Who added it."""
    created: float


_PUT = insert_or_replace(items)
_GET = select(items).where(items.c.key == bindparam("key"))
_REMOVE = delete(items).where(items.c.key == bindparam("key"))
_IN = select(items).where(items.c.chat.in_(bindparam("chats", expanding=True))).order_by(items.c.created, items.c.key)


def put(db: Db, item: Item) -> None:
    db.run(_PUT, **vars(item))


def get(db: Db, key: str) -> Item | None:
    row = db.first(_GET, key=key)
    return Item(*row) if row else None


def remove(db: Db, key: str) -> None:
    db.run(_REMOVE, key=key)


def in_chats(db: Db, chats: Iterable[str]) -> list[Item]:
    """Oldest first."""
    return [Item(*row) for row in db.all(_IN, chats=list(chats))]
