"""Procrastinate's tables for one space, in a schema of their own.

They hold nothing that the jobs table does not. So they are not copied or migrated: they are made anew whenever the
library or our functions have changed, or the jobs table has been replaced by a restore or a move.
"""

import hashlib
from pathlib import Path

from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, text

from yizhan.db.postgres import Postgres, number_for

QUEUES = ("worker", "memory", "gateway")
"""Any other belongs to a command at a terminal, which serves it itself."""
SOON = 5.0
"""A job is enqueued this long before it is due, and its task waits. The engine would notice it only by polling."""

_INSTALLED = text("""
    SELECT obj_description(pronamespace, 'pg_namespace') FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
    WHERE tgrelid = 'jobs'::regclass AND tgname = 'follow_jobs'""")


def schema_of(database: Postgres) -> str:
    return str(database.schema).replace("yizhan", "yizhanengine", 1)


def queue_name(database: Postgres, queue: str) -> str:
    """All spaces share the channels of notifications, whose names are short."""
    return f"{number_for(schema_of(database)) % 2**32:08x} {queue}"


def install(database: Postgres) -> None:
    """Blocks."""
    ours = Path(__file__).with_name("engine.sql").read_text(encoding="utf-8")
    script = SchemaManager.get_schema() + ours.format(
        queue_prefix=f"'{queue_name(database, '')}'",
        queues=f"ARRAY{list(QUEUES)}",
        soon=SOON,
        space_lock=number_for(str(database.schema)),
        sweep_lock=number_for(schema_of(database)),
    )
    version = hashlib.sha256(script.encode()).hexdigest()
    with database.explaining():
        with database.engine.connect() as connection:
            if connection.scalar(_INSTALLED) == version:
                return
        with database.changing_schema() as connection:
            if connection.scalar(_INSTALLED) != version:
                _replace(connection, database, script, version)


def _replace(connection: Connection, database: Postgres, script: str, version: str) -> None:
    schema = schema_of(database)
    connection.connection.cursor().execute(f"""
        DROP SCHEMA IF EXISTS "{schema}" CASCADE;
        CREATE SCHEMA "{schema}";
        COMMENT ON SCHEMA "{schema}" IS '{version}';
        SET LOCAL search_path = "{schema}", "{database.schema}";
        -- A holder is the number of a task, and those start again.
        UPDATE jobs SET holder = '' WHERE state = 'running';
        {script}""")
