"""Runs transactions off the event loop: one writer thread that commits in groups, and a few readers.

On PostgreSQL, writes that name their locks and small reads go to a pool of their own, in batches.
"""

import asyncio
import logging
import queue
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from yizhan.config.home import MAIN_SPACE
from yizhan.core.errors import describe
from yizhan.db.connection import Db
from yizhan.db.database import Database, DatabaseDamaged, DatabaseDown
from yizhan.db.declaration import PluginSchema
from yizhan.db.locate import locate
from yizhan.db.locks import Locks
from yizhan.db.requests import (
    FOLLOWED,
    LARGEST_GROUP,
    MOST_LOCKS,
    Committed,
    Follower,
    Request,
    take_batch,
    take_exclusive,
)
from yizhan.db.signals import Signal
from yizhan.db.upgrade import upgrade_schema

if TYPE_CHECKING:
    from yizhan.db.batch_pool import BatchPool

P = ParamSpec("P")
T = TypeVar("T")

READERS = 3
STAND_BY, STAND_BY_EACH = 0.005, 0.001
"""The most seconds that the event loop stands by for a group, and for each write in it."""

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Group:
    writes: list[Request]
    followers: Mapping[Signal, Follower]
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
        self._waiting: list[Request] = []
        self._followers: dict[Signal, Follower] = {}
        self._writing = False
        """Whether the writer thread has a group."""
        self._submitting = False
        self._pool = database.batch_pool()
        self._batches: list[set[str]] = []
        """The locks of each batch of writes that is under way."""
        self._small_reads: list[Request] = []
        self._reading = 0
        self._drained = asyncio.Event()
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
        return self.write_in(None, work, *args, **kwargs)

    def write_in(
        self, locks: Locks, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> "asyncio.Future[T]":
        """`write`, holding up only those with a lock in common (see `locks.py`). It may be undone and run again."""
        if self._closed:
            raise RuntimeError("The store is closed.")
        named = frozenset(locks) if self._pool and locks is not None and len(locks) <= MOST_LOCKS else None
        self._waiting.append(write := Request(lambda db: work(db, *args, **kwargs), self._loop.create_future(), named))
        if not self._writing:
            self._submit_soon()
        return write.done

    def write_behind(self, work: Callable[Concatenate[Db, P], object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """For bookkeeping that nobody need wait for. It commits before any write that is made after it."""
        self.write_behind_in(None, work, *args, **kwargs)

    def write_behind_in(
        self, locks: Locks, work: Callable[Concatenate[Db, P], object], /, *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """It commits before any later write that has a lock in common with it, or is an ordinary one."""
        self.write_in(locks, work, *args, **kwargs).add_done_callback(_log_failure)

    @contextmanager
    def following(self, topic: str, follower: Follower) -> Iterator[None]:
        """One for a topic. Its owner must still listen: other processes, and PostgreSQL, only signal."""
        if not self.database.shared:
            self._followers[topic, ""] = follower
        try:
            yield
        finally:
            self._followers.pop((topic, ""), None)

    async def read(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` on one consistent view of the database."""
        return await self._loop.run_in_executor(self._readers, partial(self.read_blocking, work, *args, **kwargs))

    async def read_inline(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`read`, for a few rows found by key. A later statement may see a commit that an earlier one did not."""
        if self._pool is None:
            # SQLite gives them faster than a thread can be woken, and its readers never wait for a writer.
            return self.read_blocking(work, *args, **kwargs)
        if self._closed:
            raise RuntimeError("The store is closed.")
        self._small_reads.append(read := Request(lambda db: work(db, *args, **kwargs), self._loop.create_future()))
        self._submit_soon()
        if not await read.done:
            return await self.read(work, *args, **kwargs)
        if read.error:
            raise read.error
        return cast(T, read.result)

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
                raise self.note_failure(self.database.explain(error)) from error
            raise

    async def close(self) -> None:
        self._closed = True
        self._submit()
        await self._drained.wait()
        self._writes.put(None)
        await asyncio.to_thread(self._finish)
        await self.signals.close()

    def note_failure(self, failure: DatabaseDown) -> DatabaseDown:
        """Raises the alarm. It is also for failures that another connection or process has met."""
        if not isinstance(self.failure, DatabaseDamaged):
            self.failure = failure
            self.on_failure()
        return failure

    def _finish(self) -> None:
        self._writer.join()
        self._readers.shutdown()
        if self._pool:
            self._pool.close()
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

    def _submit_soon(self) -> None:
        """Not at once, so that all which this pass of the event loop asks for goes together."""
        if not self._submitting:
            self._submitting = True
            self._loop.call_soon(self._submit)

    def _submit(self) -> None:
        self._submitting = False
        if not (self._writing or self._batches) and (writes := take_exclusive(self._waiting)):
            self._start_group(_Group(writes, dict(self._followers)))
        if self._pool:
            self._start_batches(self._pool)
        if self._closed and not (self._writing or self._batches or self._reading):
            self._drained.set()

    def _start_group(self, group: _Group) -> None:
        """On SQLite, lets the writer have the interpreter to itself for a moment.

        The driver drops the interpreter's lock around every call, so two busy threads swap it dozens of times in a
        write, at more cost than the write's own. The loop never waits for the disk, nor long for a lock or a big write.
        """
        self._writing = True
        self._writes.put(group)
        if not self.database.shared:
            group.ran.wait(STAND_BY + STAND_BY_EACH * len(group.writes))

    def _start_batches(self, pool: "BatchPool") -> None:
        while not self._writing and len(self._batches) < pool.writers:
            if not (writes := take_batch(self._waiting, set().union(*self._batches))):
                break
            self._batches.append(locks := {name for write in writes for name in write.locks or ()})
            running = self._loop.run_in_executor(pool.threads, pool.write, writes)
            running.add_done_callback(partial(self._batch_written, writes, locks))
        if self._small_reads and self._reading < pool.readers:
            reads, self._small_reads = self._small_reads[:LARGEST_GROUP], self._small_reads[LARGEST_GROUP:]
            self._reading += 1
            running = self._loop.run_in_executor(pool.threads, pool.read, reads)
            running.add_done_callback(partial(self._batch_read, reads))

    def _batch_written(self, writes: list[Request], locks: set[str], ended: "asyncio.Future[Committed]") -> None:
        committed = ended.result()
        self._batches.remove(locks)
        for write in committed.put_back:
            write.locks = write.error = None
        self._waiting[:0] = committed.put_back
        self._announce([write for write in writes if write.locks is not None], committed)

    def _batch_read(self, reads: list[Request], ended: "asyncio.Future[Committed]") -> None:
        """Each is told whether the batch did its work."""
        self._reading -= 1
        for read in reads:
            if not read.done.cancelled():
                read.done.set_result(read not in ended.result().put_back)
        self._submit_soon()

    def _write_forever(self) -> None:
        while group := self._writes.get():
            committed = self._commit(group.writes, group.ran, group.followers)
            self._loop.call_soon_threadsafe(self._group_written, group.writes, committed)
            if committed.signals:
                self.signals.notify_others(committed.signals)

    def _commit(self, group: list[Request], ran: threading.Event, followers: Mapping[Signal, Follower]) -> Committed:
        db, followed = None, []
        try:
            db = self._begin(self.database.begin_write)
            db.signals, db.committed = [], []
            if len(group) == 1:
                group[0].result = group[0].work(db)
            else:
                for write in group:
                    write.result, write.error = self._run_separately(db, write.work)
            for signal, follower in followers.items():
                if signal in db.signals:
                    followed.append(follower)
                    answered, _ = self._run_separately(db, follower.work)
                    if answered:
                        db.signals = [(signal[0], FOLLOWED) if each == signal else each for each in db.signals]
            signals = list(dict.fromkeys(db.signals))
            ran.set()
            self.database.commit(db, signals)
            return Committed(signals, db.committed)
        except Exception as error:  # noqa: BLE001 (each caller is given the error)
            ran.set()
            if db is not None:
                self._roll_back(db)
            for follower in followed:
                self._loop.call_soon_threadsafe(follower.on_failure)
            if len(group) + len(followed) > 1 and isinstance(self.database.explain(error), DatabaseDamaged):
                return self._commit_each(group, ran)
            for write in group:
                write.error = write.error or error
            return Committed()

    def _commit_each(self, group: list[Request], ran: threading.Event) -> Committed:
        """A damaged page ends the whole transaction, and the writes that do not touch it must still be made."""
        whole = Committed()
        for write in group:
            write.error = None
            one = self._commit([write], ran, {})
            whole.signals += one.signals
            whole.callbacks += one.callbacks
        return whole

    def _run_separately(self, db: Db, work: Callable[[Db], T]) -> tuple[T | None, Exception | None]:
        """Its result or its error: one caller's failure must not undo the others in its group."""
        result, failure = None, None
        signals, callbacks = len(db.signals), len(db.committed)
        db.control("SAVEPOINT one")
        try:
            result = work(db)
        except Exception as error:
            if self.database.is_down(error):
                raise
            failure = error
            del db.signals[signals:], db.committed[callbacks:]
            db.control("ROLLBACK TO one")
        db.control("RELEASE one")
        return result, failure

    def _group_written(self, group: list[Request], committed: Committed) -> None:
        self._writing = False
        self._announce(group, committed)

    def _announce(self, group: list[Request], committed: Committed) -> None:
        for callback in committed.callbacks:
            self._loop.call_soon(callback)
        for write in group:
            if write.done.cancelled():
                continue
            if write.error is None:
                write.done.set_result(write.result)
            elif self.database.is_down(write.error):
                write.done.set_exception(self.note_failure(self.database.explain(write.error)))
            else:
                write.done.set_exception(write.error)
        self._submit_soon()
        self.signals.notify_local(committed.signals)


def _log_failure(done: "asyncio.Future[Any]") -> None:
    if error := done.exception():
        log.error("A record could not be written: %s", describe(error))
