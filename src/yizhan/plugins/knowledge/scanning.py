"""Looks at what is in a folder. Everything here blocks."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.readers import Audience
from yizhan.documents.names import is_ignored
from yizhan.documents.passage import Failure
from yizhan.plugins.knowledge.tables.documents import DocumentRow, SourceRoot, levels

COARSEST_FILE_TIME = 2
"""Seconds. A file this fresh could change again and keep its time."""


@frozen
class File:
    path: Path
    source: str
    title: str
    fingerprint: str


@dataclass
class Scan:
    identity: str = ""
    """Of a folder that could be listed."""
    files: list[File] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    unreachable: set[str] = field(default_factory=set)
    """Folders that may be back: nothing is known of their files."""


def source_of(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def scan(top: Path, *, was_folder: bool) -> Scan:
    found = Scan()
    try:
        status = top.stat()
    except OSError as error:
        found.failures.append(_failure(top, error))
        if was_folder or not os.path.isdir(top.parent):  # noqa: PTH112 (Path.is_dir may raise)
            found.unreachable.add(source_of(top))
        return found
    if stat.S_ISDIR(status.st_mode):
        found.identity = f"{status.st_dev}:{status.st_ino}"
        _walk(top, found)
    elif stat.S_ISREG(status.st_mode):
        found.files.append(_file(top, top.parent, status))
    else:
        found.failures.append(
            Failure(source_of(top), Phrase("It is neither a file nor a folder. Save its text as a file.").en)
        )
    return found


def unchanged_files(documents: Iterable[DocumentRow]) -> list[File]:
    """Those still on disk with the size and time that they were added with."""
    found = [
        replace(file, title=document.title)
        for document in documents
        if os.path.isfile(document.source)  # noqa: PTH113 (Path.is_file may raise)
        for file in scan(Path(document.source), was_folder=False).files
        if _lasting(file.fingerprint) == _lasting(document.fingerprint)
    ]
    return [file for file in found if os.access(file.path, os.R_OK)]


def moved_restrictions(
    places: Iterable[SourceRoot], gone: Iterable[DocumentRow], new: Iterable[File]
) -> Iterator[tuple[str, Audience]]:
    """A restricted file or folder that was renamed keeps its audience. Its files are known by size and time."""
    vanished = {place.source: place.audience for place in places if not os.path.lexists(place.source)}
    arrived: dict[str, list[str]] = {}
    for file in new:
        arrived.setdefault(_lasting(file.fingerprint), []).append(file.source)
    for document in gone:
        for old in vanished.keys() & levels(document.source):
            audience, below = vanished[old], document.source.removeprefix(old)
            for source in arrived.get(_lasting(document.fingerprint), ()):
                if audience is not None and "everyone" not in audience and source.endswith(below):
                    yield source.removesuffix(below), audience


def _walk(top: Path, found: Scan) -> None:
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as listing:
                names = sorted(entry.name for entry in listing if not is_ignored(entry.name))
        except OSError as error:
            found.failures.append(_failure(folder, error))
            if folder == top or not isinstance(error, PermissionError):
                found.unreachable.add(source_of(folder))
            continue
        folders += [folder / name for name in names if _note(folder / name, top, found)]


def _note(path: Path, top: Path, found: Scan) -> bool:
    """True for a folder."""
    try:
        status = path.lstat()
    except OSError as error:
        found.failures.append(_failure(path, error))
        return False
    if stat.S_ISREG(status.st_mode):
        found.files.append(_file(path, top, status))
    elif stat.S_ISLNK(status.st_mode) and not Path(os.path.realpath(path)).is_relative_to(top):
        # Following it would let anyone who can write to the folder publish any file of the server's.
        problem = Phrase(
            "It is a link to something outside the folder, and was not followed. Add its target by name."
        ).en
        found.failures.append(Failure(source_of(path), problem))
    return stat.S_ISDIR(status.st_mode)


def _file(path: Path, top: Path, status: os.stat_result) -> File:
    # The second time catches a change of permissions, and a copy that keeps the first.
    unsure = abs(time.time() - status.st_ctime) < COARSEST_FILE_TIME
    fingerprint = f"{status.st_size}:{status.st_mtime_ns}/{time.time_ns() if unsure else status.st_ctime_ns}"
    return File(path, source_of(path), source_of(path.relative_to(top)), fingerprint)


def _lasting(fingerprint: str) -> str:
    """The part that survives a renaming."""
    return fingerprint.partition("/")[0]


def _failure(path: Path, error: OSError) -> Failure:
    if isinstance(error, FileNotFoundError):
        return Failure(
            source_of(path),
            Phrase("There is no such file or folder. Check the path, and that its drive is mounted.").en,
        )
    return Failure(
        source_of(path),
        Phrase("It could not be opened ({strerror}). Check its permissions and its drive.", strerror=error.strerror).en,
    )
