"""Runs one queue's jobs on Procrastinate, which hands out the work and notices dead workers.

A task stands for a lane, and runs its jobs until none is due soon. The jobs table still decides their order, and its
epoch who may commit, so a task too many does no harm. engine.sql has the database's half.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from typing import Any

from procrastinate import App, JobContext, PsycopgConnector

from yizhan.cluster import session
from yizhan.cluster.engine_schema import SOON, queue_name
from yizhan.cluster.job_manager import PatientJobManager
from yizhan.core.clock import Clock
from yizhan.core.json import decode
from yizhan.core.secrets import Secrets
from yizhan.db.database import DatabaseDown
from yizhan.db.postgres import Postgres
from yizhan.db.store import Store
from yizhan.jobs.clock_jumps import ClockWatch
from yizhan.jobs.dispatcher import BACKGROUND_AT_ONCE, MOST_RUNNING, SLOW_JOB
from yizhan.jobs.job import AnyJobHandler
from yizhan.jobs.runner import JobRunner
from yizhan.jobs.supervision import cancel_all, keep_running
from yizhan.jobs.tables.jobs import JobRow
from yizhan.jobs.work import ABORT

BEAT_EVERY = 2.0
"""Also for the sweep, which must come round twice within `SOON`."""
FORGET_WORKERS_AFTER = 3600.0
"""Far above `DEAD_AFTER`: a worker that wakes to find itself forgotten can fetch nothing until it starts again."""
FETCH_AT_ONCE = {"gateway": 64, "worker": 4, "memory": 1}
"""Few where other processes should have their share of a burst."""

_CLAIM: Any = """SELECT wanted.task, claimed.*
    FROM unnest(%(tasks)s::bigint[], %(jobs)s::bigint[], %(lanes)s::text[], %(backgrounds)s::boolean[])
        AS wanted(task, job, lane, background),
    claim(wanted.task, wanted.job, wanted.lane, %(queue)s, %(kinds)s::text[], wanted.background, %(now)s) AS claimed"""
_SWEEP: Any = """SELECT sweep(
    %(ended)s::bigint[], ARRAY[%(queue)s::text], %(kinds)s::text[], %(background)s, %(now)s) AS freed"""

log = logging.getLogger(__name__)


class QueueWorker:
    def __init__(
        self,
        queue: str,
        handlers: Iterable[AnyJobHandler],
        store: Store,
        clock: Clock,
        secrets: Secrets,
        database: Postgres,
        connector: PsycopgConnector,
        may_work: Callable[[], bool],
    ) -> None:
        """Call `wake` when `may_work` becomes true."""
        self.queue = queue
        self._handlers = {handler.work.kind: handler for handler in handlers}
        self._clock, self._connector, self._may_work = clock, connector, may_work
        self._runner = JobRunner(self._handlers, store, clock, secrets)
        self._clock_watch, self._watching = ClockWatch(queue, self._handlers, store, clock), asyncio.Lock()
        self._names = [queue_name(database, queue), queue_name(database, f"{queue} background")]
        self._app = App(connector=connector)
        self._app.job_manager = self._manager = PatientJobManager(
            connector, store, self._open_queues, FETCH_AT_ONCE[queue]
        )
        self._app.task(name="drain", pass_context=True)(self._drain)
        self._claiming = asyncio.Lock()
        self._wanted: dict[int, tuple[int, str | None, bool]] = {}
        self._claimed: dict[int, JobRow | None] = {}
        """Both by task: the claims that are being waited for, and the answers that are yet to be picked up."""
        self._running: dict[asyncio.Task[bool], JobRow] = {}
        self._background = asyncio.Semaphore(BACKGROUND_AT_ONCE)
        self._background_tasks = 0
        self._has_backlog = False
        self._paused = asyncio.Event()
        self._loops: list[asyncio.Task[None]] = []
        store.signals.listen(ABORT, self._abort)

    def start(self) -> None:
        work = partial(
            self._app.run_worker_async,
            queues=self._names,
            concurrency=2 * MOST_RUNNING,
            fetch_job_polling_interval=BEAT_EVERY,
            update_heartbeat_interval=BEAT_EVERY,
            stalled_worker_timeout=FORGET_WORKERS_AFTER,
            abort_job_polling_interval=FORGET_WORKERS_AFTER,
            # If it fails, it starts again at once rather than after its longest job.
            shutdown_graceful_timeout=BEAT_EVERY,
            install_signal_handlers=False,
        )
        self._loops = [
            asyncio.create_task(keep_running("The job engine", each)) for each in (work, self._keep_sweeping)
        ]

    async def wake(self) -> None:
        await self._manager.wake()

    def abandon(self) -> None:
        """Cut off what is running, which another process may have been given. What is still ours runs again."""
        for task in self._running:
            task.cancel()

    async def finish(self) -> None:
        """Start nothing more, and wait for what is running."""
        self._paused.set()
        while self._running:
            await asyncio.wait(self._running)

    async def stop(self) -> None:
        """Cut off whatever is still running, and leave it to the others."""
        self._paused.set()
        self._manager.stopping = True
        self.abandon()
        await cancel_all(self._loops)
        await self._sweep()

    @property
    def _is_working(self) -> bool:
        return self._may_work() and not self._paused.is_set()

    def _open_queues(self) -> list[str]:
        if not self._is_working:
            return []
        self._has_backlog = self._background.locked() or self._background_tasks >= MOST_RUNNING
        return self._names[:1] if self._has_backlog else self._names

    async def _drain(self, context: JobContext, job: int, background: bool, due: float) -> None:
        lane = None
        self._background_tasks += (counted := background)
        try:
            while await self._wait_until(due, background):
                async with self._background_turn() if background else contextlib.nullcontext():
                    row = await self._claim(context.job.id or 0, job, lane, background)
                    if row is None or (row.state == "running" and not await self._run(row)):
                        return
                lane, background, due = row.lane, row.background, row.due
        finally:
            self._background_tasks -= counted

    async def _wait_until(self, due: float, background: bool) -> bool:
        """False if the lane is better left to a later sweep."""
        if (wait := due - self._clock.now()) > SOON:
            return False
        if wait > 0:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._paused.wait(), wait)
        await self._watch_clock()
        return not (background and self._clock_watch.grace_left)

    @contextlib.asynccontextmanager
    async def _background_turn(self) -> AsyncIterator[None]:
        """As in the dispatcher: a few at a time, and one that is slow makes room."""
        await self._background.acquire()
        over = asyncio.Event()

        async def make_room() -> None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(over.wait(), SLOW_JOB)
            self._background.release()
            if self._has_backlog:
                await self.wake()

        making_room = asyncio.create_task(make_room())
        try:
            yield
        finally:
            over.set()
            await making_room

    async def _claim(self, task: int, job: int, lane: str | None, background: bool) -> JobRow | None:
        """Whoever gets the lock claims for all that are waiting for it."""
        self._wanted[task] = (job, lane, background)
        try:
            async with self._claiming:
                if task not in self._claimed:
                    await self._claim_all()
                return None if self._manager.stopping else self._claimed[task]
        finally:
            self._wanted.pop(task, None)
            self._claimed.pop(task, None)

    async def _claim_all(self) -> None:
        wanted = {task: what for task, what in self._wanted.items() if task not in self._claimed}
        jobs, lanes, backgrounds = map(list, zip(*wanted.values(), strict=True))

        async def claim() -> Any:
            if not self._is_working:
                return []
            values = {"tasks": [*wanted], "jobs": jobs, "lanes": lanes, "backgrounds": backgrounds}
            return await self._connector.execute_query_all_async(_CLAIM, **values, **self._about_queue())

        # If an answer is lost, each task claims its own job again.
        found = {row.pop("task"): row for row in await self._manager.patiently(claim) or ()}
        for task in wanted.keys() & self._wanted.keys():
            row = found.get(task)
            self._claimed[task] = JobRow(**row | {"payload": decode(row["payload"])}) if row else None

    async def _run(self, row: JobRow) -> bool:
        """Whether its lane may have more. In a task of its own, which an abort cancels."""
        # An aborted run may still be finishing a write that must not be cut.
        if earlier := [task for task, other in self._running.items() if other.id == row.id]:
            await asyncio.wait(earlier)
        task = asyncio.create_task(self._runner.run(row))
        self._running[task] = row
        task.add_done_callback(self._running.pop)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        return task.cancelled() or task.result()

    def _abort(self, claim: str) -> None:
        job, epoch = map(int, claim.split(":"))
        for task, row in self._running.items():
            if row.id == job and row.epoch <= epoch:
                task.cancel()

    async def _keep_sweeping(self) -> None:
        while True:
            if self._is_working or self._manager.ended:
                await self._watch_clock()
                stalled = await self._manager.patiently(
                    partial(self._manager.get_stalled_jobs, seconds_since_heartbeat=session.DEAD_AFTER)
                )
                # They are not retried: a frozen worker that woke would finish the task that another now has.
                self._manager.ended |= {task.id for task in stalled or () if task.id}
                await self._sweep()
            await asyncio.sleep(BEAT_EVERY)

    async def _sweep(self) -> None:
        ended = {*self._manager.ended}

        async def sweep() -> Any:
            values = {"ended": [*ended], "background": not self._clock_watch.grace_left}
            return await self._connector.execute_query_one_async(_SWEEP, **values, **self._about_queue())

        if (swept := await self._manager.patiently(sweep)) and swept["freed"] and not self._manager.stopping:
            log.info("Resuming %d %s jobs that were cut off.", swept["freed"], self.queue)
        self._manager.ended -= ended

    async def _watch_clock(self) -> None:
        async with self._watching:
            with contextlib.suppress(DatabaseDown):
                await self._clock_watch.look()

    def _about_queue(self) -> dict[str, Any]:
        return {"queue": self.queue, "kinds": [*self._handlers], "now": self._clock.now()}
