"""Counts of what happened in a period, for the daily digest."""

from dataclasses import dataclass

from sqlalchemy import func, select

from yizhan.store import jobs, spending
from yizhan.store.approvals import approvals
from yizhan.store.db import Db
from yizhan.store.traces import traces


@dataclass(frozen=True)
class Activity:
    answered: int
    unknown: int
    held: int
    people: int
    tokens: int
    cost: float
    waiting: int
    """Approvals, drafts and handoffs, however old."""
    dead_letters: int


def between(db: Db, start: float, end: float) -> Activity:
    then = (traces.c.at >= start, traces.c.at < end, traces.c.verdict != "ignored")
    verdicts = dict(db.all(select(traces.c.verdict, func.count()).where(*then).group_by(traces.c.verdict)))
    tokens, cost = spending.between(db, start, end)
    return Activity(
        answered=verdicts.get("answered", 0),
        unknown=verdicts.get("unknown", 0),
        held=verdicts.get("held", 0),
        people=db.value(select(func.count(traces.c.asker.distinct())).where(*then)),
        tokens=tokens,
        cost=cost,
        waiting=db.value(select(func.count()).where(approvals.c.state == "pending")),
        dead_letters=jobs.counts(db).get("failed", 0),
    )
