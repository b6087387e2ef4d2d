"""Moves pauses, approvals and the like with the clock when it is set, so that each lasts as long as was meant."""

from sqlalchemy import update

from yizhan.db.connection import Db
from yizhan.jobs.clock_jumps import ClockJumped
from yizhan.jobs.job import Job
from yizhan.plugin_system.hooks import Hooks


async def move_countdowns(hooks: Hooks, job: Job[ClockJumped]) -> None:
    def move(db: Db, seconds: float, was: float) -> None:
        for column in hooks.countdowns:
            db.run(update(column.table).where(column > was).values({column: column + seconds}))

    await job.finish(move, job.work.seconds, job.work.to - job.work.seconds)
