"""Sums over the last few minutes, read by an index on time so that they cost the same at any size."""

from sqlalchemy import bindparam, func, select

from yizhan.store.db import Db
from yizhan.store.spending import spending
from yizhan.store.traces import traces

_TURNS = (
    select(traces.c.verdict, func.count().label("turns"), func.sum(traces.c.seconds).label("seconds"))
    .where(traces.c.at > bindparam("since"))
    .group_by(traces.c.verdict)
)
_SPENT = (
    select(
        spending.c.model,
        func.sum(spending.c.prompt_tokens + spending.c.completion_tokens).label("tokens"),
        func.sum(spending.c.cost).label("cost"),
    )
    .where(spending.c.at > bindparam("since"))
    .group_by(spending.c.model)
)


def turns_since(db: Db, since: float) -> list[tuple[str, int, float]]:
    """For each verdict, the number of turns and the seconds they took in all."""
    return [(row.verdict, row.turns, row.seconds) for row in db.all(_TURNS, since=since)]


def spent_since(db: Db, since: float) -> list[tuple[str, int, float]]:
    """For each model, tokens and cost."""
    return [(row.model, int(row.tokens), row.cost) for row in db.all(_SPENT, since=since)]
