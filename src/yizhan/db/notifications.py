"""Signals between processes on PostgreSQL, by LISTEN and NOTIFY."""

import asyncio
import contextlib
import json
import logging
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import psycopg

from yizhan.db.signals import MAY_HAVE_MISSED, Signal, Signals

PIECE = 7000
"""A notification holds less than 8,000 bytes. Those of one transaction arrive together and in order."""
RECONNECT_AFTER = 0.5

log = logging.getLogger(__name__)


class Notifications(Signals):
    def __init__(self, channel: str, connecting: Mapping[str, Any]) -> None:
        super().__init__()
        self._channel = channel
        self._connecting = {name: value for name, value in connecting.items() if name != "context"}
        self._name = secrets.token_hex(6)
        self._task: asyncio.Task[None] | None = None

    def sql_for(self, signals: Sequence[Signal]) -> list[str]:
        """Statements for the transaction that gives these signals."""
        if not signals:
            return []
        # With its dollar signs escaped, nothing in the text can end the literal.
        whole = json.dumps(signals).replace("$", "\\u0024")
        pieces = [whole[start : start + PIECE] for start in range(0, len(whole), PIECE)]
        return [
            f'NOTIFY "{self._channel}", $${self._name} {len(pieces) - place} {piece}$$'
            for place, piece in enumerate(pieces, 1)
        ]

    async def start(self) -> None:
        self._task = asyncio.create_task(self._keep_listening(await self._connect()))

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _connect(self) -> "psycopg.AsyncConnection[Any]":
        connection = await psycopg.AsyncConnection.connect(**self._connecting)
        await connection.execute(f'LISTEN "{self._channel}"'.encode())
        return connection

    async def _keep_listening(self, connection: "psycopg.AsyncConnection[Any]") -> None:
        while True:
            try:
                await self._pass_on(connection)
            except psycopg.Error:
                log.warning("The connection to the database was lost. Waiting for it to come back.")
            finally:
                await connection.close()
            while connection.closed:
                await asyncio.sleep(RECONNECT_AFTER)
                with contextlib.suppress(psycopg.Error):
                    connection = await self._connect()
            log.info("The database is back.")
            self.notify_local([(MAY_HAVE_MISSED, "")])

    async def _pass_on(self, connection: "psycopg.AsyncConnection[Any]") -> None:
        pieces: list[str] = []
        async for notification in connection.notifies():
            sender, to_come, piece = notification.payload.split(" ", 2)
            if sender != self._name:
                pieces.append(piece)
                if to_come == "0":
                    # Apart from this task, which a listener's error must not end.
                    asyncio.get_running_loop().call_soon(self.notify_local, json.loads("".join(pieces)))
                    pieces.clear()
