"""A connection that holds advisory locks. PostgreSQL frees them when its process dies or falls silent."""

import contextlib
from typing import Any

import psycopg

from yizhan.db.postgres import Postgres

DEAD_AFTER = 15.0
"""Seconds of silence after which a process loses its jobs and its locks."""
RETRY_AFTER = 0.5

Session = psycopg.AsyncConnection[Any]


async def open_session(database: Postgres, name: str = "yizhan") -> Session:
    """Its holder must speak every few seconds."""
    options: dict[str, Any] = database.connecting | {"application_name": name}
    session = await psycopg.AsyncConnection.connect(**options)
    await session.execute("SELECT set_config('idle_session_timeout', %s, false)", [str(round(DEAD_AFTER * 1000))])
    return session


async def close_session(session: Session) -> None:
    """The locks are free on return. After a bare close they are held a moment longer."""
    with contextlib.suppress(psycopg.Error):
        await session.execute("SELECT pg_advisory_unlock_all()")
    await session.close()
