"""A home's backups as files: where they are, what goes in them, and how many stay. The functions here block."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from yizhan.config.home import INDEX_FOLDER, Home
from yizhan.config.maintenance import BackupSettings
from yizhan.config.settings import Settings
from yizhan.db.database import FILE_NAME

NAME = re.compile(r"yizhan-\d{8}-\d{6}\.zip")
NAME_FORMAT = "yizhan-%Y%m%d-%H%M%S.zip"
REBUILT = re.compile(
    rf"run|\.sync|models|backups|erasures|\.unfinished-.*|{NAME.pattern}"
    rf"|spaces/[^/]+/({INDEX_FOLDER}|signals|replaced|schema\.lock|{FILE_NAME}.*|before-upgrade-.*)"
)
"""What a backup leaves out, by path within the home."""
SHARE_OF_DISK = 0.25


def backups_folder(home: Home, settings: Settings) -> Path:
    return home.path / settings.backup.folder.expanduser()


def backups_in(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(file for file in folder.glob("*.zip") if NAME.fullmatch(file.name))


def name_at(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime(NAME_FORMAT)


def time_of(backup: Path) -> float:
    return datetime.strptime(backup.name, NAME_FORMAT).replace(tzinfo=UTC).timestamp()


def lock(home: Home) -> FileLock:
    """Held to make or change a backup: one begun before an erasure must be there when the erasure looks for it."""
    home.create()
    return FileLock(home.run_folder / "backups.lock")


def prune_backups(newest: Path, settings: BackupSettings) -> None:
    """The newest stays, whatever its size."""
    others = [file for file in backups_in(newest.parent) if file != newest]
    used = sum(file.stat().st_size for file in (newest, *others))
    room = settings.max_gb * 1e9 if settings.max_gb else SHARE_OF_DISK * (used + shutil.disk_usage(newest).free)
    while others and (len(others) >= settings.keep or used > room):
        used -= others[0].stat().st_size
        others.pop(0).unlink()
    for cut_off in newest.parent.glob(".unfinished-*"):
        if cut_off.stat().st_mtime < newest.stat().st_mtime - 86400:
            shutil.rmtree(cut_off)


def own_files(home: Home, backups: Path) -> Iterator[tuple[str, Path]]:
    for parent, folders, files in os.walk(home.path):
        paths = {name: Path(parent, name) for name in (*folders, *files)}
        names = {name: path.relative_to(home.path).as_posix() for name, path in paths.items()}
        folders[:] = [name for name in folders if not REBUILT.fullmatch(names[name]) and paths[name] != backups]
        for name in files:
            # A link in a sandbox's workspace could point at any file of the machine.
            is_ours = not paths[name].is_symlink() or paths[name] == home.config_file
            if is_ours and paths[name].is_file() and not REBUILT.fullmatch(names[name]):
                yield names[name], paths[name]


@contextmanager
def scratch_home(home: Home) -> Iterator[Home]:
    """Call it under the lock. It first removes any that a crash left, as those hold whole databases."""
    for cut_off in home.path.glob(".unfinished-home-*"):
        shutil.rmtree(cut_off)
    with tempfile.TemporaryDirectory(prefix=".unfinished-home-", dir=home.path) as folder:
        yield Home(Path(folder))
