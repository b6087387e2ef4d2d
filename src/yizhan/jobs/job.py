"""A claimed job, as its handler sees it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDown
from yizhan.db.store import Store
from yizhan.jobs.tables import jobs as rows
from yizhan.jobs.work import JobSpec, wake_topic

P = ParamSpec("P")
T = TypeVar("T")
W = TypeVar("W", bound=JobSpec)

DATABASE_RETRY = 2.0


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
        self._store = store

    async def commit(self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A transaction that is made only while the job is still ours."""

        def fenced(db: Db) -> T:
            if not rows.still_held(db, self.row):
                raise Superseded
            return change(db, *args, **kwargs)

        return await self._store.write(fenced)

    async def finish(self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """The last transaction, which also ends the job, so that what it writes is written exactly once."""

        def fenced(db: Db) -> T:
            if not rows.remove(db, self.row):
                raise Superseded
            if self.row.lane and rows.lane_has_work(db, self.row.lane):
                db.signal(wake_topic(self.row.queue))
            return change(db, *args, **kwargs)

        while True:
            try:
                result = await self._store.write(fenced)
            except DatabaseDown:
                # Running the job again would repeat its send. If the commit went through, the fence says so.
                await asyncio.sleep(DATABASE_RETRY)
            else:
                self.finished = True
                return result


@dataclass(frozen=True)
class JobHandler(Generic[W]):
    """How one kind of job is run. `run` may be cut off anywhere and run again.

    If it raises a Problem the job is a dead letter at once; any other error is retried `attempts` times first.
    """

    work: type[W]
    run: Callable[[Job[W]], Awaitable[None]]
    attempts: int = 5
    on_dead: Callable[[Db, W, str], None] | None = None
    """Runs in the transaction that makes the job a dead letter, and is given the error."""


AnyJobHandler = JobHandler[Any]
