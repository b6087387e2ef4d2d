"""A copy of a database that is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from yizhan.store.database import FILE_NAME, Database


def copy_to_sqlite(database: Database, folder: Path) -> None:
    """One consistent moment of it, as the SQLite database of `folder`. Blocks."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(database.connect().connection) as source, closing(sqlite3.connect(folder / FILE_NAME)) as target:
        source.backup(target)
