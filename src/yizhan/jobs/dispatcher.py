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
from yizhan.db.requests import FOLLOWED, Follower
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
        self._alarm: tuple[float, asyncio.Handle] | None = None
        """When it rings, by the event loop's clock."""
        self._serving = False
        store.signals.listen(wake_topic(queue), lambda detail: None if detail == FOLLOWED else self._wake.set())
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
        self._serving = True
        try:
            with self._store.following(wake_topic(self.queue), Follower(self._claim_at_once, self._doubt)):
                while True:
                    await self._start_and_sleep()
        finally:
            self._serving = False
            self._clear_alarm()

    async def _start_and_sleep(self) -> None:
        self._wake.clear()
        self._clear_alarm()
        try:
            self._wake_by(await self.start_due())
        except DatabaseDown as error:
            log.error("%s", error)
            self._wake_by(None if isinstance(error, DatabaseDamaged) else self._clock.now() + DATABASE_RETRY)
        await self._wake.wait()

    def _wake_by(self, due: float | None) -> None:
        loop = asyncio.get_running_loop()
        pause = LONGEST_SLEEP if due is None else min(LONGEST_SLEEP, due - self._clock.now())
        if self._alarm is None or loop.time() + pause < self._alarm[0]:
            self._clear_alarm()
            self._alarm = loop.time() + pause, loop.call_later(pause, self._wake.set)

    def _clear_alarm(self) -> None:
        if self._alarm:
            self._alarm[1].cancel()
        self._alarm = None

    async def start_due(self) -> float | None:
        """Start every job that can run now, and return when the next falls due."""
        if self._paused:
            return None
        async with self._claiming:
            known = [job for job, (_, task) in self._running.items() if not task.cancelling()] if self._doubts else None
            # If this fails or is cancelled, the claim may have committed all the same.
            self._doubts = doubts = self._doubts + 1
            await self._clock_watch.look()
            claimed, due = await self._store.write_in(
                [f"queue:{self.queue}"], self._claim, self._clock.now(), *self._room(), known
            )
            self._doubts -= doubts
            self._start(claimed)
        return due

    def _claim_at_once(self, db: Db) -> bool:
        """On the writer's thread, in the transaction that adds a job or ends the one before it."""
        if self._paused or self._doubts or not self._clock_watch.is_steady:
            return False
        db.after_commit(partial(self._start_claimed, *self._claim(db, self._clock.now(), *self._room(), None)))
        return True

    def _start_claimed(self, claimed: list[rows.JobRow], due: float | None) -> None:
        if not self._serving:
            self._doubt()
            return
        self._start(claimed)
        self._wake_by(due)
        # Jobs that ended during the claim have made room that it did not see.
        if self._has_backlog and self._room()[1] > 0:
            self._wake.set()

    def _doubt(self) -> None:
        self._doubts += 1
        self._wake.set()

    def _start(self, claimed: list[rows.JobRow]) -> None:
        self.started += len(claimed)
        for row in claimed:
            _, earlier = self._running.get(row.id, (0, None))
            task = asyncio.create_task(self._supervise(row, earlier))
            task.add_done_callback(partial(self._forget, row))
            self._running[row.id] = (row.epoch, task)
            if row.background:
                self._background[row.id] = time.monotonic()

    def _room(self) -> tuple[int, int]:
        """For live jobs, and for background ones. The writer's thread asks too, hence the copy."""
        background, lately = self._background.copy(), time.monotonic() - SLOW_JOB
        fresh = sum(began > lately for began in background.values())
        live = len(self._running) - len(background)
        return MOST_RUNNING - live, min(BACKGROUND_AT_ONCE - fresh, MOST_RUNNING - len(background))

    def _claim(
        self, db: Db, now: float, room: int, background_room: int, known: list[int] | None
    ) -> tuple[list[rows.JobRow], float | None]:
        if known is not None:
            rows.release_running(db, self.queue, known)
        kinds = list(self._handlers)
        outlook = rows.outlook(db, self.queue, kinds, now)
        if outlook.some_are_behind and self._clock.elapsed() > self._freed_strays + LONGEST_SLEEP:
            db.after_commit(partial(setattr, self, "_freed_strays", self._clock.elapsed()))
            rows.free_strays(db, self.queue)
            outlook = rows.outlook(db, self.queue, kinds, now)
        dues = [outlook.next_live, outlook.next_background]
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
