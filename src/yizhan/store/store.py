"""Runs transactions off the event loop: one writer thread that commits in groups, and a few readers."""

import asyncio
import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from yizhan.core.errors import describe
from yizhan.store.database import Database
from yizhan.store.db import Db
from yizhan.store.signals import Signals

P = ParamSpec("P")
T = TypeVar("T")

LARGEST_GROUP = 128
READERS = 3

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Write:
    work: Callable[[Db], Any]
    done: "asyncio.Future[Any]"
    result: Any = None
    error: BaseException | None = None


class Store:
    def __init__(self, database: Database, folder: Path) -> None:
        self.database = database
        self.signals = Signals(folder / "signals")
        self._loop = asyncio.get_running_loop()
        self._writes: queue.SimpleQueue[_Write | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write_forever, name="store-writer", daemon=True)
        self._readers = ThreadPoolExecutor(READERS, "store-reader")
        self._connections: dict[int, Db] = {}
        self._closed = False
        self._writer.start()

    @classmethod
    async def open(cls, folder: Path, url: str | None = None) -> "Store":
        """Creates or upgrades the database: the one at `url`, else a SQLite file in `folder`."""
        return cls(await asyncio.to_thread(Database.open, folder, url), folder)

    def write(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> "asyncio.Future[T]":
        """Run `work` atomically; the future resolves once it is on disk. Keep it short: other writes wait behind it.

        Cancelling the future does not undo the write.
        """
        if self._closed:
            raise RuntimeError("The store is closed.")
        done = self._loop.create_future()
        self._writes.put(_Write(lambda db: work(db, *args, **kwargs), done))
        return done

    def write_behind(self, work: Callable[Concatenate[Db, P], object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """For bookkeeping that nobody need wait for. It commits before any write that is made after it."""
        self.write(work, *args, **kwargs).add_done_callback(_log_failure)

    async def read(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` on one consistent view of the database."""
        return await self._loop.run_in_executor(self._readers, partial(self.read_here, work, *args, **kwargs))

    def read_here(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`read`, for code that is already on a long-lived worker thread."""
        db = self._connection()
        try:
            db.control(self.database.begin_read)
            return work(db, *args, **kwargs)
        except self.database.failures as error:
            raise self.database.explain(error) from error
        finally:
            self._roll_back(db)

    async def close(self) -> None:
        self._closed = True
        self._writes.put(None)
        await asyncio.to_thread(self._finish)
        self.signals.close()

    def _finish(self) -> None:
        self._writer.join()
        self._readers.shutdown()
        for db in self._connections.values():
            db.connection.close()

    def _connection(self) -> Db:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = self.database.connect()
        return self._connections[thread]

    def _roll_back(self, db: Db) -> None:
        try:
            db.connection.rollback()
        except self.database.failures:
            self._connections.pop(threading.get_ident()).connection.close()

    def _write_forever(self) -> None:
        while True:
            waiting = [self._writes.get()]
            while len(waiting) < LARGEST_GROUP and not self._writes.empty():
                waiting.append(self._writes.get())
            if group := [write for write in waiting if write is not None]:
                signals = self._commit(group)
                self._loop.call_soon_threadsafe(self._announce, group, signals)
                if signals:
                    self.signals.tell_others(signals)
            if waiting[-1] is None:
                return

    def _commit(self, group: list[_Write]) -> list[tuple[str, str]]:
        db = None
        try:
            db = self._connection()
            db.signals.clear()
            db.control(self.database.begin_write)
            if len(group) == 1:
                group[0].result = group[0].work(db)
            else:
                for write in group:
                    self._run_apart(db, write)
            db.control("COMMIT")
            return list(dict.fromkeys(db.signals))
        except Exception as error:  # noqa: BLE001 (each caller is given the error)
            if db is not None:
                self._roll_back(db)
            for write in group:
                write.error = write.error or error
            return []

    def _run_apart(self, db: Db, write: _Write) -> None:
        """One caller's failure must not undo the others in its group."""
        signalled = len(db.signals)
        db.control("SAVEPOINT one")
        try:
            write.result = write.work(db)
        except self.database.failures:
            raise
        except Exception as error:  # noqa: BLE001 (its caller is given the error)
            write.error = error
            del db.signals[signalled:]
            db.control("ROLLBACK TO one")
        db.control("RELEASE one")

    def _announce(self, group: list[_Write], signals: list[tuple[str, str]]) -> None:
        for write in group:
            if write.done.cancelled():
                continue
            if write.error is None:
                write.done.set_result(write.result)
            elif isinstance(write.error, self.database.failures):
                write.done.set_exception(self.database.explain(write.error))
            else:
                write.done.set_exception(write.error)
        self.signals.tell_here(signals)


def _log_failure(done: "asyncio.Future[Any]") -> None:
    if error := done.exception():
        log.error("A record could not be written: %s", describe(error))
