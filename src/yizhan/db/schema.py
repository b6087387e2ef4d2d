"""Creates a new database, and migrates an older one."""

import importlib
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, MetaData, inspect, text

from yizhan.core.errors import Problem
from yizhan.db.columns import metadata
from yizhan.db.database import FILE_NAME, Database

if TYPE_CHECKING:
    from alembic.config import Config

VERSION = "0002"
"""The newest revision in migrations/versions."""


log = logging.getLogger(__name__)


def all_tables() -> MetaData:
    """A package keeps its tables in `tables.py`, or in the modules of `tables/`."""
    root = Path(__file__).parents[1]
    for path in sorted([*root.glob("**/tables.py"), *root.glob("**/tables/[!_]*.py")]):
        if path.parent.name != "documents":
            importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
    return metadata


def upgrade_schema(database: Database) -> Database:
    if version_of(database) == VERSION:
        return database
    with database.explaining(), database.changing_schema() as connection:
        version = stored_version(connection, database.schema)
        if version is None:
            create(connection, database.schema)
            if database.schema and (database.folder / FILE_NAME).exists():
                log.warning("The PostgreSQL database is new and empty. `yizhan db move` brings your SQLite data over.")
        elif version != VERSION:
            refuse_newer(version, "This database")
            from yizhan.db.archives import write_archive

            write_archive(database.folder / f"before-upgrade-from-{version}.zip", [database])
            migrate(connection)
    return database


def refuse_newer(version: str, what: str) -> None:
    if version > VERSION:
        raise Problem(
            f"{what} is from a newer Yizhan (its schema is {version}, and this one knows {VERSION}).",
            next_step="Upgrade Yizhan, or restore a backup made by this version.",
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


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "yizhan.db:migrations")
    return config


def create(connection: Connection, schema: str | None) -> None:
    """Gives what the migrations would, without the time and memory that importing Alembic takes."""
    if schema and not inspect(connection).has_schema(schema):
        connection.exec_driver_sql(f'CREATE SCHEMA "{schema}"')
    all_tables().create_all(connection, checkfirst=False)
    if schema:
        from yizhan.search.tables import pgvector

        pgvector.create(connection)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": VERSION})
