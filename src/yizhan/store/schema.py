"""Creates a new database, and migrates an older one."""

import importlib
import logging
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, MetaData, inspect, text

from yizhan.core.errors import Problem
from yizhan.store.database import FILE_NAME, Database
from yizhan.store.tables import metadata

if TYPE_CHECKING:
    from alembic.config import Config

VERSION = "0002"
"""The newest revision in migrations/versions."""

NEED_THE_DRIVER = ("postgres", "notifications")

log = logging.getLogger(__name__)


def all_tables() -> MetaData:
    """Each subject's module defines its own tables."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.ispkg and module.name not in NEED_THE_DRIVER:
            importlib.import_module(f"{__package__}.{module.name}")
    return metadata


def bring_up_to_date(database: Database) -> Database:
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
            from yizhan.store.archives import write_archive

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
    config.set_main_option("script_location", "yizhan.store:migrations")
    return config


def create(connection: Connection, schema: str | None) -> None:
    """Gives what the migrations would, without the time and memory that importing Alembic takes."""
    if schema and not inspect(connection).has_schema(schema):
        connection.exec_driver_sql(f'CREATE SCHEMA "{schema}"')
    all_tables().create_all(connection, checkfirst=False)
    if schema:
        from yizhan.store import points

        points.create(connection)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": VERSION})
