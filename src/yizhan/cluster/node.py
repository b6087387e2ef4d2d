"""One process's part in one space of a cluster: its presence, the channels if it owns them, and its queues."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import TYPE_CHECKING, cast

from yizhan.cluster.member import Member
from yizhan.core.clock import Clock
from yizhan.core.secrets import Secrets
from yizhan.db.postgres import Postgres
from yizhan.db.store import Store
from yizhan.jobs.job import AnyJobHandler
from yizhan.jobs.supervision import cancel_all, keep_running
from yizhan.jobs.tables import jobs

if TYPE_CHECKING:
    from yizhan.cluster.engine import QueueWorker

PACED_WITHIN = 3.0
"""A reply that is only waiting for its pace is worth waiting for."""


class Node:
    def __init__(
        self,
        store: Store,
        roles: Collection[str],
        follow_channels: Callable[[], Awaitable[None]],
        drop_channels: Callable[[], None],
    ) -> None:
        self._store, self._database, self._follow_channels = store, cast(Postgres, store.database), follow_channels
        self._member = Member(self._database, roles, self._on_change, drop_channels, self._abandon)
        self._workers: list[QueueWorker] = []
        self._is_sending = False
        self._beating: list[asyncio.Task[None]] = []
        self._connections = contextlib.AsyncExitStack()

    @property
    def owns_channels(self) -> bool:
        return self._member.owns_channels

    async def join(self) -> None:
        await self._member.join()
        self._beating = [asyncio.create_task(keep_running("The heartbeat", self._member.run_forever))]

    async def work(
        self, queues: Collection[str], handlers: Sequence[AnyJobHandler], clock: Clock, secrets: Secrets
    ) -> None:
        """Call it once, after the channels have been started."""
        from yizhan.cluster import engine_schema, job_manager
        from yizhan.cluster.engine import QueueWorker

        # We report an outage ourselves, and the pool would do so at every attempt.
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        await asyncio.to_thread(engine_schema.install, self._database)
        connector = await self._connections.enter_async_context(job_manager.connected(self._database))
        shared = (self._store, clock, secrets, self._database, connector)
        self._is_sending = self.owns_channels
        for queue in queues:
            may_work = (lambda: self._is_sending and self.owns_channels) if queue == "gateway" else (lambda: True)
            self._workers.append(worker := QueueWorker(queue, handlers, *shared, may_work))
            worker.start()

    async def drain(self, clock: Clock) -> None:
        """Let the work under way end, and send the replies that are owed by then."""
        await asyncio.gather(*(worker.finish() for worker in self._workers if worker.queue != "gateway"))
        now = clock.now()
        while self.owns_channels and await self._store.read(jobs.any_left, "gateway", now, clock.now() + PACED_WITHIN):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await asyncio.gather(*(worker.finish() for worker in self._workers))

    async def stop(self) -> None:
        await cancel_all(self._beating)
        async with self._connections:
            await asyncio.gather(*(worker.stop() for worker in self._workers))
        self._workers.clear()

    async def leave(self) -> None:
        """Once its channels have stopped, which another then takes."""
        await self._member.leave()

    async def _on_change(self) -> None:
        self._is_sending = False
        await self._follow_channels()
        self._is_sending = self.owns_channels
        for worker in self._workers:
            await worker.wake()

    def _abandon(self) -> None:
        for worker in self._workers:
            worker.abandon()
