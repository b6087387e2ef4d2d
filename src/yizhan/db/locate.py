"""Finds a space's database."""

from pathlib import Path

from yizhan.db.database import Database, Sqlite


def locate(folder: Path, url: str | None, space: str) -> Database:
    """The space's schema at `url`, else a SQLite file in `folder`. Nothing is connected to yet."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not url:
        return Sqlite(folder)
    from yizhan.db.postgres import Postgres

    return Postgres(folder, url, space)
