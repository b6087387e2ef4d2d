"""Copies of a database that is in use, to the same kind of database or the other."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, MetaData, Table, insert, inspect, select, text

from yizhan.core.errors import Problem
from yizhan.db import pgvector, schema
from yizhan.db.connection import Db
from yizhan.db.database import FILE_NAME, Database, Sqlite
from yizhan.db.plugin_tables import plugin_tables

MOMENTARY = ("relayed_calls", "alembic_version")
"""Tables whose rows are not copied."""
ROWS_AT_ONCE = 500
FILES_AT_ONCE = 5


def copy_to_sqlite(database: Database, folder: Path) -> None:
    """One consistent moment of it, as the SQLite database of `folder`. Blocks."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if isinstance(database, Sqlite):
        with closing(database.connect().connection) as file, closing(sqlite3.connect(folder / FILE_NAME)) as copy:
            file.backup(copy)
        return
    with database.explaining(), _reading(database) as source, Sqlite(folder).changing_schema() as target:
        version = schema.stored_version(source, database.schema)
        if version in (None, schema.VERSION):
            schema.create(target, None)
            tables = schema.kernel_tables().sorted_tables
        else:
            schema.migrate(target, str(version))
            if inspect(target).has_table(plugin_tables.name):
                # The migrations made the released plugins' tables as they were then.
                for each in schema.recorded_in(target):
                    each.table.drop(target)
            (reflected := MetaData()).reflect(target)
            tables = reflected.sorted_tables
        if version:
            _copy(tables, source, target)


def replace_with(database: Database, source: Sqlite, *, keep_old: bool = True) -> dict[str, int]:
    """Fill a PostgreSQL space from a file of this version, check every row, and return each table's count. Blocks.

    It is all one transaction. With `keep_old`, what the space held is set aside until the next time.
    """
    with database.explaining(), _reading(source) as old, database.changing_schema() as new:
        if not keep_old:
            new.exec_driver_sql(f'DROP SCHEMA IF EXISTS "{database.schema}" CASCADE')
        elif schema.stored_version(new, database.schema):
            aside = database.set_aside().schema
            new.exec_driver_sql(f'DROP SCHEMA IF EXISTS "{aside}" CASCADE')
            new.exec_driver_sql(f'ALTER SCHEMA "{database.schema}" RENAME TO "{aside}"')
        schema.create(new, database.schema)
        counts = _copy(schema.kernel_tables().sorted_tables, old, new)
        for table in counts:
            if _digest(old, table) != _digest(new, table):
                raise Problem(
                    "The copy of the table {name} differs from the original, so nothing was changed.",
                    next_step="Run `yizhan doctor` on the original.",
                    name=table.name,
                )
        pgvector.add_all(Db(new.connection.driver_connection, new.dialect))
        return {table.name: count for table, count in counts.items()}


def is_in_use(database: Database) -> bool:
    """Whether it holds any message or anything searchable."""
    if schema.version_of(database) is None:
        return False
    with database.explaining(), _reading(database) as connection:
        return any(connection.scalar(text(f"SELECT 1 FROM {table} LIMIT 1")) for table in ("messages", "entries"))


@contextmanager
def _reading(database: Database) -> Iterator[Connection]:
    with database.engine.connect() as connection:
        snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ" if database.shared else database.begin_read
        connection.exec_driver_sql(snapshot)
        yield connection


def _batches(connection: Connection, table: Table, *order: Any) -> Iterator[list[dict[str, Any]]]:
    size = FILES_AT_ONCE if table.name == "blobs" else ROWS_AT_ONCE
    with connection.execute(select(table).order_by(*order).execution_options(yield_per=size)) as rows:
        for batch in rows.mappings().partitions():
            yield [dict(row) for row in batch]


def _copy(kernel: list[Table], source: Connection, target: Connection) -> dict[Table, int]:
    """The target has the kernel's tables already. Those of plugins are made from the source's record of them."""
    counts = {table: 0 for table in kernel if table.name not in MOMENTARY}
    for each in schema.recorded_in(source) if any(table.name == plugin_tables.name for table in kernel) else ():
        for statement in each.ddl[target.dialect.name]:
            target.exec_driver_sql(statement)
        counts[each.table] = 0
    for table in counts:
        # A migration may have put rows there.
        target.execute(table.delete())
        for batch in _batches(source, table, *table.primary_key):
            target.execute(insert(table), batch)
            counts[table] += len(batch)
    for name, last in _last_ids(source).items():
        _set_last_id(target, name, last)
    return counts


def _last_ids(connection: Connection) -> dict[str, int]:
    """These can be above every id that is left, and an id must never be used twice."""
    if connection.dialect.name == "sqlite":
        query = "SELECT name, seq FROM sqlite_sequence WHERE seq > 0"
    else:
        query = (
            "SELECT left(sequencename, -length('_id_seq')), last_value FROM pg_sequences"
            " WHERE schemaname = current_schema() AND last_value > 0"
        )
    return dict(connection.execute(text(query)).all())


def _set_last_id(connection: Connection, table: str, last: int) -> None:
    values = {"table": table, "last": last}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)
    else:
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)"), values)


def _digest(connection: Connection, table: Table) -> int:
    """Of all its rows, in any order."""
    return sum(
        int.from_bytes(hashlib.sha256(repr([*map(_comparable, row.values())]).encode(errors="replace")).digest())
        for batch in _batches(connection, table)
        for row in batch
    )


def _comparable(value: object) -> object:
    return sorted(value) if isinstance(value, frozenset) else value
