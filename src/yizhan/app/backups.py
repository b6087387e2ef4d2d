"""Backs a home up while it runs, and restores or moves one that is stopped. The functions here block."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from yizhan.app import roles
from yizhan.app.runtime import load_config
from yizhan.app.space import INDEX_FOLDER
from yizhan.config.home import Home
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.secrets import Secrets
from yizhan.store import cluster, schema, snapshot
from yizhan.store.archives import unpack, write_archive
from yizhan.store.database import FILE_NAME, Database, DatabaseDown, Sqlite, locate

NAME = re.compile(r"yizhan-\d{8}-\d{6}\.zip")
REBUILT = re.compile(
    rf"run|models|backups|\.unfinished-.*|{NAME.pattern}"
    rf"|spaces/[^/]+/({INDEX_FOLDER}|signals|replaced|schema\.lock|{FILE_NAME}.*|before-upgrade-.*)"
)
"""What a backup leaves out, by path within the home."""


def backups_folder(home: Home, settings: Settings) -> Path:
    return home.path / settings.backup.folder.expanduser()


def back_up(home: Home, settings: Settings, now: float, to: Path | None = None) -> Path:
    """Without `to` it goes among the others, and the oldest beyond `backup.keep` are then removed."""
    folder = backups_folder(home, settings)
    path = to or folder
    if to is None or to.is_dir():
        path /= f"yizhan-{datetime.fromtimestamp(now, UTC):%Y%m%d-%H%M%S}.zip"
    elif to.exists():
        raise Problem(f"{to} exists already.", next_step="Choose another name.")
    databases = [_database(home, settings, name) for name in _spaces(home, settings)]
    with _saying(f"The backup could not be written to {path}"):
        write_archive(path, filter(schema.version_of, databases), dict(_own_files(home, folder)))
        if to is None:
            _thin_out(path, settings.backup.keep)
    return path


def _thin_out(newest: Path, keep: int) -> None:
    others = sorted(file for file in newest.parent.iterdir() if NAME.fullmatch(file.name) and file != newest)
    for old in others[: max(0, len(others) + 1 - keep)]:
        old.unlink()
    for cut_off in newest.parent.glob(".unfinished-*"):
        if cut_off.stat().st_mtime < newest.stat().st_mtime - 86400:
            shutil.rmtree(cut_off)


def restore(home: Home, archive: Path, secrets: Secrets, *, replace: bool) -> list[str]:
    """Returns the spaces restored. A home keeps any config.yaml it has, which decides the database to fill."""
    with roles.holding_all(home), _saying("The backup could not be restored"), _scratch(home) as unpacked:
        spaces = [schema.bring_up_to_date(space) for space in unpack(archive, unpacked)]
        keeps_config = home.config_file.exists()
        settings = load_config(home if keeps_config else unpacked, secrets)()
        targets = [_database(home, settings, space.folder.name) for space in spaces]
        for target in targets:
            _refuse_if_needed(target, replace=replace)
        for space, target in zip(spaces, targets, strict=True):
            _put(Sqlite(space.folder), target)
            shutil.rmtree(target.folder / INDEX_FOLDER, ignore_errors=True)
        for name, file in list(_own_files(unpacked, unpacked.path)):
            place = home.path / ("config.restored.yaml" if keeps_config and file == unpacked.config_file else name)
            place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(file, place)
        return [space.folder.name for space in spaces]


def move_to_postgres(home: Home, settings: Settings, *, replace: bool) -> dict[str, int]:
    """Returns the rows copied, by space. The SQLite files stay."""
    if settings.database is None:
        raise Problem("The config has no `database` to move to.", next_step="Set it to postgresql://... first.")
    sources = [Sqlite(file.parent) for file in sorted(home.path.glob(f"spaces/*/{FILE_NAME}"))]
    if not sources:
        raise Problem(f"There is no SQLite database in {home.path}.", next_step="Check --home.")
    with roles.holding_all(home):
        targets = {source: _database(home, settings, source.folder.name) for source in sources}
        for source, target in targets.items():
            _refuse_if_needed(target, replace=replace)
            schema.bring_up_to_date(source)
        return {old.folder.name: sum(snapshot.replace_with(new, old).values()) for old, new in targets.items()}


def _database(home: Home, settings: Settings, space: str) -> Database:
    return locate(home.space_folder(space), settings.database.get_secret_value() if settings.database else None, space)


def _spaces(home: Home, settings: Settings) -> list[str]:
    """With those that the config no longer names."""
    return sorted({*settings.spaces, *(folder.name for folder in home.path.glob("spaces/*") if folder.is_dir())})


def _own_files(home: Home, backups: Path) -> Iterator[tuple[str, Path]]:
    for parent, folders, files in os.walk(home.path):
        paths = {name: Path(parent, name) for name in (*folders, *files)}
        names = {name: path.relative_to(home.path).as_posix() for name, path in paths.items()}
        folders[:] = [name for name in folders if not REBUILT.fullmatch(names[name]) and paths[name] != backups]
        for name in files:
            # A link in a sandbox's workspace could point at any file of the machine.
            is_ours = not paths[name].is_symlink() or paths[name] == home.config_file
            if is_ours and paths[name].is_file() and not REBUILT.fullmatch(names[name]):
                yield names[name], paths[name]


def _refuse_if_needed(target: Database, *, replace: bool) -> None:
    if target.shared and schema.version_of(target):
        with target.explaining(), closing((db := target.connect()).connection):
            if running := cluster.alive(db):
                raise Problem(
                    f"Yizhan is running on this database: {', '.join(running)}.", next_step="Stop every process first."
                )
    try:
        if replace or not snapshot.is_in_use(target):
            return
    except DatabaseDown:
        if target.shared:
            raise
    raise Problem(
        f"The space {target.folder.name} holds data already.", next_step="Add --replace to set that aside and go on."
    )


def _put(source: Sqlite, target: Database) -> None:
    if not isinstance(target, Sqlite):
        snapshot.replace_with(target, source)
        return
    if present := list(target.folder.glob(f"{FILE_NAME}*")):
        aside = target.folder / "replaced"
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(mode=0o700)
        for file in present:
            file.replace(aside / file.name)
    snapshot.copy_to_sqlite(source, target.folder)


@contextmanager
def _scratch(home: Home) -> Iterator[Home]:
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home.path) as folder:
        yield Home(Path(folder))


@contextmanager
def _saying(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(f"{what}: {error}.", next_step="Check the path, its permissions and the free space.") from None
