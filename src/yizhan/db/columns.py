"""What table definitions share. Every table must run on both SQLite and PostgreSQL.

Give defaults as `server_default`: `Db` does not evaluate Python-side ones.
"""

import json
from typing import Any

from sqlalchemy import BigInteger, Column, Dialect, Insert, Integer, MetaData, Table, Text, TypeDecorator

# PostgreSQL's ON CONFLICT construct compiles on SQLite as well, so one statement serves both.
from sqlalchemy.dialects.postgresql import insert as upsert
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler

from yizhan.core.json import decode, encode

__all__ = ["Id", "JsonText", "Labels", "insert_or_replace", "metadata", "numbered_table", "upsert"]

metadata = MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s"})

Id = BigInteger().with_variant(Integer(), "sqlite")


def numbered_table(name: str, *columns: Any) -> Table:
    """A table whose `id` rises and is never used twice, even after a deletion."""
    return Table(name, metadata, Column("id", Id, primary_key=True), *columns, sqlite_autoincrement=True)


def insert_or_replace(table: Table) -> Insert:
    """On a clash of primary keys the new row wins."""
    new = upsert(table)
    others = {column.name: new.excluded[column.name] for column in table.c if not column.primary_key}
    return new.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)


class JsonText(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else encode(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else decode(value)


class Labels(TypeDecorator[frozenset[str]]):
    """An audience. Equal audiences are stored as equal text."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: frozenset[str] | None, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(sorted(value), ensure_ascii=False)

    def process_result_value(self, value: str | None, dialect: Dialect) -> frozenset[str] | None:
        return None if value is None else frozenset(decode(value))


class PostgresDefinitions(PGDDLCompiler):
    """Columns behave as on SQLite: text sorts by code point, and integers have 64 bits."""

    def get_column_specification(self, column: Any, **options: Any) -> str:
        written: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        if isinstance(getattr(column.type, "impl_instance", column.type), Text):
            return written.replace(" TEXT", ' TEXT COLLATE "C"', 1)
        return written.replace(" INTEGER", " BIGINT", 1)
