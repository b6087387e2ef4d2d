"""Lets one process at a time do a batch of the index's upkeep."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from yizhan.core.errors import Problem
from yizhan.db.database import Database

POLL_SECONDS = 0.05
CLUSTER_POLL_SECONDS = 0.5
FROZEN_AFTER = "120s"
"""PostgreSQL takes the lock from a process that has held it this long. At worst, a batch is then done twice."""


@contextmanager
def held(path: Path) -> Iterator[None]:
    """Raises `TimeoutError` at once when it is taken: the holder may be doing the very work that is wanted."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path, timeout=0, thread_local=False):
        yield


@contextmanager
def writing(index: Path) -> Iterator[None]:
    """`held`, for writing an index's file or folder."""
    try:
        with held(Path(f"{index}.lock")):
            yield
    except TimeoutError:
        raise
    except (OSError, ValueError) as error:
        raise Problem(
            "The search index in {index} could not be written: {reason:phrase}.",
            next_step="Check the folder's free space and permissions. Deleting it is safe: it is rebuilt.",
            index=index,
            reason=error,
        ) from error


@asynccontextmanager
async def try_lock(database: Database, path: Path) -> AsyncIterator[bool]:
    """Among all the processes that use this database, on any machine. False, after a pause, if another has it."""
    lock, stack = _held_in_postgres(database, path.name) if database.shared else held(path), ExitStack()
    try:
        await asyncio.to_thread(stack.enter_context, lock)
    except TimeoutError:
        await asyncio.sleep(CLUSTER_POLL_SECONDS if database.shared else POLL_SECONDS)
        yield False
        return
    try:
        yield True
    finally:
        await asyncio.to_thread(stack.close)


@contextmanager
def _held_in_postgres(database: Database, name: str) -> Iterator[None]:
    from yizhan.db.postgres import number_for

    take = select(
        func.pg_try_advisory_xact_lock(number_for(f"{database.schema}\n{name}")),
        func.set_config("idle_in_transaction_session_timeout", FROZEN_AFTER, True),
    )
    with database.explaining(), database.engine.connect() as connection:
        if not connection.scalar(take):
            raise TimeoutError
        try:
            yield
        finally:
            with suppress(DBAPIError):
                connection.rollback()
