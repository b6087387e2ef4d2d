"""What is known about people and things. A current fact has an entry in search; a superseded one is only a row."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import (
    BindParameter,
    Boolean,
    Column,
    Double,
    Index,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience
from yizhan.db.columns import Id, Labels
from yizhan.db.connection import Row
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, table
from yizhan.plugins.memory.tables.history import lines
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry

FACTS = "facts"

facts = table(
    "facts",
    Column("id", Id, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("message", Id),
    Column("audience", Labels, nullable=False),
    Column("text", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("relation", Text, nullable=False),
    Column("object", Text, nullable=False),
    Column("slot", Text, nullable=False),
    Column("core", Boolean, nullable=False),
    Column("since", Double, nullable=False),
    Column("used", Double, nullable=False),
    Column("strength", Double, nullable=False),
    Column("fades", Double),
    Column("until", Double),
    Column("entry", Id),
    Column("subject_key", Text, nullable=False),
    Column("object_key", Text, nullable=False),
    Index(None, "owner", "slot"),
    Index(None, "chat"),
    Index(None, "message"),
    Index(None, "entry"),
    Index(None, "fades"),
    person="owner",
    rewind="since",
    parents={"message": "messages.id"},
    entry="entry",
)


@frozen
class Fact:
    owner: str
    """Who said it."""
    chat: str
    message: int | None
    audience: Audience
    text: str
    subject: str
    """Empty for the owner."""
    relation: str
    """Empty, like the object, for a note that could not be read as a relation."""
    object: str
    slot: str
    """An owner's facts with the same slot cannot all be current."""
    core: bool
    """Part of the owner's profile."""
    since: float
    used: float
    strength: float = 1.0
    fades: float | None = None
    """When it will be removed. None if it is pinned."""
    until: float | None = None
    """When it was superseded."""
    entry: int | None = None
    id: int = 0


def key_of(name: str) -> str:
    return " ".join(name.casefold().split())


_fact = select(*(column for column in facts.c if not column.name.endswith("_key"))).order_by(facts.c.id)
_ADD = insert(facts)
_IN_SLOT = _fact.where(facts.c.owner == bindparam("of"), facts.c.slot == bindparam("named"))
_CORE = _fact.where(facts.c.owner == bindparam("of"), facts.c.core, facts.c.until.is_(None))
_OF_MESSAGE = _fact.where(facts.c.message == bindparam("source"))
_OF_ENTRIES = _fact.where(facts.c.entry.in_(bindparam("ids", expanding=True)))
_current = _fact.where(
    or_(facts.c.owner.in_(bindparam("owners", expanding=True)), facts.c.chat == bindparam("of_chat")),
    facts.c.until.is_(None),
).limit(bindparam("most"))
_LATEST = _current.order_by(None).order_by(facts.c.id.desc())
_keys: BindParameter[str] = bindparam("keys", expanding=True)
_TOUCHING = _current.where(or_(facts.c.subject_key.in_(_keys), facts.c.object_key.in_(_keys)))
_this = facts.c.id == bindparam("fact")
_STRENGTHEN = update(facts).where(_this).values({n: bindparam(n) for n in ("used", "strength", "fades", "core")})
_SUPERSEDE = update(facts).where(_this).values(until=bindparam("until"), entry=None)
_REMOVE = delete(facts).where(_this)
_NEXT_FADE = select(func.min(facts.c.fades))
_FADED = _fact.where(facts.c.fades <= bindparam("now")).order_by(None).limit(bindparam("most"))
_HOLDINGS = select(
    exists().where(lines.c.chat == bindparam("of")).label("history"),
    or_(exists().where(facts.c.owner == bindparam("of")), exists().where(facts.c.chat == bindparam("of"))).label("any"),
)


def add(db: Db, fact: Fact, speaker: str) -> None:
    entry = None
    if fact.until is None:
        context = " ".join(filter(None, [fact.subject, fact.relation, fact.object]))
        (entry,) = entries.add(
            db, FACTS, fact.owner, [NewEntry(speaker, "", fact.text, fact.audience, fact.since, context)]
        )
    columns = {name: value for name, value in vars(fact).items() if name != "id"} | {"entry": entry}
    db.run(_ADD, **columns, subject_key=key_of(fact.subject), object_key=key_of(fact.object))


def strengthen(db: Db, fact: Fact) -> None:
    """Stores how firmly it is held."""
    db.run(_STRENGTHEN, fact=fact.id, used=fact.used, strength=fact.strength, fades=fact.fades, core=fact.core)


def supersede(db: Db, old: Sequence[Fact], at: float) -> None:
    db.run_many(_SUPERSEDE, ({"fact": fact.id, "until": at} for fact in old))
    entries.remove(db, [fact.entry for fact in old if fact.entry])


def remove(db: Db, gone: Sequence[Fact]) -> None:
    db.run_many(_REMOVE, ({"fact": fact.id} for fact in gone))
    entries.remove(db, [fact.entry for fact in gone if fact.entry])


def has_memories(db: Db, chat: str) -> tuple[bool, bool]:
    """Whether this chat, or the person whose direct chat it is, has any history and any facts."""
    has_history, has_facts = db.all(_HOLDINGS, of=chat)[0]
    return bool(has_history), bool(has_facts)


def in_slot(db: Db, owners: Iterable[str], slot: str) -> list[Fact]:
    """Superseded ones too."""
    return _facts(row for owner in owners for row in db.all(_IN_SLOT, of=owner, named=slot))


def core(db: Db, owners: Iterable[str]) -> list[Fact]:
    return _facts(row for owner in owners for row in db.all(_CORE, of=owner))


def of_message(db: Db, message: int) -> list[Fact]:
    return _facts(db.all(_OF_MESSAGE, source=message))


def of_entries(db: Db, ids: Sequence[int]) -> list[Fact]:
    return _facts(db.all(_OF_ENTRIES, ids=list(ids))) if ids else []


def of_people(db: Db, owners: Collection[str], *, before: int = END, most: int | None = None) -> list[Fact]:
    """Superseded ones too. With `most`, the newest of those whose id is below `before`."""
    theirs = _fact.where(facts.c.owner.in_(list(owners)), facts.c.id < before)
    return _facts(db.all(theirs.order_by(None).order_by(facts.c.id.desc()).limit(most)))


def latest(db: Db, owners: Collection[str], chat: str, most: int) -> list[Fact]:
    """The newest current facts of these people or of this chat."""
    return _facts(db.all(_LATEST, owners=list(owners), of_chat=chat, most=most))


def touching(db: Db, owners: Collection[str], chat: str, names: Collection[str], most: int) -> list[Fact]:
    """The current facts of these people or of this chat that have one of the names at either end."""
    keys = [key_of(name) for name in names]
    return _facts(db.all(_TOUCHING, owners=list(owners), of_chat=chat, keys=keys, most=most)) if keys else []


def expired(db: Db, now: float, most: int) -> list[Fact]:
    return _facts(db.all(_FADED, now=now, most=most))


def next_expiry(db: Db) -> float | None:
    due: float | None = db.value(_NEXT_FADE)
    return due


def _facts(rows: Iterable[Row]) -> list[Fact]:
    """Oldest first."""
    return sorted((Fact(**row._asdict()) for row in rows), key=lambda fact: fact.id)
