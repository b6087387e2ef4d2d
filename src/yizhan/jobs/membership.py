"""A process's place among those that share a database: it says that it is alive, and takes over from the dead."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
from collections.abc import Awaitable, Callable, Collection
from typing import get_args

from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDown
from yizhan.db.store import Store
from yizhan.jobs.tables import cluster, jobs
from yizhan.jobs.work import Queue, wake_topic

LEFT = "cluster:left"
RETRY_AFTER = 1.0
MARGIN = 2.0
"""A process lets go this long before the others may take it for dead."""

log = logging.getLogger(__name__)


class ClusterMembership:
    def __init__(
        self,
        store: Store,
        roles: Collection[str],
        wanted: Callable[[], Collection[str]],
        on_change: Callable[[], Awaitable[None]],
        on_lapse: Callable[[], None],
    ) -> None:
        """`wanted` names the lanes to reserve, and `on_change` is told when `held` has changed.

        `on_lapse` is called once others may have taken over, and must stop at once whatever no commit fences.
        """
        self.id = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(3)}"
        self.roles = roles
        self.held: set[str] = set()
        self._store, self._wanted, self._on_change, self._on_lapse = store, wanted, on_change, on_lapse
        self._lapse: asyncio.TimerHandle | None = None
        self._told: set[str] = set()
        self._wake = asyncio.Event()
        store.signals.listen(LEFT, lambda _: self._wake.set())

    async def beat(self, *, judge: bool = False) -> None:
        """With `judge`, also take the jobs of those who have fallen silent."""
        loop = asyncio.get_running_loop()
        good_until = loop.time() + cluster.DEAD_AFTER - MARGIN
        held = await self._store.write(self._heartbeat, self._wanted(), judge)
        if loop.time() < good_until:
            if self._lapse:
                self._lapse.cancel()
            self._lapse, self.held = loop.call_later(good_until - loop.time(), self._release_work), held
        if self.held != self._told:
            self._told = self.held
            await self._on_change()

    async def run_forever(self) -> None:
        loop = asyncio.get_running_loop()
        steady_since = loop.time()
        while True:
            self._wake.clear()
            began, pause = loop.time(), cluster.BEAT_EVERY
            try:
                # After the database was away, the others need a moment to be heard as well.
                await self.beat(judge=began - steady_since > 2 * RETRY_AFTER)
            except DatabaseDown:
                steady_since, pause = loop.time(), RETRY_AFTER
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._wake.wait()

    async def leave(self) -> None:
        """Once its jobs and channels have stopped. The others then take over without waiting."""
        if self._lapse:
            self._lapse.cancel()
        with contextlib.suppress(DatabaseDown):
            await self._store.write(self._leave)

    def _release_work(self) -> None:
        log.warning("This process has been out of touch with the database for too long, so others may have its work.")
        self.held = self._told = set()
        self._on_lapse()

    def _heartbeat(self, db: Db, wanted: Collection[str], judge: bool) -> set[str]:
        cluster.heartbeat(db, self.id, self.roles)
        if judge and (dead := cluster.expire_dead_processes(db)):
            log.warning("Taking over from processes that have fallen silent: %d.", dead)
            db.signal(LEFT)
        _release_abandoned(db)
        if "gateway" not in self.roles:
            return set()
        held = cluster.reserve(db, self.id, wanted)
        if held != self.held:
            db.signal(wake_topic("gateway"))
        return held

    def _leave(self, db: Db) -> None:
        cluster.leave(db, self.id)
        _release_abandoned(db)
        db.signal(LEFT)


def _release_abandoned(db: Db) -> None:
    queues = get_args(Queue)
    if jobs.release_running(db, *queues):
        for queue in queues:
            db.signal(wake_topic(queue))
