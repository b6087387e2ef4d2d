"""Runs several pieces of work side by side in one PostgreSQL transaction, so that they share its round trips.

Each piece is ordinary blocking code, in a greenlet. It runs until it needs an answer; once all of them do, their
statements are sent together.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import psycopg
from greenlet import getcurrent, greenlet
from psycopg.adapt import Transformer
from sqlalchemy import ClauseElement, Dialect

from yizhan.db.connection import Db, Prepared, Row

MOST_PREPARED = 512


class NeedsWholeSpace(BaseException):
    """Not an Exception, so that the work cannot catch it and go on."""


@dataclass(slots=True)
class _Statement:
    sql: str
    values: Mapping[str, Any] | None = None
    """None for BEGIN and the like."""
    rows: Sequence[tuple[Any, ...]] = ()
    changed: int = 0


class Batch:
    """A connection of its own, for the thread that made it. After any error from the driver it must be closed."""

    def __init__(self, connection: "psycopg.Connection[Any]", dialect: Dialect) -> None:
        self.connection, self.dialect = connection, dialect
        connection.prepare_threshold = None
        self._cursor = connection.cursor()
        self._literal = Transformer(connection).as_literal
        self._root = getcurrent()
        self._queued: list[_Statement] = []
        self._names: dict[tuple[object, ...], bytes] = {}

    @property
    def in_transaction(self) -> bool:
        return self.connection.pgconn.transaction_status != psycopg.pq.TransactionStatus.IDLE

    def db(self, locks: Collection[str] | None = None) -> Db:
        """For one piece of work, which holds these locks. With None it only reads."""
        return _BatchedDb(self, locks)

    def queue(self, sql: str, values: Mapping[str, Any] | None = None) -> _Statement:
        self._queued.append(statement := _Statement(sql, values))
        return statement

    def wait(self) -> None:
        """Returns once all that is queued has been answered."""
        if (current := getcurrent()) is not self._root and current.parent:
            current.parent.switch()
        elif self._queued:
            self._exchange()

    def together(self, steps: Iterable[Callable[[], Any]]) -> list[Any]:
        results: dict[greenlet, Any] = dict.fromkeys(map(greenlet, steps))
        running = list(results)
        try:
            while True:
                for step in running:
                    results[step] = step.switch()
                if not (running := [step for step in running if not step.dead]):
                    return list(results.values())
                self.wait()
        finally:
            for step in running:
                step.throw()

    def roll_back(self) -> None:
        self._queued = [_Statement("ROLLBACK")]
        self._exchange()

    def _exchange(self) -> None:
        """One query, since the server never times out a client that freezes amid one of the driver's pipelines."""
        queued, self._queued = self._queued, []
        script: list[tuple[bytes, _Statement | None]] = []
        if len(self._names) > MOST_PREPARED:
            self._names.clear()
            script.append((b"DEALLOCATE ALL", None))
        for statement in queued:
            if statement.values is None:
                script.append((statement.sql.encode(), None))
                continue
            values = statement.values
            shape = (statement.sql, *values, *map(_type_of, values.values()))
            if (name := self._names.get(shape)) is None:
                name = self._names[shape] = b"s%d" % len(self._names)
                script.append((b"PREPARE " + name + _definition(statement.sql, values).encode(), None))
            given = b",".join([b"NULL" if value is None else self._literal(value) for value in values.values()])
            script.append((b"EXECUTE %b(%b)" % (name, given) if given else b"EXECUTE " + name, statement))
        cursor = self._cursor
        cursor.execute(b";".join([sql for sql, _ in script]))
        for _, asker in script:
            if asker:
                asker.changed = cursor.rowcount
                if cursor.pgresult and cursor.pgresult.nfields:
                    asker.rows = cursor.fetchall()
            cursor.nextset()


def _type_of(value: object) -> str:
    """As the driver would name it. The server infers the rest."""
    if type(value) is int:
        return "integer" if abs(value) < 2**31 else "bigint"
    return _TYPES.get(type(value), "unknown")


_TYPES: dict[type, str] = {float: "float8", bool: "boolean", psycopg.Binary: "bytea"}


def _definition(sql: str, values: Mapping[str, Any]) -> str:
    numbered = sql % {name: f"${place}" for place, name in enumerate(values, 1)}
    # The server cannot infer the type of a value that the statement does not use.
    types = (_type_of(value) if f"%({name})s" in sql else "text" for name, value in values.items())
    return f"({','.join(types)}) AS {numbered}" if values else f" AS {numbered}"


class _BatchedDb(Db):
    def __init__(self, batch: Batch, locks: Collection[str] | None) -> None:
        self.dialect, self.signals, self.committed = batch.dialect, [], []
        self._batch, self._locks = batch, locks

    def send(self, statement: ClauseElement, /, **values: Any) -> None:
        self._queue(self._prepare(statement, values), values)

    def run(self, statement: ClauseElement, /, **values: Any) -> int:
        queued = self._queue(self._prepare(statement, values), values)
        self._batch.wait()
        return queued.changed

    def run_many(self, statement: ClauseElement, rows: Iterable[Mapping[str, Any]]) -> None:
        for row in rows:
            self.send(statement, **row)

    def all(self, statement: ClauseElement, /, **values: Any) -> list[Row]:
        prepared = self._prepare(statement, values)
        queued = self._queue(prepared, values)
        self._batch.wait()
        return [prepared.decode(raw) for raw in queued.rows]

    def _each(self, steps: Iterable[Callable[[], Any]]) -> list[Any]:
        return self._batch.together(steps)

    def control(self, sql: str) -> None:
        raise NeedsWholeSpace

    def _queue(self, prepared: Prepared, values: Mapping[str, Any]) -> _Statement:
        may_write = prepared.guard and self._locks is not None and prepared.guard(values, self._locks)
        if not (prepared.is_select or may_write):
            raise NeedsWholeSpace
        return self._batch.queue(*prepared.bind(values))
