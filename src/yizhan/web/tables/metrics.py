"""Sums over the last few minutes, read by an index on time so that they cost the same at any size."""

from sqlalchemy import bindparam, func, select

from yizhan.db.connection import Db
from yizhan.pipeline.tables.spending import spending
from yizhan.pipeline.tables.traces import category, traces

_TURNS = (
    select(category, func.count().label("turns"), func.sum(traces.c.seconds).label("seconds"))
    .where(traces.c.at > bindparam("since"))
    .group_by(category)
)
_SPENT = (
    select(
        spending.c.model,
        func.sum(spending.c.prompt_tokens + spending.c.completion_tokens).label("tokens"),
        func.sum(spending.c.cost).label("cost"),
        func.sum(spending.c.unpriced_calls).label("unpriced"),
    )
    .where(spending.c.at > bindparam("since"))
    .group_by(spending.c.model)
)


def turns_since(db: Db, since: float) -> list[tuple[str, int, float]]:
    """For each category, the number of turns and the seconds they took in all."""
    return [(row.category, row.turns, row.seconds) for row in db.all(_TURNS, since=since)]


def spent_since(db: Db, since: float) -> list[tuple[str, int, float, int]]:
    """For each model, tokens, cost and the calls that had no price."""
    return [(row.model, int(row.tokens), row.cost, int(row.unpriced)) for row in db.all(_SPENT, since=since)]
