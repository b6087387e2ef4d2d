"""The cluster's copy of the shared files, in a schema of its own.

Backups take these files from the home, so a restore or a move leaves this schema alone. All of this blocks.
"""

import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

from yizhan.cluster import session
from yizhan.core.frozen import frozen
from yizhan.db.postgres import Postgres, number_for

SCHEMA = "yizhanfiles"
_CREATE = f"""
SELECT pg_advisory_xact_lock({number_for(SCHEMA)});
CREATE SCHEMA IF NOT EXISTS {SCHEMA};
CREATE TABLE IF NOT EXISTS folders (
    name text PRIMARY KEY,
    id text NOT NULL DEFAULT gen_random_uuid(),
    version bigint NOT NULL DEFAULT 0,
    erasures bigint NOT NULL DEFAULT 0,
    changed timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS files (
    folder text, path bytea, digest text NOT NULL, data bytea NOT NULL, PRIMARY KEY (folder, path)
)"""
_REVISION = "id, version, erasures"
_LOCK = f"INSERT INTO folders VALUES (%s) ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING {_REVISION}"
_ADVANCE = f"""UPDATE folders SET version = version + 1, erasures = erasures + %s, changed = clock_timestamp()
    WHERE name = %s RETURNING {_REVISION}"""
_PUT = """INSERT INTO files VALUES (%s, %s, %s, %s)
    ON CONFLICT (folder, path) DO UPDATE SET digest = excluded.digest, data = excluded.data"""


@frozen
class Revision:
    id: str = ""
    """Tells the folder from one of the same name in another database. Empty if the cluster has no such folder."""
    version: int = 0
    erasures: int = 0


class StoredFolder:
    """Within a transaction that holds the folder's lock."""

    def __init__(self, connection: "psycopg.Connection[Any]", name: str) -> None:
        self._connection, self._name = connection, name
        self.revision = Revision(*connection.execute(_LOCK, [name]).fetchall()[0])
        self.changed = self.erased = False

    def digests(self) -> dict[str, str]:
        found = self._connection.execute("SELECT path, digest FROM files WHERE folder = %s", [self._name])
        return {os.fsdecode(path): digest for path, digest in found}

    def read(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """One at a time, and a folder before what is in it."""
        query = "SELECT path, data FROM files WHERE folder = %s AND path = ANY(%s::bytea[]) ORDER BY path"
        for path, data in self._connection.cursor(binary=True).stream(query, [self._name, [*map(os.fsencode, paths)]]):
            yield os.fsdecode(path), data

    def put(self, path: str, digest: str, data: bytes) -> None:
        self._connection.execute(_PUT, [self._name, os.fsencode(path), digest, data])
        self.changed = True

    def remove(self, paths: Collection[str]) -> None:
        if paths:
            query = "DELETE FROM files WHERE folder = %s AND path = ANY(%s)"
            self._connection.execute(query, [self._name, [*map(os.fsencode, paths)]])
            self.changed = True

    def erase(self) -> None:
        self._connection.execute("DELETE FROM files WHERE folder = %s", [self._name])
        self.changed = self.erased = True


class FileStore:
    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._idle: list[psycopg.Connection[Any]] = []
        self._guard = threading.Lock()

    def revision(self, name: str) -> Revision:
        with self._connected() as connection:
            found = connection.execute(f"SELECT {_REVISION} FROM folders WHERE name = %s", [name]).fetchone()
        return Revision(*found or ())

    def changed_within(self, seconds: float | None) -> dict[str, Revision]:
        """None gives every folder."""
        query = f"SELECT name, {_REVISION} FROM folders WHERE (now() - changed > make_interval(secs => %s)) IS NOT TRUE"
        with self._connected() as connection:
            return {name: Revision(*revision) for name, *revision in connection.execute(query, [seconds])}

    @contextmanager
    def locked(self, name: str) -> Iterator[StoredFolder]:
        """Afterwards its `revision` is the one that was committed."""
        with self._connected() as connection, connection.transaction():
            yield (folder := StoredFolder(connection, name))
            if folder.changed:
                folder.revision = Revision(*connection.execute(_ADVANCE, [int(folder.erased), name]).fetchall()[0])

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connected(self) -> Iterator["psycopg.Connection[Any]"]:
        """One connection is kept. Others are made as needed, so that a large workspace holds up nobody else's."""
        with self._guard:
            kept = self._idle.pop() if self._idle else None
        with self._database.explaining():
            connection = kept or self._connect()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
        with self._guard:
            self.close()
            self._idle.append(connection)

    def _connect(self) -> "psycopg.Connection[Any]":
        connection = psycopg.connect(**self._database.connecting)
        frozen_after = round(session.DEAD_AFTER * 1000)
        connection.execute(f"SET search_path = {SCHEMA}; SET idle_in_transaction_session_timeout = {frozen_after}")
        if connection.execute("SELECT to_regclass('files')").fetchall() == [(None,)]:
            connection.execute(_CREATE)
        return connection
