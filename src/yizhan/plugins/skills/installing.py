"""Copies skills into the skills folder, from a folder, a zip or a git repository. Everything here blocks.

Only plain files are copied, and nothing is until every skill has been checked.
"""

import os
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from yizhan.plugin import Problem
from yizhan.plugins.skills.cloning import SOURCE_BYTES, SOURCE_FILES, clone, too_large
from yizhan.plugins.skills.folder import read_skill_file
from yizhan.plugins.skills.format import SKILL_FILE

MOST_FILES, MOST_BYTES = 2000, 50 * 2**20
"""For all the skills of one install."""
_CLUTTER = {".git", "__MACOSX", ".DS_Store", "__pycache__"}

Load = Callable[[], bytes]
Files = Mapping[PurePosixPath, Load | None]
"""None stands for a link or a special file."""


def install(source: str, top: Path, only: Sequence[str] = ()) -> list[str]:
    """Returns the names of the skills. One that is there already is replaced."""
    try:
        top.mkdir(parents=True, exist_ok=True)
        with _opened(source) as files, tempfile.TemporaryDirectory(prefix=".installing-", dir=top) as scratch:
            found = _skills_in(files, only)
            _copy(found, Path(scratch))
            for name in found:
                if os.path.lexists(top / name):
                    (top / name).rename(Path(scratch, f".old-{name}"))
                Path(scratch, name).rename(top / name)
    except OSError as error:
        raise Problem(
            "It could not be installed: {reason:phrase}.", next_step="Check the path and its permissions.", reason=error
        ) from None
    return sorted(found)


def uninstall(name: str, top: Path) -> None:
    if name in ("", ".", "..") or "/" in name or not os.path.lexists(top / name / SKILL_FILE):
        raise Problem(
            "No skill called {name!r} is installed.", next_step="`yizhan skill list` shows what is.", name=name
        )
    if (top / name).is_symlink():
        (top / name).unlink()
    else:
        shutil.rmtree(top / name)


@contextmanager
def _opened(source: str) -> Iterator[Files]:
    if re.match(r"(?:https|ssh|file)://[^-]|\w[\w.-]*@\w[\w.-]*:[^-]", source):
        with tempfile.TemporaryDirectory(prefix="yizhan-skill-") as scratch:
            clone(source, Path(scratch))
            yield _in_folder(Path(scratch))
    elif source and (path := Path(source).expanduser()).is_dir():
        yield _in_folder(path)
    elif source and path.is_file():
        try:
            with ZipFile(path) as archive:
                yield _in_zip(archive)
        except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError):
            raise Problem("That is not a zip that can be read.", next_step="Unpack it, and name the folder.") from None
    else:
        raise Problem(
            "There is no such folder or zip.", next_step="A git address begins with https://, ssh:// or git@."
        )


def _in_folder(top: Path) -> Files:
    files: dict[PurePosixPath, Load | None] = {}
    for folder, inside, names in os.walk(top):
        inside[:] = set(inside) - _CLUTTER
        for path in (Path(folder, name) for name in {*inside, *names} - _CLUTTER):
            mode = path.lstat().st_mode
            if not stat.S_ISDIR(mode):
                files[PurePosixPath(path.relative_to(top))] = partial(_read, path) if stat.S_ISREG(mode) else None
    return files


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def _in_zip(archive: ZipFile) -> Files:
    def read(member: ZipInfo) -> bytes:
        with archive.open(member) as file:
            return file.read(MOST_BYTES + 1)

    # No member is read beyond the size that it declares.
    members = archive.infolist()
    if len(members) > SOURCE_FILES or sum(member.file_size for member in members) > SOURCE_BYTES:
        raise too_large()
    files: dict[PurePosixPath, Load | None] = {}
    for member in members:
        name = member.filename.replace("\\", "/")
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise Problem(
                "The zip has a file outside its own folder: {name!r}.", next_step="Do not trust it.", name=name
            )
        if not name.endswith("/") and _CLUTTER.isdisjoint(path.parts):
            plain = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
            files[path] = partial(read, member) if plain else None
    return files


def _skills_in(files: Files, only: Sequence[str]) -> dict[str, Files]:
    roots = {path.parent for path in files if path.name == SKILL_FILE}
    within: dict[PurePosixPath, dict[PurePosixPath, Load | None]] = {}
    for path, load in files.items():
        if root := next((folder for folder in reversed(path.parents) if folder in roots), None):
            within.setdefault(root, {})[path.relative_to(root)] = load
    found: dict[str, Files] = {}
    for root in sorted(within):
        try:
            name = read_skill_file(_loaded(root / SKILL_FILE, files[root / SKILL_FILE])).name
        except Problem as problem:
            if only and root.name not in only:
                continue
            raise Problem(
                "{root}: {reason:phrase}",
                next_step="To leave it out, use --only.",
                root=root / SKILL_FILE,
                reason=problem,
            ) from None
        if name in found:
            raise Problem("It holds two skills called {name}.", next_step="Name the folder of just one.", name=name)
        if not only or name in only:
            found[name] = within[root]
    if missing := sorted(set(only) - found.keys()):
        raise Problem(
            "It holds no usable skill called {missing!r}.",
            next_step="Check the name in its SKILL.md.",
            missing=missing[0],
        )
    if not found:
        raise Problem(
            "It holds no {skill_file}.", next_step="Name a skill's folder, or one above it.", skill_file=SKILL_FILE
        )
    return found


def _loaded(path: PurePosixPath, load: Load | None) -> bytes:
    if load is None:
        raise Problem(
            "{path!r} is a link or a special file.", next_step="Replace it with a plain file.", path=str(path)
        )
    return load()


def _copy(found: Mapping[str, Files], scratch: Path) -> None:
    size, count = 0, sum(map(len, found.values()))
    for name, files in found.items():
        for path, load in files.items():
            data = _loaded(name / path, load)
            size += len(data)
            if size > MOST_BYTES or count > MOST_FILES:
                raise Problem(
                    "That would install over {most_files} files or {most_bytes} MiB.",
                    next_step="Trim it first, or choose fewer skills with --only.",
                    most_files=MOST_FILES,
                    most_bytes=MOST_BYTES >> 20,
                )
            (scratch / name / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name / path).write_bytes(data)
    # The sandbox may run as another user.
    for each in scratch.rglob("*"):
        each.chmod(0o755 if each.is_dir() or each.parent.name == "scripts" else 0o644)
