"""A claimed job, as its handler sees it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDamaged, DatabaseDown
from yizhan.db.locks import Locks
from yizhan.db.store import Store
from yizhan.jobs.tables import jobs as rows
from yizhan.jobs.work import JobSpec, wake_topic

P = ParamSpec("P")
T = TypeVar("T")
W = TypeVar("W", bound=JobSpec)

DATABASE_RETRY = 2.0


def is_outage(error: Exception) -> bool:
    """Whether waiting for the database will help."""
    return isinstance(error, DatabaseDown) and not isinstance(error, DatabaseDamaged)


class RetryAt(Exception):
    """Raised by a handler: run this job again at `due`. It keeps its place in its lane."""

    def __init__(self, due: float, reason: str = "") -> None:
        super().__init__(reason)
        self.due = due


class Superseded(Exception):
    """The job was cancelled or given to another worker, so this transaction was not made."""


class Job(Generic[W]):
    def __init__(self, work: W, row: rows.JobRow, store: Store) -> None:
        self.work = work
        self.row = row
        self.finished = False
        self.others_wait = True
        """Whether its lane had more jobs when it finished."""
        self._store = store

    async def commit(self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A transaction that is made only while the job is still ours."""
        return await self.commit_in(None, change, *args, **kwargs)

    async def commit_in(
        self, locks: Locks, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """See `Store.write_in`."""

        def fenced(db: Db) -> T:
            if not rows.still_held(db, self.row):
                raise Superseded
            return change(db, *args, **kwargs)

        return await self._store.write_in(locks, fenced)

    async def finish(self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """The last transaction, which also ends the job, so that what it writes is written exactly once."""
        return await self.finish_in(None, change, *args, **kwargs)

    async def finish_in(
        self, locks: Locks, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """See `Store.write_in`."""

        def fenced(db: Db) -> T:
            ours, self.others_wait = db.together(
                lambda: rows.remove(db, self.row), lambda: rows.advance_lane(db, self.row.lane)
            )
            if not ours:
                raise Superseded
            if self.others_wait:
                db.signal(wake_topic(self.row.queue))
            return change(db, *args, **kwargs)

        while True:
            try:
                result = await self._store.write_in(locks, fenced)
            except DatabaseDamaged:
                raise
            except DatabaseDown:
                # Running the job again would repeat its send. If the commit went through, the fence says so.
                await asyncio.sleep(DATABASE_RETRY)
            else:
                self.finished = True
                return result


@frozen
class JobHandler(Generic[W]):
    """How one kind of job is run. `run` may be cut off anywhere and run again.

    If it raises a Problem the job is a dead letter at once; any other error is retried `attempts` times first.
    """

    work: type[W]
    run: Callable[[Job[W]], Awaitable[None]]
    attempts: int = 5
    on_dead: Callable[[Db, W, str], None] | None = None
    """Runs in the transaction that makes the job a dead letter, and is given the error."""
    on_unrecorded: Callable[[W], None] | None = None
    """Called if that transaction fails, as in a damaged database."""
    replan: Callable[[Db, W, float], None] | None = None
    """For a job that waits for a date: schedules it again from the given time, after the clock has been put far back.

    Any other job is taken to wait for a delay, and keeps that.
    """


AnyJobHandler = JobHandler[Any]
