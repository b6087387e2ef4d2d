"""What each source last said of its documents, and how its last sync went.

A source is known by its `top`, which begins the names of its documents in the knowledge base.
"""

from dataclasses import asdict

from sqlalchemy import Boolean, Column, Text, delete, func, select, update

from yizhan.core.frozen import frozen
from yizhan.core.json import decode, encode
from yizhan.core.readers import Audience
from yizhan.db.columns import Labels, insert_or_replace
from yizhan.plugin import Db, JsonText, table
from yizhan.plugins.sources.interface import Restriction

TOPIC = "sources"

states = table(
    "source_states",
    Column("top", Text, primary_key=True),
    Column("state", Text, nullable=False),
    person=None,
    rewind="kept",
)

synced = table(
    "source_documents",
    Column("source", Text, primary_key=True),
    Column("top", Text, nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("restrictions", JsonText, nullable=False),
    Column("audience", Labels),
    Column("by_hand", Labels),
    Column("stored", Boolean, nullable=False),
    Column("withheld", Text, nullable=False),
    Column("problem", Text, nullable=False),
    person=None,
    rewind="kept",
)


@frozen
class SyncState:
    origin: str = ""
    """Changes when the config points the source somewhere else."""
    audience: list[str] | None = None
    syncing: bool = False
    synced_at: float | None = None
    """When a sync last reached its end."""
    problem: str = ""


@frozen
class SyncedDocument:
    source: str
    top: str
    title: str = ""
    url: str = ""
    version: str = ""
    restrictions: tuple[Restriction, ...] = ()
    audience: Audience | None = None
    """What the sync gave it. None leaves it to its source's."""
    by_hand: Audience | None = None
    """What the operator gave it, which a sync only narrows."""
    stored: bool = False
    withheld: str = ""
    problem: str = ""


@frozen
class Counts:
    documents: int
    withheld: int
    failed: int

    def __str__(self) -> str:
        return "; ".join(f"{name}: {count}" for name, count in vars(self).items() if count or name == "documents")


def every_state(db: Db) -> dict[str, SyncState]:
    return {row.top: SyncState(**decode(row.state)) for row in db.all(select(states).order_by(states.c.top))}


def state(db: Db, top: str) -> SyncState:
    return SyncState(**decode(db.value(select(states.c.state).filter_by(top=top)) or "{}"))


def change_state(db: Db, /, top: str, **changes: object) -> None:
    db.run(insert_or_replace(states), top=top, state=encode(asdict(state(db, top)) | changes).decode())
    db.signal(TOPIC)


def forget(db: Db, top: str) -> None:
    db.run(delete(synced).filter_by(top=top))
    db.run(delete(states).filter_by(top=top))
    db.signal(TOPIC)


def documents_of(db: Db, top: str) -> dict[str, SyncedDocument]:
    return {
        row.source: SyncedDocument(*row._replace(restrictions=tuple(Restriction(*each) for each in row.restrictions)))
        for row in db.all(select(synced).filter_by(top=top))
    }


def left_out(db: Db, top: str) -> list[SyncedDocument]:
    """Those that are withheld, or could not be read."""
    found = (each for each in documents_of(db, top).values() if each.withheld or each.problem)
    return sorted(found, key=lambda each: each.title)


def counts(db: Db, top: str) -> Counts:
    kinds = (synced.c.stored, synced.c.withheld != "", synced.c.problem != "")
    return Counts(*(db.value(select(func.count()).where(synced.c.top == top, kind)) for kind in kinds))


_PUT = insert_or_replace(synced)


def put(db: Db, document: SyncedDocument) -> None:
    db.run(_PUT, **vars(document) | {"restrictions": [[each.groups, each.people] for each in document.restrictions]})


def remove(db: Db, source: str) -> None:
    db.run(delete(synced).filter_by(source=source))


def read_again(db: Db, top: str, *, only_failed: bool) -> None:
    failed = [synced.c.problem != ""] * only_failed
    db.run(update(synced).where(synced.c.top == top, *failed).values(version=""))
