"""What differs between SQLite and PostgreSQL: connecting, beginning and ending a transaction, and how they fail."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, NullPool, column, create_engine, text
from sqlalchemy.exc import DBAPIError

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.db.signals import Signal, Signals, SocketSignals

if TYPE_CHECKING:
    from yizhan.db.batch_pool import BatchPool

FILE_NAME = "yizhan.db"
LOCK_WAIT_SECONDS = 20
PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY")

RESTORE = Phrase("Stop Yizhan and restore the database from a backup, with `yizhan restore FILE --replace`.")
FREE_SPACE = Phrase("Free some disk space; waiting work then carries on by itself.")
DAMAGE_STATES = ("XX001", "XX002")
"""PostgreSQL's codes for corrupt data and a corrupt index."""
REMEDIES = {
    "full": FREE_SPACE,
    "No space left": FREE_SPACE,
    "disk I/O": Phrase("Check the disk, and any quota or limit on file size; waiting work then carries on by itself."),
    "locked": Phrase("Close whatever other program holds the database open for writing."),
    "malformed": RESTORE,
    "not a database": RESTORE,
    "readonly": Phrase("Give the user that runs Yizhan write access to the home folder."),
    "unable to open": Phrase("Give the user that runs Yizhan write access to the home folder."),
    "too many clients": Phrase("Raise PostgreSQL's max_connections, or run fewer processes."),
    "permission denied": Phrase("Give the user in `database` the right to create schemas in that database."),
    "connection": Phrase(
        "Check that PostgreSQL is running, and that `database` has its address, user, password and name."
    ),
}


class DatabaseDown(Problem):
    """The database as a whole failed, through no fault of the work that was asked of it.

    If the connection broke during COMMIT, the work may have been done all the same.
    """


class DatabaseDamaged(DatabaseDown):
    """Waiting does not help."""


def check_integrity(db: Db) -> None:
    """PostgreSQL looks after its own pages."""
    if db.dialect.name != "sqlite":
        return
    db.control("PRAGMA shrink_memory")  # Or it would check the pages in this connection's cache, and not the disk's.
    if (found := db.value(text("PRAGMA quick_check(1)").columns(column("found")))) != "ok":
        raise DatabaseDamaged(Phrase("The database is damaged: {found}.", found=found), next_step=RESTORE)


class Database(ABC):
    """One space's tables. All of this blocks."""

    engine: Engine
    begin_read: str
    end_read: str
    begin_write: str
    """Waits until no other process is writing, so a transaction may read and then write."""
    shared: bool
    """Whether several processes may take the same role."""
    schema: str | None = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @abstractmethod
    def connect(self) -> Db: ...

    @abstractmethod
    def changing_schema(self) -> AbstractContextManager[Connection]:
        """A transaction that no other process's change or write overlaps."""

    @abstractmethod
    def commit(self, db: Db, signals: list[Signal]) -> None: ...

    @abstractmethod
    def is_down(self, error: BaseException) -> bool:
        """As opposed to a fault in one statement."""

    @abstractmethod
    def signals(self) -> Signals: ...

    @abstractmethod
    def set_aside(self) -> "Database":
        """Where a restore keeps what was here before it. It may not exist."""

    @abstractmethod
    def size(self) -> int:
        """About how many bytes a copy takes."""

    def batch_pool(self) -> "BatchPool | None":
        """None where a statement costs no round trip, and only one transaction can write at a time."""
        return None

    def explain(self, error: BaseException) -> DatabaseDown:
        # After CONTEXT, PostgreSQL quotes the whole statement.
        cause = " ".join(str(error).partition("\nCONTEXT:")[0].split()).removesuffix(".")
        remedy = next((remedy for sign, remedy in REMEDIES.items() if sign in cause), Phrase("Run `yizhan doctor`."))
        if getattr(error, "sqlstate", None) in DAMAGE_STATES:
            remedy = RESTORE
        kind = DatabaseDamaged if remedy == RESTORE else DatabaseDown
        return kind(Phrase("The database failed: {cause}.", cause=cause), next_step=remedy)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise self.explain(error.orig or error) from None
        except self.engine.dialect.loaded_dbapi.Error as error:
            raise self.explain(error) from None


class Sqlite(Database):
    begin_read, end_read, begin_write, shared = "BEGIN", "ROLLBACK", "BEGIN IMMEDIATE", False

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.file = folder / FILE_NAME
        self.engine = create_engine(
            URL.create("sqlite", database=str(self.file)),
            poolclass=NullPool,
            paramstyle="named",
            connect_args={"timeout": LOCK_WAIT_SECONDS},
        )

    def connect(self) -> Db:
        connection = sqlite3.connect(
            self.file, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=512
        )
        db = Db(connection, self.engine.dialect)
        for pragma in PRAGMAS:
            db.control(f"PRAGMA {pragma}")
        return db

    @contextmanager
    def changing_schema(self) -> Iterator[Connection]:
        with FileLock(self.folder / "schema.lock"), self.engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The driver opens no transaction for DDL, and a crash must not leave half a schema.
            connection.exec_driver_sql(self.begin_write)
            yield connection

    def commit(self, db: Db, signals: list[Signal]) -> None:
        db.control("COMMIT")

    def is_down(self, error: BaseException) -> bool:
        # Damage comes as a bare DatabaseError, and a mistake in one statement as SQLITE_ERROR.
        return (
            type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError)
            and getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_ERROR
        )

    def signals(self) -> Signals:
        return SocketSignals(self.folder / "signals")

    def set_aside(self) -> "Sqlite":
        return Sqlite(self.folder / "replaced")

    def size(self) -> int:
        return self.file.stat().st_size if self.file.exists() else 0

    def files(self) -> list[Path]:
        """With its log."""
        return list(self.folder.glob(f"{FILE_NAME}*"))
