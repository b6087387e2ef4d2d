"""Reminders, under the identity that made each. One that has rung for the last time stays, for snoozing."""

from collections.abc import Iterable

from sqlalchemy import Boolean, Column, Double, Index, Text, bindparam, delete, select

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language
from yizhan.core.readers import Person
from yizhan.db.columns import Id, JsonText, insert_or_replace
from yizhan.plugin import Db, table

reminders = table(
    "reminders",
    Column("key", Text, primary_key=True),
    Column("identity", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("schedule", JsonText, nullable=False),
    Column("due", Double),
    Column("created", Double, nullable=False),
    Column("warnings", JsonText, nullable=False),
    Column("is_task", Boolean, nullable=False),
    Column("rang", Double),
    Column("message", Id),
    Index(None, "identity"),
    person="identity",
    rewind="created",
)

feeds = table(
    "reminder_feeds",
    Column("identity", Text, primary_key=True),
    Column("digest", Text, nullable=False, index=True),
    Column("created", Double, nullable=False),
    person="identity",
    rewind="created",
)


@frozen
class Reminder:
    key: str
    identity: str
    chat: str
    text: str
    language: Language
    schedule: Json
    due: float | None
    """None once it is over."""
    created: float
    warnings: list[int]
    """Seconds before each time."""
    is_task: bool = False
    """Its text is put to the assistant, not repeated to the person."""
    rang: float | None = None
    message: int | None = None
    """What it last posted, whose state says whether that was delivered."""


_PUT = insert_or_replace(reminders)
_GET = select(reminders).where(reminders.c.key == bindparam("key"))
_REMOVE = delete(reminders).where(reminders.c.key == bindparam("key"))
_OF = select(reminders).where(reminders.c.identity.in_(bindparam("identities", expanding=True)))


def put(db: Db, reminder: Reminder) -> None:
    db.run(_PUT, **vars(reminder))


def get(db: Db, key: str) -> Reminder | None:
    row = db.first(_GET, key=key)
    return Reminder(*row) if row else None


def remove(db: Db, key: str) -> None:
    db.run(_REMOVE, key=key)


def of(db: Db, identities: Iterable[str]) -> list[Reminder]:
    """Oldest first, and those that are over as well."""
    found = (Reminder(*row) for row in db.all(_OF, identities=list(identities)))
    return sorted(found, key=lambda reminder: (reminder.created, reminder.key))


def feed_owner(db: Db, digest: str) -> str | None:
    """`digest` is the hash of the link's secret, which is all that is kept of it."""
    identity: str | None = db.value(select(feeds.c.identity).where(feeds.c.digest == digest))
    return identity


def has_feed(db: Db, identities: Iterable[str]) -> bool:
    return db.first(select(feeds).where(feeds.c.identity.in_(list(identities)))) is not None


def put_feed(db: Db, who: Person, digest: str, now: float) -> None:
    remove_feed(db, who.identities)
    db.run(insert_or_replace(feeds), identity=who.identity, digest=digest, created=now)


def remove_feed(db: Db, identities: Iterable[str]) -> None:
    db.run(delete(feeds).where(feeds.c.identity.in_(list(identities))))
