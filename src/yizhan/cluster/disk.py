"""One machine's copy of a shared folder. A sandbox can plant links in it, so none is followed or copied."""

import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

FOLDER = "folder"
"""In place of a file's digest."""
EXECUTABLE = "+x"
LARGEST_FILE = 256 << 20
DEEPEST = 40
UNFINISHED = ".yizhan-unfinished-"

Stamps = dict[str, tuple[str, str]]
"""By path: what `stat` said of a file, and its digest then."""


class LocalFolder:
    """Paths are relative to `root`, with slashes. All of this blocks, and raises OSError."""

    def __init__(self, root: Path, *, hidden: bool, owner: int | None) -> None:
        self.root, self._hidden = root.resolve(), hidden
        self._owner = owner if os.geteuid() == 0 else None

    def scan(self, earlier: Mapping[str, tuple[str, str]]) -> Stamps:
        """Reads only the files that have changed since `earlier`."""
        found: Stamps = {}
        if not self.root.exists():
            return found
        for top, folders, files, descriptor in os.fwalk(self.root, onerror=_raise):
            above = Path(top).relative_to(self.root)
            folders[:] = [name for name in folders if self._is_shared(name) and len(above.parts) < DEEPEST]
            for name in (*folders, *filter(self._is_shared, files)):
                path = (above / name).as_posix()
                with suppress(FileNotFoundError):
                    facts = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                    if stat.S_ISDIR(facts.st_mode):
                        found[path] = ("", FOLDER)
                    elif stat.S_ISREG(facts.st_mode) and facts.st_size <= LARGEST_FILE:
                        stamp, digest = earlier.get(path, ("", ""))
                        found[path] = (_stamp(facts), digest if stamp == _stamp(facts) else self.read(path)[0])
        return found

    def read(self, path: str) -> tuple[str, bytes]:
        """Its digest and its content."""
        with self._above(path) as (folder, name):
            # Opening a named pipe would otherwise wait for ever.
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        with os.fdopen(descriptor, "rb") as file:
            data, mode = file.read(LARGEST_FILE) or b"", os.fstat(descriptor).st_mode
        return hashlib.sha256(data).hexdigest() + (EXECUTABLE if mode & stat.S_IXUSR else ""), data

    def write(self, path: str, digest: str, data: bytes) -> None:
        with self._above(path, make=True) as (folder, name):
            if digest == FOLDER:
                with suppress(FileNotFoundError):
                    if stat.S_ISLNK(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
                        os.unlink(name, dir_fd=folder)
                self._make(name, folder)
                return
            draft, mode = UNFINISHED + secrets.token_hex(8), 0o755 if digest.endswith(EXECUTABLE) else 0o644
            try:
                descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
                with os.fdopen(descriptor, "wb") as file:
                    self._hand_over(draft, folder)
                    file.write(data)
                    file.flush()
                    # After a power cut, an empty file would be taken for an edit and given to every machine.
                    os.fsync(file.fileno())
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)

    def remove(self, path: str, digest: str) -> None:
        """A folder stays if something is left in it."""
        with self._above(path) as (folder, name):
            if digest != FOLDER:
                os.unlink(name, dir_fd=folder)
                return
            with suppress(OSError):
                os.rmdir(name, dir_fd=folder)

    def set_aside(self, path: str) -> str:
        """Returns its new name."""
        with self._above(path) as (folder, name):
            aside = f"{name[:50]}.conflict-{secrets.token_hex(3)}"
            os.rename(name, aside, src_dir_fd=folder, dst_dir_fd=folder)
        return aside

    def erase(self) -> None:
        if not self.root.exists():
            return
        self.root.chmod(0o700)
        # A command may have taken away our right to look into a folder that it made.
        for top, folders, _ in os.walk(self.root) if os.geteuid() != 0 else ():
            for folder in (Path(top, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(self.root)

    def stamp(self, path: str) -> str:
        """Empty unless it is a file."""
        with suppress(FileNotFoundError), self._above(path) as (folder, name):
            facts = os.stat(name, dir_fd=folder, follow_symlinks=False)
            return _stamp(facts) if stat.S_ISREG(facts.st_mode) else ""
        return ""

    def _is_shared(self, name: str) -> bool:
        return not name.startswith(UNFINISHED if self._hidden else ".")

    @contextmanager
    def _above(self, path: str, *, make: bool = False) -> Iterator[tuple[int, str]]:
        *steps, name = parts = path.split("/")
        if {"", ".", ".."} & {*parts}:
            raise OSError(f"{path!r} is not a path inside the folder")
        if make and not self.root.exists():
            self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make(str(self.root), None)
        with ExitStack() as opened:
            opened.callback(os.close, folder := os.open(self.root, os.O_RDONLY | os.O_DIRECTORY))
            for step in steps:
                if make:
                    self._make(step, folder)
                folder = os.open(step, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                opened.callback(os.close, folder)
            yield folder, name

    def _make(self, name: str, folder: int | None) -> None:
        with suppress(FileExistsError):
            os.mkdir(name, 0o755, dir_fd=folder)
            self._hand_over(name, folder)

    def _hand_over(self, name: str, folder: int | None) -> None:
        if self._owner is not None:
            os.chown(name, self._owner, self._owner, dir_fd=folder, follow_symlinks=False)


def _stamp(facts: os.stat_result) -> str:
    return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _raise(error: OSError) -> None:
    """A folder that cannot be listed must not pass for an empty one."""
    raise error
