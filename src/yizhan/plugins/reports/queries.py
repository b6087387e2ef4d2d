"""Counts of what happened in a period, for the daily digest."""

from sqlalchemy import func, select

from yizhan.approvals.tables import approvals
from yizhan.core.frozen import frozen
from yizhan.jobs.tables import jobs
from yizhan.pipeline.tables import spending
from yizhan.pipeline.tables.traces import category, traces
from yizhan.plugin import Db


@frozen
class Activity:
    answered: int
    unknown: int
    held: int
    failed: int
    people: int
    tokens: int
    cost: float
    unpriced_calls: int
    waiting: int
    """Approvals, drafts and handoffs, however old."""
    dead_letters: int


def between(db: Db, start: float, end: float) -> Activity:
    then = (traces.c.at >= start, traces.c.at < end, category != "ignored")
    verdicts = dict(db.all(select(category, func.count()).where(*then).group_by(category)))
    tokens, cost = spending.between(db, start, end)
    return Activity(
        answered=verdicts.get("answered", 0),
        unknown=verdicts.get("unknown", 0),
        held=verdicts.get("held", 0),
        failed=verdicts.get("failed", 0),
        people=db.value(select(func.count(traces.c.asker.distinct())).where(*then)),
        tokens=tokens,
        cost=cost,
        unpriced_calls=spending.unpriced_between(db, start, end),
        waiting=db.value(select(func.count()).where(approvals.c.state == "pending")),
        dead_letters=jobs.counts(db).get("failed", 0),
    )
