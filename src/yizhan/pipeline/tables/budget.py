"""While there is a cap: each day's running totals, and what calls under way have reserved.

A total starts from `spending` when it is first needed, so totals can be thrown away at any time.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Column, Double, Index, Table, Text, bindparam, delete, func, insert, select, update

from yizhan.db.columns import Id, metadata, upsert
from yizhan.db.connection import Db
from yizhan.pipeline.tables import spending

KEPT_SECONDS = 3 * 86400

totals = Table(
    "budget_totals",
    metadata,
    Column("day", Double, primary_key=True),
    Column("meter", Text, primary_key=True),
    Column("tokens", Id, nullable=False),
    Column("cost", Double, nullable=False),
)

reservations = Table(
    "budget_reservations",
    metadata,
    Column("call", Text, primary_key=True),
    Column("meter", Text, primary_key=True),
    Column("day", Double, nullable=False),
    Column("tokens", Id, nullable=False),
    Column("cost", Double, nullable=False),
    Column("until", Double, nullable=False),
    Index(None, "meter"),
)


@dataclass(frozen=True)
class Meter:
    """One day of one person, of one chat, of one channel's guests, or of everything."""

    scope: Literal["total", "chat", "person", "channel"]
    who: str
    start: float
    end: float

    @property
    def key(self) -> str:
        """A hash, so that erasing a person need not give them a fresh allowance."""
        return hashlib.sha256(f"{self.scope}:{self.who}".encode(errors="replace")).hexdigest()[:32]


_this = (totals.c.day == bindparam("start"), totals.c.meter == bindparam("which"))
_TOTAL = select(totals.c.tokens, totals.c.cost).where(*_this)
_START = upsert(totals).on_conflict_do_nothing()
_CHARGE = (
    update(totals)
    .where(*_this)
    .values(tokens=totals.c.tokens + bindparam("more"), cost=totals.c.cost + bindparam("dearer"))
)
_RESERVED = select(func.sum(reservations.c.tokens), func.sum(reservations.c.cost)).where(
    reservations.c.meter == bindparam("which"),
    reservations.c.day == bindparam("start"),
    reservations.c.until > bindparam("now"),
)
_RESERVE = insert(reservations)
_RELEASE = (
    delete(reservations)
    .where(reservations.c.call == bindparam("of"))
    .returning(reservations.c.meter, reservations.c.day)
)


def spent(db: Db, meter: Meter) -> tuple[int, float]:
    """Tokens and cost. For a writing transaction, since it may have to start the total."""
    while (row := db.first(_TOTAL, start=meter.start, which=meter.key)) is None:
        whose = {} if meter.scope == "total" else {meter.scope: meter.who}
        tokens, cost = spending.between(db, meter.start, meter.end, **whose)
        db.run(_START, day=meter.start, meter=meter.key, tokens=tokens, cost=cost)
        for table in (totals, reservations):
            db.run(delete(table).where(table.c.day < meter.start - KEPT_SECONDS))
    return row.tokens, row.cost


def reserved(db: Db, meter: Meter, now: float) -> tuple[int, float]:
    ((tokens, cost),) = db.all(_RESERVED, which=meter.key, start=meter.start, now=now)
    return int(tokens or 0), float(cost or 0)


def reserve(db: Db, call: str, meters: Iterable[Meter], tokens: int, cost: float, until: float) -> None:
    shared = {"call": call, "tokens": tokens, "cost": cost, "until": until}
    db.run_many(_RESERVE, ({"meter": meter.key, "day": meter.start, **shared} for meter in meters))


def settle(db: Db, call: str, tokens: int, cost: float) -> None:
    """Replace what the call reserved, if anything, with what it used."""
    for row in db.all(_RELEASE, of=call):
        db.run(_CHARGE, start=row.day, which=row.meter, more=tokens, dearer=cost)


def recount(db: Db) -> None:
    db.run(delete(totals))


def rewind(db: Db, to: float) -> None:
    """For a scratch copy: leave only what had been spent by then."""
    db.run(delete(spending.spending).where(spending.spending.c.at >= to))
    db.run(delete(reservations))
    recount(db)
