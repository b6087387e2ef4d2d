"""The kernel's tables: their version, and how they are created and migrated."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, MetaData, Table, inspect, text

from yizhan.core.errors import Problem
from yizhan.db import pgvector, plugin_tables
from yizhan.db.columns import metadata
from yizhan.db.connection import Db
from yizhan.db.database import Database
from yizhan.db.plugin_tables import RecordedTable

if TYPE_CHECKING:
    from alembic.config import Config
    from alembic.operations import Operations

VERSION = "0002"
"""The newest revision in migrations/versions."""


def kernel_tables() -> MetaData:
    """A package keeps its tables in `tables.py`, or in the modules of `tables/`."""
    root = Path(__file__).parents[1]
    for path in sorted([*root.glob("*/tables.py"), *root.glob("*/tables/[!_]*.py")]):
        if path.parent.name != "documents":
            importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
    return metadata


def all_tables(db: Db) -> list[Table]:
    """With those of every plugin that this database has known."""
    return [*kernel_tables().sorted_tables, *(each.table for each in plugin_tables.recorded(db))]


def recorded_in(connection: Connection) -> list[RecordedTable]:
    return plugin_tables.recorded(Db(connection.connection.driver_connection, connection.dialect))


def refuse_newer(version: str, what: str) -> None:
    if version > VERSION:
        raise Problem(
            "{what} is from a newer Yizhan (its schema is {version}, and this one knows {known}).",
            next_step="Upgrade Yizhan, or restore a backup made by this version.",
            what=what,
            version=version,
            known=VERSION,
        )


def version_of(database: Database) -> str | None:
    """None if it has no tables yet."""
    with database.explaining(), database.engine.connect() as connection:
        return stored_version(connection, database.schema)


def stored_version(connection: Connection, schema: str | None = None) -> str | None:
    if not inspect(connection).has_table("alembic_version", schema):
        return None
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))


def migrate(connection: Connection, to: str = "head") -> None:
    from alembic.command import upgrade

    upgrade(alembic_config(connection), to)


def operations(connection: Connection) -> "Operations":
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    return Operations(MigrationContext.configure(connection))


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "yizhan.db:migrations")
    return config


def create(connection: Connection, schema: str | None) -> None:
    """Gives what the migrations would, without the time and memory that importing Alembic takes."""
    if schema and not inspect(connection).has_schema(schema):
        connection.exec_driver_sql(f'CREATE SCHEMA "{schema}"')
    kernel_tables().create_all(connection, checkfirst=False)
    if schema:
        pgvector.create(connection)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": VERSION})
