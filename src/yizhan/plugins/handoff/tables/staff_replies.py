"""What staff wrote to askers, kept where the console's search finds it."""

from collections.abc import Sequence

from sqlalchemy import Column, Double, Index, Text, insert, select

from yizhan.core.readers import person_audience
from yizhan.db.columns import Id
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, table
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry

COLLECTION = "staff_replies"
"""Apart from a chat's history, so that no model is reminded of an answer that has been withdrawn."""

staff_replies = table(
    "staff_replies",
    Column("message", Id, primary_key=True, autoincrement=False),
    Column("entry", Id, nullable=False),
    Column("author", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index(None, "entry"),
    person=["author", "asker"],
    rewind="at",
    parents={"message": "messages.id"},
    entry="entry",
)


def add(db: Db, message: Message, words: str, *, author: str, name: str, asker: str) -> None:
    (entry,) = entries.add(
        db, COLLECTION, message.chat, [NewEntry(name, "", words, person_audience(author), message.at)]
    )
    db.run(insert(staff_replies), message=message.id, entry=entry, author=author, asker=asker, at=message.at)


def message_ids(db: Db, found: Sequence[int]) -> dict[int, int]:
    """By their entries' ids."""
    return dict(db.all(select(*staff_replies.c["entry", "message"]).where(staff_replies.c.entry.in_(found))))


def is_empty(db: Db) -> bool:
    return db.first(select(staff_replies.c.message).limit(1)) is None
