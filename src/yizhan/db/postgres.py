"""A space as a schema of a PostgreSQL database.

An ordinary write takes the space's advisory lock, as if it had SQLite's file to itself. So it may read and then write.
A write with locks of its own shares that one. It takes them all at its start, in one order, so they cannot deadlock.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Integer, NullPool, create_engine, event, make_url, text
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg
from sqlalchemy.exc import ArgumentError

from yizhan.core.errors import Problem, missing_extra
from yizhan.db.connection import Db
from yizhan.db.database import DAMAGE_STATES, Database
from yizhan.db.postgres_ddl import PostgresDefinitions
from yizhan.db.signals import Signal, Signals

try:
    import psycopg
    from psycopg.adapt import Loader

    from yizhan.db.batch import Batch
    from yizhan.db.batch_pool import BatchPool
    from yizhan.db.notifications import Notifications
except ImportError:
    raise missing_extra("PostgreSQL", "postgres") from None

FROZEN_AFTER = 8
"""Seconds of silence in mid-write after which the server ends a session, and so frees the lock."""

CONNECTING = {
    "application_name": "yizhan",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "15000",
}
# Plans are kept, and one made while a table was nearly empty would go on scanning it once it is large.
SESSION = "SET enable_seqscan = off; SET jit = off; SET tcp_user_timeout = 15000"

_SHARE_SPACE = (
    "SELECT set_config('idle_in_transaction_session_timeout', %(frozen)s, true),"
    " pg_advisory_xact_lock_shared(%(space)s)"
)
_LOCK_NAMES = "SELECT count(pg_advisory_xact_lock(each)) FROM unnest(%(numbers)s::bigint[]) AS each"

DOWN_STATES = ("08", "25006", "25P03", "40", "53", "55P03", "57", "58", *DAMAGE_STATES)
"""SQLSTATE prefixes: connection, a standby, frozen, rolled back, resources, lock wait, shutdown, system, damage."""


class Postgres(Database):
    begin_read, shared = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", True
    end_read = "COMMIT"  # A rollback would make the driver forget its prepared statements.

    def __init__(self, folder: Path, url: str, space: str, *, prefix: str = "yizhan") -> None:
        super().__init__(folder)
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", space):
            raise Problem(f"{space!r} is not a space's name.", next_step="Use letters, digits, - and _.")
        self.schema = f"{prefix}_{space}"
        self._url, self._space = url, space
        self.engine = create_engine(_address(url), poolclass=NullPool, use_native_hstore=False)
        self.engine.dialect.ddl_compiler, self.engine.dialect.statement_compiler = PostgresDefinitions, _Statements
        event.listen(self.engine, "connect", lambda connection, _: self._set_up(connection), insert=True)
        self._lock = f"SELECT pg_advisory_xact_lock({number_for(self.schema)})"
        self._sharing = {"frozen": f"{FROZEN_AFTER}s", "space": number_for(self.schema)}
        self.begin_write = (
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f" SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_AFTER}s'; {self._lock}"
        )
        _, options = self.engine.dialect.create_connect_args(self.engine.url)
        self._options: dict[str, Any] = {**options, "autocommit": True}
        self._notifications = Notifications(self.schema, self._options)

    @property
    def connecting(self) -> dict[str, Any]:
        """For a connection of the caller's own."""
        return {name: value for name, value in self._options.items() if name != "context"}

    def connect(self) -> Db:
        connection = psycopg.connect(**self._options)
        connection.prepared_max = 512
        connection.adapters.register_loader("numeric", _PlainNumber)
        self._set_up(connection)
        return Db(connection, self.engine.dialect)

    @contextmanager
    def changing_schema(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(self._lock)
            yield connection

    def commit(self, db: Db, signals: list[Signal]) -> None:
        db.control(";".join([*self._notifications.sql_for(signals), "COMMIT"]))

    def batch_pool(self) -> BatchPool:
        return BatchPool(self)

    def begin_in(self, batch: Batch, locks: Iterable[str]) -> None:
        batch.queue("BEGIN ISOLATION LEVEL READ COMMITTED")
        batch.queue(_SHARE_SPACE, self._sharing)
        batch.queue(_LOCK_NAMES, {"numbers": sorted(number_for(f"{self.schema} lock {name}") for name in locks)})

    def commit_batch(self, batch: Batch, signals: list[Signal]) -> None:
        for sql in (*self._notifications.sql_for(signals), "COMMIT"):
            batch.queue(sql)
        batch.wait()

    def is_down(self, error: BaseException) -> bool:
        if not isinstance(error, psycopg.Error):
            return False
        return error.sqlstate.startswith(DOWN_STATES) if error.sqlstate else isinstance(error, psycopg.OperationalError)

    def signals(self) -> Signals:
        return self._notifications

    def set_aside(self) -> "Postgres":
        return Postgres(self.folder, self._url, self._space, prefix="yizhanreplaced")

    def size(self) -> int:
        query = text(
            "SELECT sum(pg_table_size(c.oid)) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
            " WHERE n.nspname = :schema AND c.relkind = 'r'"
        )
        with self.explaining(), self.engine.connect() as connection:
            return int(connection.scalar(query, {"schema": self.schema}) or 0)

    def _set_up(self, connection: "psycopg.Connection[Any]") -> None:
        # The server's own path stays behind ours, for pgvector's types.
        path = f"""concat_ws(',', '"{self.schema}"', nullif(current_setting('search_path'), ''))"""
        connection.execute(f"{SESSION}; SELECT set_config('search_path', {path}, false)".encode())
        connection.commit()


def number_for(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:7])


def _address(url: str) -> URL:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address is None or not address.drivername.startswith("postgres"):
        raise Problem(
            "`database` is not a PostgreSQL address.",
            next_step="Write postgresql://user:password@host/name, or leave it out to use SQLite.",
        )
    return address.set(drivername="postgresql+psycopg", query=CONNECTING | dict(address.query))


class _Statements(PGCompiler_psycopg):
    def _on_conflict_target(self, clause: Any, **options: Any) -> str:
        """The clause is SQLite's, which differs only in that it cannot name a constraint."""
        clause.constraint_target = None
        return str(super()._on_conflict_target(clause, **options))  # type: ignore[no-untyped-call]

    def render_bind_cast(self, type_: Any, dbapi_type: Any, sqltext: str) -> str:
        """A cast to INTEGER would refuse large numbers, and the driver names a number's type anyway."""
        if isinstance(dbapi_type, Integer):
            return sqltext
        return str(super().render_bind_cast(type_, dbapi_type, sqltext))  # type: ignore[no-untyped-call]


class _PlainNumber(Loader):
    """Sums and averages of integers, which would otherwise arrive as Decimal."""

    def load(self, data: Any) -> int | float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)
