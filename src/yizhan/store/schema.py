"""Creates a new database, and migrates an older one."""

import importlib
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import Connection, Engine, MetaData, inspect, text

from yizhan.core.errors import Problem
from yizhan.store.tables import metadata

if TYPE_CHECKING:
    from alembic.config import Config

VERSION = "0001"
"""The newest revision in migrations/versions."""


def all_tables() -> MetaData:
    """Each subject's module defines its own tables."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.ispkg:
            importlib.import_module(f"{__package__}.{module.name}")
    return metadata


def bring_up_to_date(engine: Engine, folder: Path) -> None:
    with engine.connect() as connection:
        if stored_version(connection) == VERSION:
            return
    with FileLock(folder / "schema.lock"), engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The driver opens no transaction for DDL, and a crash must not leave half a schema.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        version = stored_version(connection)
        if version is None:
            _create(connection)
        elif version > VERSION:
            raise Problem(
                f"This database is from a newer Yizhan (its schema is {version}, and this one knows {VERSION}).",
                next_step="Upgrade Yizhan, or restore a backup made by this version.",
            )
        elif version < VERSION:
            migrate(connection)


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))


def migrate(connection: Connection) -> None:
    from alembic.command import upgrade

    upgrade(alembic_config(connection), "head")


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "yizhan.store:migrations")
    return config


def _create(connection: Connection) -> None:
    """Gives what the migrations would, without the time and memory that importing Alembic takes."""
    all_tables().create_all(connection, checkfirst=False)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": VERSION})
