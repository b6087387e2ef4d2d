"""A while after activity, adds it to the hourly sums and writes one line about it to the log."""

import logging

from yizhan.core.clock import Clock
from yizhan.core.cost import describe_cost
from yizhan.core.frozen import frozen
from yizhan.jobs import work as jobs
from yizhan.jobs.clock_jumps import earliest_now
from yizhan.plugin import Db, Job
from yizhan.web.tables import hourly
from yizhan.web.tables.hourly import Totals

PERIOD = 600
SETTLING = 60
"""A row is dated a little before it commits, so the newest are left for the next time."""

log = logging.getLogger(__name__)


@frozen
class UsageReport(jobs.JobSpec):
    kind = "report"

    @property
    def key(self) -> str:
        return self.kind


class UsageReporter:
    def __init__(self, space: str, clock: Clock) -> None:
        self._space, self._clock = space, clock
        self._covered_until = 0.0

    def note_activity(self, db: Db) -> None:
        """Called for every message, and touches the database at most once a minute."""
        if not self._covered_until - SETTLING <= (now := self._clock.now()) < self._covered_until:
            db.after_commit(lambda: setattr(self, "_covered_until", now + SETTLING))
            _schedule(db, now)

    async def report(self, job: Job[UsageReport]) -> None:
        now, totals = self._clock.now(), Totals()
        # The mark never moves back, so a wrong clock must not carry it into the future.
        until = await job.commit(earliest_now, now) - SETTLING
        while added := await job.commit(hourly.sum_next_hour, until):
            totals += added
        await job.finish(_follow_up, now)
        if totals != Totals():
            log.info("Since the last report, in the space %s: %s.", self._space, format_report(totals))


def format_report(totals: Totals) -> str:
    counts = {"answered": totals.answered, "not known": totals.unknown, "held": totals.held, "ignored": totals.ignored}
    rest = {"stopped or unreadable": totals.failed, "commands or courtesies": totals.other}
    counts |= {name: count for name, count in rest.items() if count}
    kinds = ", ".join(f"{count} {name}" for name, count in counts.items())
    parts = [f"turns: {totals.turns} ({kinds})"]
    if replied := totals.answered + totals.unknown:
        parts.append(f"mean time to a reply: {totals.seconds / replied:.2f} s")
    if totals.model_calls:
        tokens = f"{totals.prompt_tokens} in ({totals.cached_tokens} cached), {totals.completion_tokens} out"
        cost = describe_cost(totals.cost, totals.unpriced_calls)
        parts += [f"model calls: {totals.model_calls}", f"tokens: {tokens}", f"cost: {cost}"]
    return "; ".join(parts)


def _follow_up(db: Db, now: float) -> None:
    if hourly.is_behind(db):
        _schedule(db, now)


def _schedule(db: Db, now: float) -> None:
    if not jobs.is_scheduled(db, UsageReport()):
        jobs.add(db, UsageReport(), now, due=now + PERIOD)
