"""The threads that run batches on PostgreSQL: writes under their own locks, and small reads."""

import logging
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

from yizhan.core.errors import describe
from yizhan.db.batch import Batch, NeedsWholeSpace
from yizhan.db.connection import Db
from yizhan.db.requests import Committed, Request, predecessors
from yizhan.db.signals import Signal

WRITERS, READERS = 2, 2
"""More would only make the batches smaller."""

log = logging.getLogger(__name__)


class Transactions(Protocol):
    def connect(self) -> Db: ...

    def begin_in(self, batch: Batch, locks: Iterable[str]) -> None: ...

    def commit_batch(self, batch: Batch, signals: list[Signal]) -> None: ...

    def is_down(self, error: BaseException) -> bool: ...


class BatchPool:
    """Whatever goes wrong before a commit, the work is put back, and the ordinary way then reports it."""

    def __init__(self, database: Transactions) -> None:
        self.writers, self.readers = WRITERS, READERS
        self.threads = ThreadPoolExecutor(WRITERS + READERS, "store-batch")
        self._database = database
        self._batches: dict[int, Batch] = {}

    def close(self) -> None:
        self.threads.shutdown()
        for batch in self._batches.values():
            batch.connection.close()

    def read(self, reads: list[Request]) -> Committed:
        """In no transaction, since to end one would take a round trip of its own."""
        try:
            batch = self._batch()
            batch.together([partial(_run, read, batch.db()) for read in reads])
        except Exception as error:  # noqa: BLE001 (each read is run again alone, and gets its own error)
            self._discard(error)
            return Committed(put_back=reads)
        return Committed(put_back=[read for read in reads if isinstance(read.error, NeedsWholeSpace)])

    def write(self, writes: list[Request]) -> Committed:
        left, may_have_committed = writes, False
        try:
            batch = self._batch()
            while left:
                dbs = {write: batch.db(write.locks) for write in left}
                self._database.begin_in(batch, {name for write in left for name in write.locks or ()})
                _run_in_order(batch, dbs)
                if not any(write.error for write in left):
                    if not batch.in_transaction:
                        batch.wait()  # Or a connection that broke while it lay idle would leave the commit in doubt.
                    signals = list(dict.fromkeys(signal for db in dbs.values() for signal in db.signals))
                    may_have_committed = True
                    self._database.commit_batch(batch, signals)
                    callbacks = [callback for db in dbs.values() for callback in db.committed]
                    return Committed(signals, callbacks, [write for write in writes if write not in dbs])
                # Their statements are interleaved, so no savepoint can undo one of them alone.
                batch.roll_back()
                left = [write for write in left if not write.error]
        except Exception as error:  # noqa: BLE001 (each write is run again, or is given the error)
            in_doubt = may_have_committed and self._batch().connection.closed
            self._discard(error)
            if in_doubt:
                others = [write for write in writes if write.error]
                for write in left:
                    write.error = error
                return Committed(put_back=others)
        return Committed(put_back=writes)

    def _batch(self) -> Batch:
        if (thread := threading.get_ident()) not in self._batches:
            db = self._database.connect()
            self._batches[thread] = Batch(db.connection, db.dialect)
        return self._batches[thread]

    def _discard(self, error: Exception) -> None:
        if batch := self._batches.pop(threading.get_ident(), None):
            batch.connection.close()
        if not self._database.is_down(error):
            log.warning("A batch of statements failed, and they are run one by one: %s", describe(error))


def _run(request: Request, db: Db) -> None:
    try:
        request.result = request.work(db)
    except (Exception, NeedsWholeSpace) as error:  # noqa: BLE001 (it is this request's alone)
        request.error = error


def _run_in_order(batch: Batch, dbs: dict[Request, Db]) -> None:
    before, ended = predecessors(list(dbs)), set[Request]()

    def run(write: Request) -> None:
        while not ended.issuperset(before[write]):
            batch.wait()
        if any(earlier.error for earlier in before[write]):
            write.error = NeedsWholeSpace()  # It must not commit before that one.
        else:
            _run(write, dbs[write])
        ended.add(write)

    batch.together([partial(run, write) for write in dbs])
