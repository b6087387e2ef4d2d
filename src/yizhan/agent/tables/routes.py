"""The router's choices, and what came of them. Who asked, and what, is in the trace and not here."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import (
    Column,
    ColumnElement,
    Double,
    Index,
    Table,
    Text,
    bindparam,
    case,
    delete,
    false,
    func,
    insert,
    or_,
    select,
)

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, metadata
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock
from yizhan.pipeline.tables.messages import END

KEPT_SECONDS = 90 * 86400

routes = Table(
    "routes",
    metadata,
    Column("trace", Id, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    Column("specialist", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("fallback", Text, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("passed_to", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Index(None, "at"),
)


@frozen
class Route:
    at: float
    specialist: str
    """Empty if the router named none."""
    confidence: float
    fallback: Literal["", "unsure", "invalid", "failed"]
    """Why the general agent took the turn instead."""
    seconds: float = 0.0
    passed_to: str = ""
    """The specialist that it ended with, if that was not the router's choice."""
    verdict: str = ""
    trace: int = 0


@frozen
class Quality:
    """Of the turns for which the router named one specialist."""

    specialist: str
    turns: int
    fallbacks: int
    passed_on: int
    unknown: int
    good: int
    bad: int
    """Turns whose reply someone marked with `/bad`."""
    mean_confidence: float
    mean_seconds: float


# A row is new with its trace, and nothing depends on an old one.
_ADD = under_lock(insert(routes))
_old = select(routes.c.trace).where(routes.c.at < bindparam("before")).with_for_update(skip_locked=True)
_PRUNE = under_lock(delete(routes).where(routes.c.trace.in_(_old)))


def add(db: Db, route: Route) -> None:
    db.send(_PRUNE, before=route.at - KEPT_SECONDS)
    db.send(_ADD, **vars(route))


def page(db: Db, *, before: int = END, limit: int = 50) -> list[Route]:
    """Newest first. `before` is a trace's id."""
    query = select(routes).where(routes.c.trace < before).order_by(routes.c.trace.desc()).limit(limit)
    return [Route(**row._asdict()) for row in db.all(query)]


def start_of_latest(db: Db, most: int) -> float:
    """Bounds the figures, so that they cost the same however busy the router has been."""
    latest = select(routes.c.at).order_by(routes.c.at.desc()).limit(most).subquery()
    return float(db.value(select(func.min(latest.c.at))) or 0)


def quality(db: Db, since: float, ratings: Sequence[Table]) -> list[Quality]:
    def rated(good: bool) -> ColumnElement[bool]:
        found = (select(each.c.trace).where(each.c.trace == routes.c.trace, each.c.good == good) for each in ratings)
        return or_(false(), *(each.exists() for each in found))

    query = select(
        routes.c.specialist,
        func.count(routes.c.trace).label("turns"),
        _count("fallbacks", routes.c.fallback != ""),
        _count("passed_on", routes.c.passed_to != ""),
        _count("unknown", routes.c.verdict == "unknown"),
        _count("good", rated(True)),
        _count("bad", rated(False)),
        func.avg(routes.c.confidence).label("mean_confidence"),
        func.avg(routes.c.seconds).label("mean_seconds"),
    )
    grouped = query.where(routes.c.at >= since).group_by(routes.c.specialist).order_by(routes.c.specialist)
    return [Quality(*row) for row in db.all(grouped)]


def _count(name: str, condition: ColumnElement[bool]) -> ColumnElement[Any]:
    return func.count(case((condition, routes.c.trace))).label(name)
