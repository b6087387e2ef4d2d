"""Procrastinate's access to the database, made to outlast an outage and to spend few round trips."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import psycopg
from procrastinate import PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.manager import JobManager, NotificationCallback
from psycopg_pool import AsyncConnectionPool

from yizhan.cluster import session
from yizhan.cluster.engine_schema import schema_of
from yizhan.db.database import DatabaseDamaged
from yizhan.db.postgres import SESSION, Postgres
from yizhan.db.store import Store

T = TypeVar("T")

CONNECTIONS = 4
"""Each of three queues may have a claim waiting for a long write, and the heartbeats need one too."""
PATIENCE = 2.0
"""Seconds for which the pool tries to connect before we ask again. Its own pauses would grow to minutes."""

_FETCH: Any = "SELECT * FROM fetch_tasks(%(queues)s::varchar[], %(worker)s, %(most)s::int)"


@contextlib.asynccontextmanager
async def connected(database: Postgres) -> AsyncIterator[PsycopgConnector]:
    async def configure(connection: session.Session) -> None:
        # Each query is then one round trip, where BEGIN, COMMIT and the pool's check would make it four.
        await connection.set_autocommit(True)
        await connection.execute(f'{SESSION}; SET search_path = "{schema_of(database)}"'.encode())

    def unchecked_pool(**options: Any) -> AsyncConnectionPool[Any]:
        del options["check"]
        return AsyncConnectionPool(**options)

    connector = PsycopgConnector(
        pool_factory=unchecked_pool,
        kwargs={name: value for name, value in database.connecting.items() if name != "autocommit"},
        configure=configure,
        min_size=0,
        max_size=CONNECTIONS,
        max_idle=60,
        timeout=PATIENCE,
        reconnect_timeout=PATIENCE,
    )
    await connector.open_async()
    try:
        yield connector
    finally:
        await connector.close_async()


class PatientJobManager(JobManager):
    """Left to itself, a worker ends at the first broken connection, or goes on with no heartbeat."""

    def __init__(
        self, connector: PsycopgConnector, store: Store, open_queues: Callable[[], list[str]], at_once: int
    ) -> None:
        """`open_queues` are those to fetch from just now. Call `wake` when there are more."""
        super().__init__(connector)
        self.stopping = False
        self.ended: set[int] = set()
        """Tasks to be removed, which is done for many at once."""
        self._store, self._open_queues = store, open_queues
        self._on_notification: NotificationCallback | None = None
        self._at_once = at_once
        self._heard = 0
        self._emptied_at: int | None = None
        """What had been heard before a fetch that left nothing behind."""
        self._in_hand: deque[Job] = deque()
        self._fetched: set[int] = set()
        self._may_have_lost_one = False

    async def patiently(self, query: Callable[[], Awaitable[T]]) -> T | None:
        """None if the process is stopping while the database is away."""
        while True:
            try:
                return await query()
            except (ConnectorException, psycopg.Error) as error:
                cause = error if isinstance(error, psycopg.Error) else error.__cause__ or error
                if not self._store.database.is_down(cause):
                    raise
                if isinstance(failure := self._store.database.explain(cause), DatabaseDamaged):
                    self._store.note_failure(failure)
                self._may_have_lost_one = True
            if self.stopping:
                return None
            await asyncio.sleep(session.RETRY_AFTER)

    async def wake(self) -> None:
        self._heard += 1
        if self._on_notification:
            await self._on_notification(channel="", notification={"type": "job_inserted", "job_id": 0})

    async def listen_for_jobs(
        self, *, on_notification: NotificationCallback, queues: Iterable[str] | None = None
    ) -> None:
        self._on_notification = on_notification
        await self.patiently(partial(super().listen_for_jobs, on_notification=lambda **_: self.wake(), queues=queues))

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        # The worker forgets a notification that comes during a fetch, and its task would wait for the next poll.
        while not self._in_hand and self._emptied_at != self._heard and not self.stopping:
            if not (wanted := self._open_queues()):
                break
            await self.patiently(partial(self._fetch, wanted, worker_id))
        if self._in_hand:
            return self._in_hand.popleft()
        self._emptied_at = None
        return None

    async def finish_job(self, job: Job, *_: Any, **__: Any) -> None:
        self._fetched.discard(job.id)
        self.ended.add(job.id or 0)

    async def update_heartbeat(self, worker_id: int) -> None:
        await self.patiently(partial(super().update_heartbeat, worker_id))

    async def unregister_worker(self, worker_id: int) -> None:
        self.ended |= self._fetched
        self._fetched.clear()
        self._in_hand.clear()
        await self.patiently(partial(super().unregister_worker, worker_id))

    async def _fetch(self, queues: list[str], worker_id: int) -> None:
        if self._may_have_lost_one:
            # A fetch whose answer never came has left a task with this worker that nobody runs.
            taken = await self.list_jobs_async(status="doing", worker_id=worker_id)
            self.ended |= {job.id for job in taken if job.id} - self._fetched
            self._may_have_lost_one = False
        heard = self._heard
        found = await self.connector.execute_query_all_async(
            _FETCH, queues=queues, worker=worker_id, most=self._at_once
        )
        self._in_hand.extend(map(Job.from_row, found))
        self._fetched.update(row["id"] for row in found)
        self._emptied_at = heard if len(found) < self._at_once else None
