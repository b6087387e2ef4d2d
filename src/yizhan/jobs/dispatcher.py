"""Runs the jobs of one queue inside this process, and sleeps until the next is due."""

import asyncio
import logging
import math
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from yizhan.core.clock import Clock
from yizhan.core.secrets import Secrets
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDamaged, DatabaseDown
from yizhan.db.signals import MAY_HAVE_MISSED
from yizhan.db.store import Store
from yizhan.jobs.clock_jumps import ClockWatch
from yizhan.jobs.job import DATABASE_RETRY, AnyJobHandler
from yizhan.jobs.runner import JobRunner
from yizhan.jobs.tables import jobs as rows
from yizhan.jobs.work import ABORT, Queue, wake_topic

MOST_RUNNING = 2000
"""Of live jobs, and again of background jobs, so that neither can shut the other out."""
BACKGROUND_AT_ONCE = 16
"""So few that a live job's reads and writes never queue behind many of theirs."""
SLOW_JOB = 1.0
"""Seconds after which a background job is taken to be waiting for something else, and makes room for the next."""
LONGEST_SLEEP = 30.0
"""Bounds the harm of a lost signal, or of a clock that jumps."""

log = logging.getLogger(__name__)


class Dispatcher:
    """No other process may serve its queue. Where several do, `cluster.engine` takes its place."""

    def __init__(
        self,
        queue: Queue,
        handlers: Iterable[AnyJobHandler],
        store: Store,
        clock: Clock,
        secrets: Secrets,
    ) -> None:
        self._doubts = 0
        """Events since the last good claim that may have left jobs claimed by us and not running."""
        self._claiming = asyncio.Lock()
        self.queue = queue
        self.started = 0
        self._paused = False
        self._handlers = {handler.work.kind: handler for handler in handlers}
        self._store, self._clock = store, clock
        self._runner = JobRunner(self._handlers, store, clock, secrets)
        self._clock_watch = ClockWatch(queue, self._handlers, store, clock)
        self._running: dict[int, tuple[int, asyncio.Task[None]]] = {}
        self._background: dict[int, float] = {}
        """When each background job among those running began."""
        self._has_backlog = False
        self._freed_strays = -math.inf
        self._wake = asyncio.Event()
        store.signals.listen(wake_topic(queue), lambda _: self._wake.set())
        store.signals.listen(MAY_HAVE_MISSED, lambda _: self._wake.set())
        store.signals.listen(ABORT, self._abort)

    @property
    def tasks(self) -> list["asyncio.Task[None]"]:
        return [task for _, task in self._running.values()]

    async def recover(self) -> None:
        # The process must come up, to report the damage.
        with suppress(DatabaseDamaged):
            if cut_off := await self._store.write(rows.release_running, self.queue):
                log.info("Resuming %d %s jobs that were cut off.", cut_off, self.queue)

    async def run_forever(self) -> None:
        while True:
            self._wake.clear()
            try:
                due = await self.start_due()
                pause = LONGEST_SLEEP if due is None else min(LONGEST_SLEEP, due - self._clock.now())
            except DatabaseDown as error:
                log.error("%s", error)
                pause = LONGEST_SLEEP if isinstance(error, DatabaseDamaged) else DATABASE_RETRY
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
            await self._clock_watch.look()
            busy = len(self._running) - len(self._background)
            claimed, due = await self._store.write_in(
                [f"queue:{self.queue}"], self._claim, self._clock.now(), busy, self._background_room(), known
            )
            self._doubts -= doubts
            self.started += len(claimed)
            for row in claimed:
                _, earlier = self._running.get(row.id, (0, None))
                task = asyncio.create_task(self._supervise(row, earlier))
                task.add_done_callback(partial(self._forget, row))
                self._running[row.id] = (row.epoch, task)
                if row.background:
                    self._background[row.id] = time.monotonic()
        return due

    def _background_room(self) -> int:
        lately = time.monotonic() - SLOW_JOB
        fresh = sum(began > lately for began in self._background.values())
        return min(BACKGROUND_AT_ONCE - fresh, MOST_RUNNING - len(self._background))

    def _claim(
        self, db: Db, now: float, busy: int, background_room: int, known: list[int] | None
    ) -> tuple[list[rows.JobRow], float | None]:
        if known is not None:
            rows.release_running(db, self.queue, known)
        kinds = list(self._handlers)
        outlook = rows.outlook(db, self.queue, kinds, now)
        if outlook.some_are_behind and self._clock.elapsed() > self._freed_strays + LONGEST_SLEEP:
            db.after_commit(partial(setattr, self, "_freed_strays", self._clock.elapsed()))
            rows.free_strays(db, self.queue)
            outlook = rows.outlook(db, self.queue, kinds, now)
        room, dues = MOST_RUNNING - busy, [outlook.next_live, outlook.next_background]
        claim = partial(rows.claim, db, self.queue, kinds, now)
        claimed = claim(room) if room > 0 else []
        self._has_backlog = False
        if outlook.background_is_due and (grace := self._clock_watch.grace_left):
            dues.append(now + max(grace, SLOW_JOB))
        elif outlook.background_is_due:
            taken = claim(background_room, background=True) if background_room > 0 else []
            claimed += taken
            if len(taken) >= background_room:
                self._has_backlog = True
                dues.append(now + SLOW_JOB)
        return claimed, min((due for due in dues if due is not None), default=None)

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
        await self._runner.run(row)

    def _forget(self, row: rows.JobRow, _: "asyncio.Task[None]") -> None:
        """A callback, because a task that is cancelled before its first step runs none of its own code."""
        if len(self._running) >= MOST_RUNNING or (row.background and (self._has_backlog or self._claiming.locked())):
            self._wake.set()
        if self._running.get(row.id, (None,))[0] == row.epoch:
            del self._running[row.id]
            self._background.pop(row.id, None)
