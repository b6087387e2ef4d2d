"""What is known of each plugin's table: enough to copy, export, erase and sweep it after the plugin is gone."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any

from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, MetaData, Table, Text, select

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, JsonText, metadata
from yizhan.db.connection import Db

plugin_tables = Table(
    "plugin_tables",
    metadata,
    Column("name", Text, primary_key=True),
    Column("plugin", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("columns", JsonText, nullable=False),
    Column("policy", JsonText, nullable=False),
    Column("ddl", JsonText, nullable=False),
)

MOMENTARY, KEPT = "momentary", "kept"
TYPES: Mapping[str, Any] = {
    "id": Id,
    "integer": Id,
    "float": Double,
    "boolean": Boolean,
    "text": Text,
    "json": JsonText,
    "bytes": LargeBinary,
}


@frozen
class RowPolicy:
    """Whose a table's rows are, and what goes with them."""

    person: Sequence[str]
    """The columns that hold an identity."""
    rewind: str
    """A time column, MOMENTARY or KEPT."""
    parents: Mapping[str, str] = field(default_factory=dict)
    """By column, the "table.column" that it refers to. A row is removed with its parent."""
    entry: str = ""
    """The column with the id of a row's search entry."""
    entry_parents: Mapping[str, str] = field(default_factory=dict)
    """By collection, the parent of a row's search entries, with columns in braces."""
    unless: str = ""
    """A boolean column. Where it is true, the row outlasts its person's erasure."""


@frozen
class RecordedTable:
    name: str
    plugin: str
    version: int
    """How many of the plugin's migrations it has had."""
    columns: Mapping[str, str]
    """Each one's key in TYPES."""
    policy: RowPolicy
    ddl: Mapping[str, Sequence[str]]
    """By dialect, the statements that create it."""

    @cached_property
    def table(self) -> Table:
        """For reading and writing rows. It has no keys or indexes."""
        columns = (Column(name, TYPES[kind]) for name, kind in self.columns.items())
        return Table(self.name, MetaData(), *columns, sqlite_autoincrement="id" in self.columns.values())


def recorded(db: Db) -> list[RecordedTable]:
    rows = db.all(select(plugin_tables).order_by(plugin_tables.c.name))
    return [RecordedTable(**row._asdict() | {"policy": RowPolicy(**row.policy)}) for row in rows]
