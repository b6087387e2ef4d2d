"""Turns and spending summed by the hour, so that a month's chart costs the same however busy the month was.

Everything before a moving mark is in the sums. What came since is read from the traces and the spending themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from math import inf

from sqlalchemy import BigInteger, Column, Double, Table, bindparam, func, select

from yizhan.db.columns import insert_or_replace, metadata
from yizhan.db.connection import Db
from yizhan.db.tables import key_value
from yizhan.pipeline.tables.spending import spending
from yizhan.pipeline.tables.traces import category, traces

HOUR = 3600
_MARK = ("activity", "summed until")
_TURNS_SUMMED = ("activity", "turns summed")


@dataclass(frozen=True)
class Totals:
    answered: int = 0
    unknown: int = 0
    held: int = 0
    ignored: int = 0
    seconds: float = 0.0
    """Taken by the turns that replied at once: those answered, and those not known."""
    model_calls: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0
    unpriced_calls: int = 0
    """Calls to a model with no price, which `cost` leaves out."""
    failed: int = 0
    """Questions that were stopped, or could not be read."""
    other: int = 0
    """Commands and courtesies."""

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def turns(self) -> int:
        return self.answered + self.unknown + self.held + self.failed + self.other + self.ignored


hours = Table(
    "activity_hours",
    metadata,
    Column("start", BigInteger, primary_key=True, autoincrement=False),
    *(Column(each.name, Double if each.type is float else BigInteger, nullable=False) for each in fields(Totals)),
)

_PUT = insert_or_replace(hours)
_HOURS = select(hours).where(hours.c.start >= bindparam("since"), hours.c.start < bindparam("until"))
_FIRSTS = [select(func.min(table.c.at)).where(table.c.at >= bindparam("since")) for table in (traces, spending)]
_TURNS = (
    select(category, func.count().label("turns"), func.sum(traces.c.seconds).label("seconds"))
    .where(traces.c.at >= bindparam("since"), traces.c.at < bindparam("until"))
    .group_by(category)
)
_TURNS_SINCE = select(func.count()).where(traces.c.at >= bindparam("since"))
_SPENT = select(
    func.count().label("model_calls"),
    *(
        func.coalesce(func.sum(spending.c[name]), 0).label(name)
        for name in ("prompt_tokens", "cached_tokens", "completion_tokens", "cost", "unpriced_calls")
    ),
).where(spending.c.at >= bindparam("since"), spending.c.at < bindparam("until"))


def by_hour(db: Db, since: float) -> Iterator[tuple[int, Totals]]:
    """Each hour's start and totals, for hours with activity. The hour that holds the mark may come twice."""
    yield from _summed(db, since)
    reached = max(since, _mark(db))
    while (start := _next_hour(db, reached, inf)) is not None:
        yield start, _measure(db, max(reached, start), start + HOUR)
        reached = start + HOUR


def turns_ever(db: Db) -> int:
    return _turns_summed(db) + int(db.value(_TURNS_SINCE, since=_mark(db)))


def sum_next_hour(db: Db, until: float) -> Totals | None:
    """Move the mark through one more hour, or as far as `until`. Returns what that added, or None if it is there."""
    mark = _mark(db)
    start = _next_hour(db, mark, until)
    if start is None:
        return None
    end = min(start + HOUR, until)
    added, earlier = _measure(db, mark, end), db.first(_HOURS, since=start, until=start + HOUR)
    key_value.put(db, *_TURNS_SUMMED, str(_turns_summed(db) + added.turns))
    db.run(_PUT, start=start, **vars(added + Totals(*earlier[1:]) if earlier else added))
    key_value.put(db, *_MARK, repr(end))
    return added


def is_behind(db: Db) -> bool:
    return _next_hour(db, _mark(db), inf) is not None


def _summed(db: Db, since: float) -> list[tuple[int, Totals]]:
    return [(start, Totals(*sums)) for start, *sums in db.all(_HOURS, since=int(since), until=2**62)]


def _turns_summed(db: Db) -> int:
    """A running count. An upgraded home has none until its next hour is summed."""
    noted = key_value.get(db, *_TURNS_SUMMED)
    return int(noted) if noted else sum(totals.turns for _, totals in _summed(db, 0))


def _mark(db: Db) -> float:
    return float(key_value.get(db, *_MARK) or 0)


def _next_hour(db: Db, since: float, until: float) -> int | None:
    first = min((at for query in _FIRSTS if (at := db.value(query, since=since)) is not None), default=inf)
    return int(first // HOUR) * HOUR if first < until else None


def _measure(db: Db, since: float, until: float) -> Totals:
    turns = db.all(_TURNS, since=since, until=until)
    (spent,) = db.all(_SPENT, since=since, until=until)
    seconds = sum(row.seconds for row in turns if row.category in ("answered", "unknown"))
    return Totals(**{row.category: row.turns for row in turns}, seconds=seconds, **spent._asdict())
