"""Runs the jobs of one queue inside this process, and sleeps until the next is due."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Iterable
from functools import partial

from yizhan.core.clock import Clock
from yizhan.core.errors import Problem, describe
from yizhan.core.secrets import Secrets
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDown
from yizhan.db.signals import MAY_HAVE_MISSED
from yizhan.db.store import Store
from yizhan.jobs.backoff import backoff
from yizhan.jobs.job import DATABASE_RETRY, AnyJobHandler, Job, RetryAt, Superseded
from yizhan.jobs.tables import cluster
from yizhan.jobs.tables import jobs as rows
from yizhan.jobs.work import ABORT, Queue, wake_topic

MOST_RUNNING = 2000
LONGEST_SLEEP = 30.0
"""Bounds the harm of a lost signal, or of a clock that jumps."""
JUMP = 5.0
"""Seconds by which the clock must move to count as having been set."""
LOOK_AGAIN = 0.25
"""After leaving jobs for the other processes, in case they do not take them."""

log = logging.getLogger(__name__)


class Dispatcher:
    """Either the caller holds the queue's role lock, or `holder` is the id of its `Membership`."""

    def __init__(
        self,
        queue: Queue,
        handlers: Iterable[AnyJobHandler],
        store: Store,
        clock: Clock,
        secrets: Secrets,
        holder: str = "",
    ) -> None:
        self._holder = holder
        self._doubts = 0
        """Events since the last good claim that may have left jobs claimed by us and not running."""
        self._claiming = asyncio.Lock()
        self.queue = queue
        self.started = 0
        self._paused = False
        self._last_claim = math.inf
        """The clock may have been put back while nothing ran, too."""
        self._handlers = {handler.work.kind: handler for handler in handlers}
        self._store, self._clock, self._secrets = store, clock, secrets
        self._running: dict[int, tuple[int, asyncio.Task[None]]] = {}
        self._wake = asyncio.Event()
        store.signals.listen(wake_topic(queue), lambda _: self._wake.set())
        store.signals.listen(MAY_HAVE_MISSED, lambda _: self._wake.set())
        store.signals.listen(ABORT, self._abort)

    @property
    def tasks(self) -> list["asyncio.Task[None]"]:
        return [task for _, task in self._running.values()]

    async def recover(self) -> None:
        if cut_off := await self._store.write(rows.release_running, self.queue):
            log.info("Resuming %d %s jobs that were cut off.", cut_off, self.queue)

    async def run_forever(self) -> None:
        offset = self._clock.now() - time.monotonic()
        while True:
            self._wake.clear()
            earlier, offset = offset, self._clock.now() - time.monotonic()
            if abs(offset - earlier) > JUMP and self.queue == "worker":
                log.warning(
                    "The clock jumped by %+.0f s. Unless this machine slept, check its time service.", offset - earlier
                )
            try:
                due = await self.start_due()
                pause = LONGEST_SLEEP if due is None else min(LONGEST_SLEEP, due - self._clock.now())
            except DatabaseDown as error:
                log.error("%s", error)
                pause = DATABASE_RETRY
            if not self._wake.is_set():
                alarm = asyncio.get_running_loop().call_later(pause, self._wake.set)
                await self._wake.wait()
                alarm.cancel()

    async def start_due(self) -> float | None:
        """Start every job that can run now, and return when the next falls due."""
        if self._paused:
            return None
        async with self._claiming:
            known = [job for job, (_, task) in self._running.items() if not task.cancelling()] if self._doubts else None
            # If this fails or is cancelled, the claim may have committed all the same.
            self._doubts = doubts = self._doubts + 1
            now = self._clock.now()
            if now < self._last_claim - JUMP:
                await self._store.write(rows.shift_due_times, self.queue, now, JUMP)
            self._last_claim = now
            claimed, due = await self._store.write(self._claim, now, len(self._running), known)
            self._doubts -= doubts
            self.started += len(claimed)
            for row in sorted(claimed, key=lambda row: (row.due, row.id)):
                _, earlier = self._running.get(row.id, (0, None))
                task = asyncio.create_task(self._supervise(row, earlier))
                task.add_done_callback(partial(self._forget, row))
                self._running[row.id] = (row.epoch, task)
        return due

    def _claim(self, db: Db, now: float, busy: int, known: list[int] | None) -> tuple[list[rows.JobRow], float | None]:
        if known is not None:
            rows.release_unknown(db, self.queue, self._holder, known)
        kinds = list(self._handlers)
        room, due = MOST_RUNNING - busy, rows.next_due(db, self.queue, kinds, now)
        # A gateway's share is the channels that it owns.
        if self._holder and self.queue != "gateway" and (processes := cluster.serving(db, self.queue)) > 1:
            ready, running = rows.load(db, self.queue, kinds, now, self._holder)
            room = min(room, ready, math.ceil((ready + running) / processes) - busy)
            if ready > max(room, 0):
                due = min(due or math.inf, now + LOOK_AGAIN)
        return rows.claim(db, self.queue, kinds, now, room, self._holder) if room > 0 else [], due

    def abandon(self) -> None:
        """Cut off what is running, which another process may have been given. What is still ours runs again."""
        for task in self.tasks:
            task.cancel()
        self._doubts += 1
        self._wake.set()

    def pause(self) -> None:
        """Start nothing more."""
        self._paused = True

    async def stop(self) -> None:
        """Cut off whatever is still running. It resumes at the next start."""
        tasks = self.tasks
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _abort(self, claim: str) -> None:
        job, epoch = map(int, claim.split(":"))
        if job in self._running and self._running[job][0] <= epoch:
            self._running[job][1].cancel()

    async def _supervise(self, row: rows.JobRow, earlier: "asyncio.Task[None] | None") -> None:
        if earlier is not None:
            # An aborted run may still be finishing a write that must not be cut.
            await asyncio.wait([earlier])
        await self._run(row)

    def _forget(self, row: rows.JobRow, _: "asyncio.Task[None]") -> None:
        """A callback, because a task that is cancelled before its first step runs none of its own code."""
        if len(self._running) >= MOST_RUNNING:
            self._wake.set()
        if self._running.get(row.id, (None,))[0] == row.epoch:
            del self._running[row.id]

    async def _run(self, row: rows.JobRow) -> None:
        try:
            handler = self._handlers[row.kind]
            job = Job(handler.work(**row.payload), row, self._store)
            await handler.run(job)
            if not job.finished:
                await job.finish(lambda _: None)
        except Superseded:
            pass
        except Exception as error:  # noqa: BLE001 (a job is supervised here)
            # The job stays claimed until its failure is on record, however long the database is away.
            while True:
                with contextlib.suppress(DatabaseDown):
                    return await self._store.write(self._release_job, row, error)
                await asyncio.sleep(DATABASE_RETRY)

    def _release_job(self, db: Db, row: rows.JobRow, error: Exception) -> None:
        now, handler = self._clock.now(), self._handlers[row.kind]
        reason = self._secrets.scrub(str(error) if isinstance(error, RetryAt) else describe(error))
        failures = row.failures + 1
        db.signal(wake_topic(self.queue))
        if isinstance(error, RetryAt | DatabaseDown):
            due = error.due if isinstance(error, RetryAt) else now + DATABASE_RETRY
            rows.release_job(db, row, "waiting", due=due, failures=row.failures, error=reason)
        elif not isinstance(error, Problem) and failures < handler.attempts:
            log.warning("Job %d (%s) failed and will be tried again: %s", row.id, row.kind, reason, exc_info=error)
            rows.release_job(db, row, "waiting", due=now + backoff(failures), failures=failures, error=reason)
        elif rows.release_job(db, row, "failed", due=now, failures=failures, error=reason):
            log.error("Job %d (%s) is a dead letter: %s See `yizhan dead list`.", row.id, row.kind, reason)
            if handler.on_dead:
                handler.on_dead(db, handler.work(**row.payload), reason)
