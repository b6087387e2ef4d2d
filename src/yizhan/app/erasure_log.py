"""The home's own record of a space's erasures, which a restore needs when the database is lost. This blocks."""

import json
import os
from contextlib import closing, suppress
from pathlib import Path

from yizhan.config.home import Home
from yizhan.core.errors import Problem
from yizhan.db import schema
from yizhan.db.database import Database, DatabaseDown, Sqlite
from yizhan.db.tables import erasures
from yizhan.db.tables.erasures import Erasures


def update(home: Home, database: Database) -> Erasures:
    """Adds the database's erasures to the home's, and returns them all. Call it under the backups' lock."""
    file = home.erasures_file(database.folder.name)
    known, new = read(file), {}
    with suppress(DatabaseDown):
        new = erasures.missing(made_in(database) or {}, known)
    if new:
        write(file, {**known, **new})
    return {**known, **new}


def made_in(database: Database) -> Erasures | None:
    """None if there is no such database."""
    if (isinstance(database, Sqlite) and not database.file.exists()) or not schema.version_of(database):
        return None
    with database.explaining(), closing((db := database.connect()).connection):
        return erasures.recorded(db)


def read(file: Path) -> Erasures:
    try:
        return {identity: float(at) for identity, at in json.loads(file.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        raise Problem(
            "The record of erasures {file} is damaged.",
            next_step="Delete it, and it is made again from the database.",
            file=file,
        ) from None


def write(file: Path, made: Erasures) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    draft = file.with_suffix(".new")
    with draft.open("w", encoding="utf-8") as stream:
        json.dump(made, stream, indent=1)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
