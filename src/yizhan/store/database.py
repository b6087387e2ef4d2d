"""What differs between SQLite and PostgreSQL: connecting, beginning a transaction, and how they fail."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, column, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from yizhan.core.errors import Problem, missing_extra
from yizhan.store import schema
from yizhan.store.db import Db

FILE_NAME = "yizhan.db"
LOCK_WAIT_SECONDS = 20

REMEDIES = {
    "full": "Free some disk space; waiting work then carries on by itself.",
    "locked": "Close whatever other program holds the database open for writing.",
    "malformed": "Stop Yizhan and restore the database from a backup.",
    "not a database": "Stop Yizhan and restore the database from a backup.",
    "readonly": "Give the user that runs Yizhan write access to the home folder.",
    "unable to open": "Give the user that runs Yizhan write access to the home folder.",
}


class DatabaseDown(Problem):
    """The database as a whole failed, through no fault of the work that was asked of it."""


def check_integrity(db: Db) -> None:
    """PostgreSQL looks after its own pages."""
    if (
        db.dialect.name == "sqlite"
        and (found := db.value(text("PRAGMA quick_check(1)").columns(column("found")))) != "ok"
    ):
        raise DatabaseDown(f"The database is damaged: {found}.", next_step=REMEDIES["malformed"])


@dataclass(frozen=True)
class Database:
    engine: Engine
    begin_read: str
    begin_write: str
    failures: tuple[type[Exception], ...]

    @classmethod
    def open(cls, folder: Path, url: str | None) -> "Database":
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = cls._postgresql(url) if url else cls._sqlite(folder / FILE_NAME)
        try:
            schema.bring_up_to_date(database.engine, folder)
        except DBAPIError as error:
            raise database.explain(error.orig or error) from None
        return database

    @classmethod
    def _sqlite(cls, path: Path) -> "Database":
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            poolclass=NullPool,
            paramstyle="named",
            connect_args={"timeout": LOCK_WAIT_SECONDS},
        )
        return cls(engine, "BEGIN", "BEGIN IMMEDIATE", (sqlite3.OperationalError,))

    @classmethod
    def _postgresql(cls, url: str) -> "Database":
        try:
            import psycopg
        except ImportError:
            raise missing_extra("PostgreSQL", "postgres") from None
        try:
            address = make_url(url)
        except (ArgumentError, ValueError):
            address = None
        if address is None or not address.drivername.startswith("postgres"):
            raise Problem(
                "`database` is not a PostgreSQL address.",
                next_step="Write postgresql://user:password@host/name, or leave it out to use SQLite.",
            )
        engine = create_engine(address.set(drivername="postgresql+psycopg"), poolclass=NullPool)
        return cls(engine, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "BEGIN", (psycopg.OperationalError,))

    def connect(self) -> Db:
        dialect = self.engine.dialect
        args, options = dialect.create_connect_args(self.engine.url)
        if dialect.name != "sqlite":
            return Db(dialect.connect(*args, **{**options, "autocommit": True}), dialect)
        connection = sqlite3.connect(
            args[0], LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=512
        )
        db = Db(connection, dialect)
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = FAST", "temp_store = MEMORY"):
            db.control(f"PRAGMA {pragma}")
        return db

    def explain(self, error: BaseException) -> DatabaseDown:
        remedy = next((remedy for sign, remedy in REMEDIES.items() if sign in str(error)), "Run `yizhan doctor`.")
        return DatabaseDown(f"The database failed: {str(error).strip()}.", next_step=remedy)
