"""What table definitions share. Every table must run on both SQLite and PostgreSQL.

Give defaults as `server_default`: `Db` does not evaluate Python-side ones.
"""

import json
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    Index,
    Insert,
    Integer,
    MetaData,
    Table,
    Text,
    TextClause,
    TypeDecorator,
)

# PostgreSQL compiles this ON CONFLICT construct as well, so one statement serves both.
from sqlalchemy.dialects.sqlite import insert as upsert

from yizhan.core.json import decode, encode

__all__ = ["Id", "JsonText", "Labels", "insert_or_replace", "metadata", "numbered_table", "partial_index", "upsert"]

metadata = MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s"})

Id = BigInteger().with_variant(Integer(), "sqlite")


def numbered_table(name: str, *columns: Any) -> Table:
    """A table whose `id` rises and is never used twice, even after a deletion."""
    return Table(name, metadata, Column("id", Id, primary_key=True), *columns, sqlite_autoincrement=True)


def partial_index(name: str, *columns: str, where: TextClause, unique: bool = False) -> Index:
    """Naming `postgresql_where` here would import that dialect, which SQLite's users need not wait for."""
    return Index(name, *columns, unique=unique, sqlite_where=where, info={"where": where})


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
