"""Versions of the owner's style, their scores, and the owner's past replies as searchable examples."""

from collections.abc import Iterable

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    bindparam,
    delete,
    false,
    insert,
    or_,
    select,
    text,
    update,
)

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.db.columns import Id, JsonText
from yizhan.pipeline.tables.messages import Message, messages
from yizhan.plugin import Db, table
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry

COLLECTION = "style"
CHANGED = "style:changed"

versions = table(
    "style_versions",
    Column("id", Id, primary_key=True),
    Column("at", Double, nullable=False),
    Column("learned_from", Integer, nullable=False),
    Column("channels", JsonText, nullable=False),
    Column("traits", JsonText, nullable=False),
    Column("active", Boolean, nullable=False, server_default=false()),
    person=None,
    rewind="kept",
    setup=True,
)

scores = table(
    "style_scores",
    Column("id", Id, primary_key=True),
    Column("at", Double, nullable=False),
    Column("version", Id, nullable=False),
    Column("replies", Integer, nullable=False),
    Column("likeness", Double, nullable=False),
    Column("baseline", Double, nullable=False),
    person=None,
    rewind="kept",
)

examples = table(
    "style_examples",
    Column("reply", Id, primary_key=True, autoincrement=False),
    Column("question", Id, nullable=False),
    Column("entry", Id, nullable=False),
    Index(None, "question"),
    person=None,
    rewind="kept",
    parents={"reply": "messages.id", "question": "messages.id"},
    entry="entry",
)

_OWNERS = text("role = 'owner'")


@frozen
class Version:
    id: int
    at: float
    learned_from: int
    """How many messages."""
    channels: list[str]
    traits: Json
    active: bool


@frozen
class Score:
    id: int
    at: float
    version: int
    replies: int
    likeness: float
    baseline: float
    """The likeness of the same model's answers with no style."""


_ACTIVE = select(versions).where(versions.c.active)
_EXAMPLE = select(examples.c.entry).where(examples.c.reply == bindparam("message"))
_ADD_EXAMPLE = insert(examples)
_REMOVE_EXAMPLES = (
    delete(examples)
    .where(or_(examples.c.reply == bindparam("message"), examples.c.question == bindparam("message")))
    .returning(examples.c.entry)
)


def active(db: Db) -> Version | None:
    row = db.first(_ACTIVE)
    return Version(*row) if row else None


def all_versions(db: Db) -> list[Version]:
    """Oldest first."""
    return [Version(*row) for row in db.all(select(versions).order_by(versions.c.id))]


def add_version(db: Db, traits: Json, channels: Iterable[str], learned_from: int, now: float) -> Version:
    new = insert(versions).returning(versions)
    (row,) = db.all(new, at=now, learned_from=learned_from, channels=sorted(channels), traits=traits, active=True)
    activate(db, row.id)
    return Version(*row)


def activate(db: Db, version: int) -> None:
    """With 0, none is active."""
    db.run(update(versions).values(active=versions.c.id == version))
    db.signal(CHANGED)


def add_score(db: Db, version: int, replies: int, likeness: float, baseline: float, now: float) -> Score:
    new = insert(scores).returning(scores)
    return Score(*db.all(new, at=now, version=version, replies=replies, likeness=likeness, baseline=baseline)[0])


def all_scores(db: Db) -> list[Score]:
    """Oldest first."""
    return [Score(*row) for row in db.all(select(scores).order_by(scores.c.id))]


def owners_messages(db: Db, most: int) -> list[Message]:
    """Newest first."""
    query = select(messages).where(_OWNERS, messages.c.text != "").order_by(messages.c.id.desc()).limit(most)
    return [Message(*row) for row in db.all(query)]


def has_example(db: Db, reply: int) -> bool:
    return db.first(_EXAMPLE, message=reply) is not None


def add_example(db: Db, question: Message, reply: Message, new: NewEntry) -> None:
    (entry,) = entries.add(db, COLLECTION, reply.chat, [new])
    db.run(_ADD_EXAMPLE, reply=reply.id, question=question.id, entry=entry)


def remove_examples(db: Db, message: int) -> None:
    """Those in which this message is either the question or the reply."""
    entries.remove(db, [row.entry for row in db.all(_REMOVE_EXAMPLES, message=message)])
