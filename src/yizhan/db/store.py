"""Runs transactions off the event loop: one writer thread that commits in groups, and a few readers."""

import asyncio
import logging
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from yizhan.config.home import MAIN_SPACE
from yizhan.core.errors import describe
from yizhan.db.connection import Db
from yizhan.db.database import Database, DatabaseDamaged, DatabaseDown
from yizhan.db.declaration import PluginSchema
from yizhan.db.locate import locate
from yizhan.db.signals import Signal
from yizhan.db.upgrade import upgrade_schema

P = ParamSpec("P")
T = TypeVar("T")

LARGEST_GROUP = 128
READERS = 3
STAND_BY, STAND_BY_EACH = 0.005, 0.001
"""The most seconds that the event loop stands by for a group, and for each write in it."""

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Write:
    work: Callable[[Db], Any]
    done: "asyncio.Future[Any]"
    result: Any = None
    error: BaseException | None = None


@dataclass(slots=True)
class _Group:
    writes: list[_Write]
    ran: threading.Event = field(default_factory=threading.Event)
    """Set once only the wait for the disk is left."""


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.signals = database.signals()
        self.not_upgraded: dict[str, Exception] = {}
        """By plugin, why its tables cannot be used."""
        self.failure: DatabaseDown | None = None
        """The latest, until `probe.check_recovered` finds it over."""
        self.on_failure: Callable[[], object] = lambda: None
        """Called on any thread."""
        self._loop = asyncio.get_running_loop()
        self._writes: queue.SimpleQueue[_Group | None] = queue.SimpleQueue()
        self._waiting: list[_Write] = []
        self._writing = False
        self._writer = threading.Thread(target=self._write_forever, name="store-writer", daemon=True)
        self._readers = ThreadPoolExecutor(READERS, "store-reader")
        self._connections: dict[int, Db] = {}
        self._closed = False
        self._writer.start()

    @classmethod
    async def open(
        cls, folder: Path, url: str | None = None, space: str = MAIN_SPACE, plugins: Sequence[PluginSchema] = ()
    ) -> "Store":
        """Creates or upgrades the database: the space's schema at `url`, else a SQLite file in `folder`."""
        database = await asyncio.to_thread(locate, folder, url, space)
        not_upgraded = await asyncio.to_thread(upgrade_schema, database, plugins)
        store = cls(database)
        store.not_upgraded = not_upgraded
        with store.database.explaining():
            await store.signals.start()
        return store

    def write(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> "asyncio.Future[T]":
        """Run `work` atomically; the future resolves once it is on disk. Keep it short: other writes wait behind it.

        Cancelling the future does not undo the write.
        """
        if self._closed:
            raise RuntimeError("The store is closed.")
        done = self._loop.create_future()
        self._waiting.append(_Write(lambda db: work(db, *args, **kwargs), done))
        if not self._writing:
            self._writing = True
            self._loop.call_soon(self._submit)
        return done

    def write_behind(self, work: Callable[Concatenate[Db, P], object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """For bookkeeping that nobody need wait for. It commits before any write that is made after it."""
        self.write(work, *args, **kwargs).add_done_callback(_log_failure)

    async def read(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` on one consistent view of the database."""
        return await self._loop.run_in_executor(self._readers, partial(self.read_blocking, work, *args, **kwargs))

    async def read_inline(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`read`, for a few rows found by key."""
        if self.database.shared:
            return await self.read(work, *args, **kwargs)
        # SQLite gives them faster than a thread can be woken, and its readers never wait for a writer.
        return self.read_blocking(work, *args, **kwargs)

    def read_blocking(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`read`, for code that is already on a long-lived worker thread."""
        db = None
        try:
            db = self._begin(self.database.begin_read)
            result = work(db, *args, **kwargs)
            db.control(self.database.end_read)
            return result
        except BaseException as error:
            if db is not None:
                self._roll_back(db)
            if self.database.is_down(error):
                raise self._failed(error) from error
            raise

    async def close(self) -> None:
        self._closed = True
        if self._waiting:
            self._writes.put(_Group(self._waiting))
            self._waiting = []
        self._writes.put(None)
        await asyncio.to_thread(self._finish)
        await self.signals.close()

    def _failed(self, error: BaseException) -> DatabaseDown:
        failure = self.database.explain(error)
        if not isinstance(self.failure, DatabaseDamaged):
            self.failure = failure
            self.on_failure()
        return failure

    def _finish(self) -> None:
        self._writer.join()
        self._readers.shutdown()
        for db in self._connections.values():
            db.connection.close()

    def _begin(self, statement: str) -> Db:
        thread = threading.get_ident()
        while True:
            kept = thread in self._connections
            if not kept:
                self._connections[thread] = self.database.connect()
            db = self._connections[thread]
            try:
                db.control(statement)
                return db
            except Exception:
                self._roll_back(db)
                # A connection that broke while it lay idle, as in a restart, deserves a new one.
                if not kept or thread in self._connections:
                    raise

    def _roll_back(self, db: Db) -> None:
        try:
            db.connection.rollback()
        except db.dialect.loaded_dbapi.Error:
            self._connections.pop(threading.get_ident()).connection.close()

    def _submit(self) -> None:
        """Gives the writer one group at a time, and on SQLite lets it have the interpreter to itself for a moment.

        The driver drops the interpreter's lock around every call, so two busy threads swap it dozens of times in a
        write, at more cost than the write's own. The loop never waits for the disk, nor long for a lock or a big write.
        """
        group, self._waiting = _Group(self._waiting[:LARGEST_GROUP]), self._waiting[LARGEST_GROUP:]
        self._writing = bool(group.writes)
        if group.writes:
            self._writes.put(group)
            if not self.database.shared:
                group.ran.wait(STAND_BY + STAND_BY_EACH * len(group.writes))

    def _write_forever(self) -> None:
        while group := self._writes.get():
            signals = self._commit(group.writes, group.ran)
            self._loop.call_soon_threadsafe(self._announce, group.writes, signals)
            if signals:
                self.signals.notify_others(signals)

    def _commit(self, group: list[_Write], ran: threading.Event) -> list[Signal]:
        db = None
        try:
            db = self._begin(self.database.begin_write)
            db.signals.clear()
            if len(group) == 1:
                group[0].result = group[0].work(db)
            else:
                for write in group:
                    self._run_separately(db, write)
            signals = list(dict.fromkeys(db.signals))
            ran.set()
            self.database.commit(db, signals)
            return signals
        except Exception as error:  # noqa: BLE001 (each caller is given the error)
            ran.set()
            if db is not None:
                self._roll_back(db)
            for write in group:
                write.error = write.error or error
            return []

    def _run_separately(self, db: Db, write: _Write) -> None:
        """One caller's failure must not undo the others in its group."""
        signalled = len(db.signals)
        db.control("SAVEPOINT one")
        try:
            write.result = write.work(db)
        except Exception as error:
            if self.database.is_down(error):
                raise
            write.error = error
            del db.signals[signalled:]
            db.control("ROLLBACK TO one")
        db.control("RELEASE one")

    def _announce(self, group: list[_Write], signals: list[Signal]) -> None:
        for write in group:
            if write.done.cancelled():
                continue
            if write.error is None:
                write.done.set_result(write.result)
            elif self.database.is_down(write.error):
                write.done.set_exception(self._failed(write.error))
            else:
                write.done.set_exception(write.error)
        self._loop.call_soon(self._submit)
        self.signals.notify_local(signals)


def _log_failure(done: "asyncio.Future[Any]") -> None:
    if error := done.exception():
        log.error("A record could not be written: %s", describe(error))
