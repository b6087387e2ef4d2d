"""A process's presence in a space, and the ownership of the space's channels. Both are advisory locks."""

import asyncio
import logging
import os
import socket
from collections.abc import Awaitable, Callable, Collection
from contextlib import closing

import psycopg

from yizhan.cluster import session
from yizhan.core.frozen import frozen
from yizhan.db.database import Database
from yizhan.db.postgres import Postgres, number_for

BEAT_EVERY = 1.0
MARGIN = 2.0
"""A process lets go this long before PostgreSQL would end its session."""
LONGEST_HOST = 26
"""PostgreSQL keeps 63 bytes of a session's name."""

_PROCESSES = """
SELECT application_name, bool_or(key = %(channels)s)
FROM (SELECT pid, database, classid::bigint << 32 | objid::bigint AS key FROM pg_locks
      WHERE locktype = 'advisory' AND objsubid = 1 AND granted) AS locks
JOIN pg_stat_activity USING (pid)
WHERE datname = current_database() AND key IN (%(present)s, %(channels)s)
GROUP BY pid, application_name ORDER BY application_name
"""

log = logging.getLogger(__name__)


@frozen
class Process:
    name: str
    """Its host and process id."""
    roles: str
    owns_channels: bool


def processes(database: Database) -> list[Process]:
    """Those that serve this space. Blocks."""
    with database.explaining(), closing(database.connect().connection) as connection:
        found = connection.execute(_PROCESSES, _keys(database)).fetchall()
    return [Process(name.partition(" ")[0], name.partition(" ")[2], owns) for name, owns in found]


class Member:
    def __init__(
        self,
        database: Postgres,
        roles: Collection[str],
        on_change: Callable[[], Awaitable[None]],
        on_loss: Callable[[], None],
        on_silence: Callable[[], None],
    ) -> None:
        """`on_change` is told when `owns_channels` has changed, and `on_loss` before it if they must stop at once.

        `on_silence` is called when others may have been given this process's jobs.
        """
        self.owns_channels = False
        self._database, self._keys, self._is_gateway = database, _keys(database), "gateway" in roles
        self._name = f"{socket.gethostname()[:LONGEST_HOST]}:{os.getpid()} {' '.join(roles)}"
        self._on_change, self._on_loss, self._on_silence = on_change, on_loss, on_silence
        self._session: session.Session | None = None
        self._silence: asyncio.TimerHandle | None = None
        self._told = False

    async def join(self) -> None:
        with self._database.explaining():
            await self._beat()
        self._told = self.owns_channels

    async def run_forever(self) -> None:
        while True:
            try:
                # Nothing is listened for. Unlike a sleep, this ends the moment that the connection breaks.
                async for _ in (await self._connected()).notifies(timeout=BEAT_EVERY):
                    pass
                await self._beat()
            except psycopg.Error:
                self._lose_channels()
                await self._disconnect()
                await asyncio.sleep(session.RETRY_AFTER)
            if self.owns_channels != self._told:
                await self._on_change()
                self._told = self.owns_channels

    async def leave(self) -> None:
        """Once its channels have stopped."""
        if self._silence:
            self._silence.cancel()
        await self._disconnect()

    async def _connected(self) -> session.Session:
        if self._session is None:
            self._session = await session.open_session(self._database, self._name)
            await self._session.execute("SELECT pg_advisory_lock_shared(%(present)s)", self._keys)
        return self._session

    async def _disconnect(self) -> None:
        if ended := self._session:
            self._session = None
            await session.close_session(ended)

    async def _beat(self) -> None:
        loop = asyncio.get_running_loop()
        good_until = loop.time() + session.DEAD_AFTER - MARGIN
        wants = self._is_gateway and not self.owns_channels
        query = "SELECT pg_try_advisory_lock(%(channels)s)" if wants else "SELECT false"
        [(won,)] = await (await (await self._connected()).execute(query, self._keys)).fetchall()
        if (left := good_until - loop.time()) > 0:
            if self._silence:
                self._silence.cancel()
            self._silence = loop.call_later(left, self._fall_silent)
            self.owns_channels |= won

    def _fall_silent(self) -> None:
        log.warning("This process has been out of touch with the database for too long, so others may have its work.")
        self._lose_channels()
        self._on_silence()

    def _lose_channels(self) -> None:
        if self.owns_channels:
            self.owns_channels = self._told = False
            self._on_loss()


def _keys(database: Database) -> dict[str, int]:
    return {name: number_for(f"{database.schema} {name}") for name in ("present", "channels")}
