"""Files beneath one folder. Each step is opened from the last and no link is followed, so no race leads out.

Everything here blocks, and raises ToolError.
"""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from yizhan.plugin import ToolError

LARGEST_FILE = 20 * 2**20
MOST_LISTED = 500


def steps_of(path: str) -> list[str]:
    steps = [step for step in path.split("/") if step not in ("", ".")]
    if path.startswith("/") or ".." in steps or not path.isprintable():
        raise ToolError(f"{path!r} is not a path inside the folder.", next_step="Write it like notes/plan.md.")
    return steps


def read(root: Path, path: str) -> bytes:
    with _file(root, path, os.O_RDONLY) as descriptor, open(descriptor, "rb", closefd=False) as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise ToolError(f"{path} is larger than {LARGEST_FILE >> 20} MiB.", next_step="Split it first.")
    return data


def write(root: Path, path: str, data: bytes) -> None:
    """Makes the folders that it needs, and replaces the file."""
    with _file(root, path, os.O_WRONLY | os.O_CREAT) as descriptor, open(descriptor, "wb", closefd=False) as file:
        _hand_over(descriptor, root)
        file.truncate()
        file.write(data)


def listing(root: Path, path: str) -> list[str]:
    with _folder(root, steps_of(path), path, make=False) as folder, os.scandir(folder) as found:
        lines = sorted(map(_line, islice(found, MOST_LISTED + 1)))
    return lines if len(lines) <= MOST_LISTED else [*lines[:MOST_LISTED], "There are more."]


def _line(entry: "os.DirEntry[str]") -> str:
    name, facts = os.fsencode(entry.name).decode(errors="replace"), entry.stat(follow_symlinks=False)
    if stat.S_ISDIR(facts.st_mode):
        return f"{name}/"
    return f"{name} ({facts.st_size} bytes)" if stat.S_ISREG(facts.st_mode) else f"{name} (a link or special file)"


@contextmanager
def _file(root: Path, path: str, flags: int) -> Iterator[int]:
    *above, name = steps_of(path) or ["."]
    with _folder(root, above, path, make=bool(flags & os.O_CREAT)) as folder:
        # Opening a named pipe would otherwise wait for ever.
        descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644, dir_fd=folder)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise ToolError(f"{path!r} is not a plain file.", next_step="List the folder to see its files.")
            yield descriptor
        finally:
            os.close(descriptor)


@contextmanager
def _folder(root: Path, steps: Sequence[str], path: str, *, make: bool) -> Iterator[int]:
    opened: list[int] = []
    try:
        opened.append(os.open(root, os.O_RDONLY | os.O_DIRECTORY))
        for step in steps:
            if make:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=opened[-1])
                    _hand_over(step, root, opened[-1])
            opened.append(os.open(step, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=opened[-1]))
        yield opened[-1]
    except OSError as error:
        linked = error.errno in (errno.ELOOP, errno.ENOTDIR)
        why = "it goes through a link or a file, and links are not followed" if linked else error.strerror
        raise ToolError(f"{path!r} cannot be used: {why}.", next_step="List the folder to see its files.") from None
    finally:
        for descriptor in opened:
            os.close(descriptor)


def _hand_over(made: int | str, root: Path, folder: int | None = None) -> None:
    """What root makes goes to the folder's owner, who could not change it otherwise."""
    if os.geteuid() == 0:
        owner = root.stat()
        os.chown(made, owner.st_uid, owner.st_gid, dir_fd=folder, follow_symlinks=folder is None)
