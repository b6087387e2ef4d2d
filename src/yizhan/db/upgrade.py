"""Brings a database up to date: the kernel's tables, then each plugin's."""

import logging
import runpy
from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, inspect, update

from yizhan.core.errors import Problem
from yizhan.db import schema
from yizhan.db.archives import write_archive
from yizhan.db.database import FILE_NAME, Database
from yizhan.db.declaration import PluginSchema, ddl_of
from yizhan.db.plugin_tables import RecordedTable, plugin_tables

log = logging.getLogger(__name__)


def upgrade_schema(database: Database, plugins: Sequence[PluginSchema] = ()) -> dict[str, Exception]:
    """Returns why each plugin's tables could not be brought up to date. Those are left as they were."""
    if is_current(database, plugins):
        return {}
    with database.explaining(), database.changing_schema() as connection:
        version = schema.stored_version(connection, database.schema)
        if version is None:
            schema.create(connection, database.schema)
            if database.schema and (database.folder / FILE_NAME).exists():
                log.warning("The PostgreSQL database is new and empty. `yizhan db move` brings your SQLite data over.")
        elif version != schema.VERSION:
            schema.refuse_newer(version, "This database")
            write_archive(database.folder / f"before-upgrade-from-{version}.zip", [database])
            schema.migrate(connection)
        known = schema.recorded_in(connection)
        stored = {each.plugin: each.version for each in known}
        behind = [it.plugin for it in plugins if stored.get(it.plugin, len(it.migrations)) < len(it.migrations)]
        if behind and version == schema.VERSION:
            write_archive(database.folder / f"before-upgrade-of-{behind[0]}-from-{stored[behind[0]]}.zip", [database])
        failures = {}
        for plugin in (each for each in plugins if not _matches(each, known)):
            try:
                with connection.begin_nested():
                    _upgrade_plugin(connection, plugin, stored.get(plugin.plugin))
            except Exception as error:
                if database.is_down(getattr(error, "orig", error)):
                    raise
                failures[plugin.plugin] = error
        return failures


def is_current(database: Database, plugins: Sequence[PluginSchema]) -> bool:
    with database.explaining(), database.engine.connect() as connection:
        if schema.stored_version(connection, database.schema) != schema.VERSION:
            return False
        known = schema.recorded_in(connection)
    return all(_matches(plugin, known) for plugin in plugins)


def _matches(plugin: PluginSchema, known: Sequence[RecordedTable]) -> bool:
    stored = {each.name: (each.plugin, each.version, each.columns, each.policy) for each in known}
    return all(
        stored.get(each.name) == (plugin.plugin, len(plugin.migrations), each.info["columns"], each.info["policy"])
        for each in plugin.tables
    )


def _upgrade_plugin(connection: Connection, plugin: PluginSchema, version: int | None) -> None:
    latest = len(plugin.migrations)
    if version is not None and version > latest:
        raise Problem(
            "Its data is from a newer version of it (the schema is {version}, and this one knows {latest}).",
            next_step="Upgrade the plugin, or restore a backup made with this version.",
            version=version,
            latest=latest,
        )
    for path in () if version is None else plugin.migrations[version:]:
        runpy.run_path(str(path))["upgrade"](schema.operations(connection))
    for table in plugin.tables:
        # At first, a table of that name can only be someone else's.
        table.create(connection, checkfirst=version is not None)
    found, ours = inspect(connection), plugin_tables.c.plugin == plugin.plugin
    present = found.get_table_names()
    # A table that is no longer declared, but was not dropped, stays on record.
    connection.execute(delete(plugin_tables).where(ours, plugin_tables.c.name.not_in(present)))
    connection.execute(update(plugin_tables).where(ours).values(version=latest))
    for table in plugin.tables:
        if {each["name"] for each in found.get_columns(table.name)} != {*table.c.keys()}:
            raise Problem(
                "The stored table {name} does not have the columns that are declared.",
                next_step="Its author must add migrations/{latest:04}_name.py.",
                name=table.name,
                latest=latest + 1,
            )
        connection.execute(delete(plugin_tables).where(ours, plugin_tables.c.name == table.name))
        record = {"columns": table.info["columns"], "policy": vars(table.info["policy"]), "ddl": ddl_of(table)}
        connection.execute(
            insert(plugin_tables).values(name=table.name, plugin=plugin.plugin, version=latest, **record)
        )
