"""While there is a cap: each day's running totals, and what calls under way have reserved.

A total starts from `spending` when it is first needed, so totals can be thrown away at any time.
All of this runs under `LOCK`, so other calls' statements may come wherever one of these functions waits for a result.
"""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from sqlalchemy import (
    Column,
    ColumnElement,
    Double,
    Index,
    Insert,
    Table,
    Text,
    and_,
    bindparam,
    delete,
    func,
    insert,
    literal,
    select,
    tuple_,
    union_all,
    update,
)

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, metadata, upsert
from yizhan.db.connection import Db
from yizhan.db.locks import Interleaved, under_lock
from yizhan.pipeline.tables import spending

LOCK = Interleaved("budget")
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


@frozen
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


@frozen
class Limit:
    """On the sum of some meters of one day. The first is the one that a call is charged to."""

    meters: Sequence[Meter]
    tokens: float
    cost: float


_TOTAL = select(totals.c.tokens, totals.c.cost).where(
    totals.c.day == bindparam("start"), totals.c.meter == bindparam("which")
)
_is_live = (reservations.c.day == bindparam("start"), reservations.c.until > bindparam("now"))
_RESERVED = select(func.sum(reservations.c.tokens), func.sum(reservations.c.cost)).where(
    reservations.c.meter == bindparam("which"), *_is_live
)
_of_call = reservations.c.call == bindparam("of")
_CHARGE = under_lock(
    update(totals)
    .where(tuple_(totals.c.day, totals.c.meter).in_(select(reservations.c.day, reservations.c.meter).where(_of_call)))
    .values(tokens=totals.c.tokens + bindparam("more"), cost=totals.c.cost + bindparam("dearer")),
    named=LOCK,
)
_RELEASE = under_lock(delete(reservations).where(_of_call), named=LOCK)
_PRUNE = [
    under_lock(delete(table).where(table.c.day < bindparam("before")), named=LOCK) for table in (totals, reservations)
]


def spent(db: Db, meter: Meter) -> tuple[int, float]:
    """Tokens and cost. For a writing transaction, since it may have to start the total."""
    while (row := db.first(_TOTAL, start=meter.start, which=meter.key)) is None:
        whose = {} if meter.scope == "total" else {meter.scope: meter.who}
        so_far = spending.sums(meter.start, meter.end, **whose).add_columns(literal(meter.start), literal(meter.key))
        start = upsert(totals).from_select(["tokens", "cost", "day", "meter"], so_far).on_conflict_do_nothing()
        db.send(under_lock(start, named=LOCK))
        for prune in _PRUNE:
            db.send(prune, before=meter.start - KEPT_SECONDS)
    return row.tokens, row.cost


def reserved(db: Db, meter: Meter, now: float) -> tuple[int, float]:
    ((tokens, cost),) = db.all(_RESERVED, which=meter.key, start=meter.start, now=now)
    return int(tokens or 0), float(cost or 0)


def reserve(db: Db, call: str, limits: Sequence[Limit], tokens: int, cost: float, now: float, until: float) -> bool:
    """One statement, which does nothing unless the amount fits under every limit and every total has been started."""
    values: dict[str, Any] = {"of": call, "more": tokens, "dearer": cost, "now": now, "expires": until}
    for n, limit in enumerate(limits):
        values |= {f"most_tokens{n}": limit.tokens, f"most_cost{n}": limit.cost, "start": limit.meters[0].start}
        values |= {f"meter{n}_{place}": meter.key for place, meter in enumerate(limit.meters)}
    return not limits or bool(db.run(_reservation(tuple(len(limit.meters) for limit in limits)), **values))


@lru_cache(maxsize=64)
def _reservation(sizes: tuple[int, ...]) -> Insert:
    """For limits with this many meters each."""
    keys = [[bindparam(f"meter{n}_{place}", type_=Text) for place in range(size)] for n, size in enumerate(sizes)]
    tokens, cost, charged = bindparam("more", type_=Id), bindparam("dearer", type_=Double), totals.alias("charged")

    def fits(n: int) -> ColumnElement[bool]:
        used = union_all(
            select(totals.c.tokens, totals.c.cost, literal(1).label("started")).where(
                totals.c.day == bindparam("start"), totals.c.meter.in_(keys[n])
            ),
            select(reservations.c.tokens, reservations.c.cost, literal(0)).where(
                reservations.c.meter.in_(keys[n]), *_is_live
            ),
        ).subquery()
        conditions = (
            func.sum(used.c.started) == sizes[n],
            func.sum(used.c.tokens) + tokens <= bindparam(f"most_tokens{n}", type_=Double),
            func.sum(used.c.cost) + cost <= bindparam(f"most_cost{n}", type_=Double),
        )
        return select(and_(*conditions)).scalar_subquery()

    call, until = bindparam("of", type_=Text), bindparam("expires", type_=Double)
    rows = select(call, charged.c.meter, charged.c.day, tokens, cost, until).where(
        charged.c.day == bindparam("start"),
        charged.c.meter.in_([own for own, *_ in keys]),
        *map(fits, range(len(sizes))),
    )
    return under_lock(insert(reservations).from_select(list(reservations.c), rows), named=LOCK)


def settle(db: Db, call: str, tokens: int, cost: float) -> None:
    """Replace what the call reserved, if anything, with what it used."""
    db.send(_CHARGE, of=call, more=tokens, dearer=cost)
    db.send(_RELEASE, of=call)


def recount(db: Db) -> None:
    db.run(delete(totals))


def rewind(db: Db, to: float) -> None:
    """For a scratch copy: leave only what had been spent by then."""
    db.run(delete(spending.spending).where(spending.spending.c.at >= to))
    db.run(delete(reservations))
    recount(db)
