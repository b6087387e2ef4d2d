"""How a plugin declares its tables."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Column, ColumnElement, MetaData, Table
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable, SchemaItem

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, JsonText, metadata
from yizhan.db.plain_postgres import PlainPostgres
from yizhan.db.plugin_tables import KEPT, MOMENTARY, RowPolicy

_KINDS = {
    **dict.fromkeys(("integer", "big_integer", "small_integer"), "integer"),
    **dict.fromkeys(("float", "double"), "float"),
    **dict.fromkeys(("text", "string"), "text"),
    "boolean": "boolean",
    "large_binary": "bytes",
}
"""The types that both databases store alike."""


@frozen
class PluginSchema:
    plugin: str
    tables: Sequence[Table]
    migrations: Sequence[Path]


def table(
    name: str,
    *items: SchemaItem,
    person: str | Sequence[str] | None,
    rewind: str,
    setup: bool | ColumnElement[bool] = False,
    **more: Any,
) -> Table:
    """A plugin's table, from SQLAlchemy's columns and indexes. `more` is the rest of a `RowPolicy`.

    `person` names the columns that hold an identity, or is None if the rows are nobody's. `rewind` says what a
    rehearsal does: given a time column it removes later rows, "momentary" empties the table, and "kept" leaves it.
    `setup` marks the rows, all or some, that are part of the set-up: the simulator makes a new copy when they change.
    """
    policy = RowPolicy([person] if isinstance(person, str) else list(person or ()), rewind, **more)
    made = Table(name, MetaData(naming_convention=metadata.naming_convention), *items)
    named = {*policy.person, *policy.parents, policy.entry, policy.unless, rewind} - {"", MOMENTARY, KEPT}
    if missing := sorted(named.difference(made.c.keys())):
        raise Problem(f"The table {name} has no column {missing[0]!r}.", next_step="Name one of its columns.")
    if made.foreign_keys:
        raise Problem(f"The table {name} has a foreign key, which would block erasure.", next_step="Use `parents`.")
    if (number := made.autoincrement_column) is not None:
        if number.name != "id":
            raise Problem(f"{number} numbers the rows.", next_step="Name it id, or give it autoincrement=False.")
        number.type, made.dialect_options["sqlite"]["autoincrement"] = Id, True
    # The module tells a plugin's own tables from those that it imports.
    module = sys._getframe(1).f_globals["__name__"]
    made.info.update(policy=policy, setup=setup, module=module, columns={each.name: _kind(each) for each in made.c})
    return made


def ddl_of(declared: Table) -> dict[str, list[str]]:
    indexes = sorted(declared.indexes, key=lambda each: str(each.name))
    statements: list[CreateTable | CreateIndex] = [CreateTable(declared), *map(CreateIndex, indexes)]
    return {
        dialect.name: [str(each.compile(dialect=dialect)).replace("\n\t", "").strip() for each in statements]
        for dialect in (sqlite.dialect(), PlainPostgres())
    }


def _kind(column: Column[Any]) -> str:
    if column is column.table.autoincrement_column:
        return "id"
    if isinstance(column.type, JsonText):
        return "json"
    if kind := _KINDS.get(getattr(column.type, "impl_instance", column.type).__visit_name__.lower()):
        return kind
    raise Problem(
        f"SQLite and PostgreSQL store the type of {column} differently.",
        next_step="Use Text, Integer, Double, Boolean, LargeBinary or JsonText.",
    )
