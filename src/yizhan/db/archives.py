"""A backup: a zip file with each space as a SQLite file, whichever database it came from, and the home's own files."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath

from yizhan.config.home import Home
from yizhan.core.errors import Problem, describe
from yizhan.db import schema
from yizhan.db.database import FILE_NAME, Database, Sqlite, check_integrity
from yizhan.db.snapshot import copy_to_sqlite
from yizhan.db.tables import erasures
from yizhan.db.tables.erasures import Erasures

MARK = b"Yizhan backup"


def write_archive(path: Path, databases: Iterable[Database], files: Mapping[str, Path] | None = None) -> None:
    """`files` are by their names within the home. The archive appears only once it is whole and on disk. Blocks."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as scratch:
        draft = Path(scratch, "archive.zip")
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.comment = MARK
            for database in databases:
                copy = Home(Path(scratch)).space_folder(database.folder.name)
                copy_to_sqlite(database, copy)
                _check(Sqlite(copy))
                with Sqlite(copy).explaining(), closing((db := Sqlite(copy).connect()).connection):
                    made = erasures.recorded(db)
                    # Free pages are copied with the rest, and may hold deleted words.
                    db.control("PRAGMA temp_store = FILE")
                    db.control("VACUUM")
                if made:
                    archive.writestr(_erasures_member(database.folder.name), json.dumps(made))
                archive.write(copy / FILE_NAME, (copy / FILE_NAME).relative_to(scratch))
                shutil.rmtree(copy)
            for name, file in (files or {}).items():
                if file.exists():
                    archive.write(file, name)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)


def unpack(path: Path, into: Home) -> list[Sqlite]:
    """Checks every file, and returns the spaces, whose folders bear their names. Blocks."""
    with _opened(path) as archive:
        for member in archive.infolist():
            # This checks the file's CRC, and keeps its name from leading out of the folder.
            extracted = Path(archive.extract(member, into.path))
            extracted.chmod(0o700 if member.external_attr >> 16 & 0o100 or member.is_dir() else 0o600)
    spaces = [Sqlite(file.parent) for file in sorted(into.path.glob(str(PurePosixPath("spaces", "*", FILE_NAME))))]
    for space in spaces:
        _check(space)
        schema.refuse_newer(schema.version_of(space) or schema.VERSION, "This backup")
    return spaces


def erasures_in(path: Path, space: str) -> Erasures | None:
    """Those made in its copy of the space, read without unpacking that. None if it has no such copy."""
    with _opened(path) as archive:
        names, member = archive.namelist(), _erasures_member(space)
        if f"spaces/{space}/{FILE_NAME}" not in names:
            return None
        return dict(json.loads(archive.read(member))) if member in names else {}


def _erasures_member(space: str) -> str:
    return Home(Path()).erasures_file(space).as_posix()


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment != MARK:
                raise Problem(
                    "{path} is not a Yizhan backup.", next_step="Give a file that `yizhan backup` wrote.", path=path
                )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
        raise Problem(
            "{path} is damaged, or is not a backup ({reason:phrase}).",
            next_step="Try an earlier backup.",
            path=path,
            reason=describe(error),
        ) from None


def _check(copy: Sqlite) -> None:
    with copy.explaining(), closing((db := copy.connect()).connection):
        check_integrity(db)
