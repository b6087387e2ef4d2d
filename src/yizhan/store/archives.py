"""A backup: a zip file with each space as a SQLite file, whichever database it came from, and the home's own files."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path, PurePosixPath

from yizhan.config.home import Home
from yizhan.core.errors import Problem, describe
from yizhan.store import schema
from yizhan.store.database import FILE_NAME, Database, Sqlite, check_integrity
from yizhan.store.snapshot import copy_to_sqlite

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
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment != MARK:
                raise Problem(f"{path} is not a Yizhan backup.", next_step="Give a file that `yizhan backup` wrote.")
            for member in archive.infolist():
                # This checks the file's CRC, and keeps its name from leading out of the folder.
                extracted = Path(archive.extract(member, into.path))
                extracted.chmod(0o700 if member.external_attr >> 16 & 0o100 or member.is_dir() else 0o600)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
        raise Problem(
            f"{path} is damaged, or is not a backup ({describe(error)}).", next_step="Try an earlier backup."
        ) from None
    spaces = [Sqlite(file.parent) for file in sorted(into.path.glob(str(PurePosixPath("spaces", "*", FILE_NAME))))]
    for space in spaces:
        _check(space)
        schema.refuse_newer(schema.version_of(space) or schema.VERSION, "This backup")
    return spaces


def _check(copy: Sqlite) -> None:
    with copy.explaining(), closing((db := copy.connect()).connection):
        check_integrity(db)
