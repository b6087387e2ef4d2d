"""Which accounts were erased, and when last. A copy of a database that lacks one of these has yet to have it made."""

from collections.abc import Mapping

from sqlalchemy import select

from yizhan.db.connection import Db
from yizhan.db.tables import key_value

Erasures = Mapping[str, float]

OWNER = "erasures"
TOPIC = "erasures"


def recorded(db: Db) -> dict[str, float]:
    rows = db.all(select(key_value.notes).where(key_value.notes.c.owner == OWNER))
    return {row.name: float(row.value) for row in rows}


def record(db: Db, made: Erasures) -> None:
    for identity, at in made.items():
        key_value.put(db, OWNER, identity, repr(at))
    db.signal(TOPIC)


def dated(db: Db, who: frozenset[str], now: float) -> Erasures:
    """Each is later than the account's last, even if the clock has gone back."""
    return {identity: max(now, float(key_value.get(db, OWNER, identity) or 0) + 1) for identity in who}


def missing(wanted: Erasures, made: Erasures) -> dict[str, float]:
    return {identity: at for identity, at in wanted.items() if at > made.get(identity, 0)}
