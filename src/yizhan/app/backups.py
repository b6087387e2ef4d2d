"""Backs a home up while it runs, and restores or moves one that is stopped. The functions here block."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from yizhan.app import backup_erasure, backup_files, erasure_log
from yizhan.app.backup_files import backups_folder, own_files, scratch_home
from yizhan.app.runtime import load_config
from yizhan.config.home import INDEX_FOLDER, Home
from yizhan.config.live import LiveConfig
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.secrets import Secrets
from yizhan.db import schema, snapshot
from yizhan.db.archives import unpack, write_archive
from yizhan.db.database import FILE_NAME, Database, DatabaseDown, Sqlite
from yizhan.db.locate import locate
from yizhan.db.upgrade import upgrade_schema
from yizhan.jobs import roles
from yizhan.privacy import kernel_rows as personal

SPARE_BYTES = 200 << 20
"""What a backup leaves free, so that messages can still be stored while it is made."""


def back_up(home: Home, settings: Settings, now: float, to: Path | None = None) -> Path:
    """Without `to` it goes among the others, and the oldest are then removed to keep within the bounds."""
    folder = backups_folder(home, settings)
    path = to or folder
    if to is None or to.is_dir():
        path /= backup_files.name_at(now)
    elif to.exists():
        raise Problem("{to} exists already.", next_step="Choose another name.", to=to)
    databases = [_database(home, settings, name) for name in _spaces(home, settings)]
    with _saying(Phrase("The backup could not be written to {path}", path=path)), backup_files.lock(home):
        files = dict(own_files(home, folder))
        _check_room(path.parent, databases, files)
        write_archive(path, filter(schema.version_of, databases), files)
        if to is None:
            backup_files.prune_backups(path, settings.backup)
    return path


def _check_room(folder: Path, databases: list[Database], files: dict[str, Path]) -> None:
    """For the archive before compression, and beside it a copy of the largest space."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    sizes = [database.size() for database in databases]
    needed = sum(sizes) + max(sizes) + sum(file.stat().st_size for file in files.values() if file.exists())
    if (free := shutil.disk_usage(folder).free) < needed + SPARE_BYTES:
        raise Problem(
            "A backup needs {needed} MiB free in {folder}, which has {free}.",
            next_step="Make room, or set `backup.folder` to another disk.",
            needed=needed + SPARE_BYTES >> 20,
            folder=folder,
            free=free >> 20,
        )


def erase_from_copies(home: Home, config: LiveConfig) -> None:
    """For every space. In a cluster, another machine may have dealt with an erasure, and only in its own home."""
    for name in _spaces(home, config()):
        backup_erasure.BackupEraser(home, config, _database(home, config(), name)).erase()


def restore(home: Home, archive: Path, secrets: Secrets, *, replace: bool) -> dict[str, int]:
    """Returns the spaces restored, each with how many accounts were erased from it again.

    A home keeps any config.yaml it has, which decides the database to fill.
    """
    with (
        roles.holding_all(home),
        _saying(Phrase("The backup could not be restored")),
        backup_files.lock(home),
        scratch_home(home) as unpacked,
    ):
        for space in (spaces := unpack(archive, unpacked)):
            upgrade_schema(space)
        keeps_config = home.config_file.exists()
        config = load_config(home if keeps_config else unpacked, secrets)
        targets = [_database(home, config(), space.folder.name) for space in spaces]
        for target in targets:
            _refuse_if_needed(target, replace=replace)
        erased = {}
        for target in targets:
            name = target.folder.name
            erased[name] = backup_erasure.erase_in_scratch(
                home, config, unpacked, name, erasure_log.update(home, target)
            )
        for space, target in zip(spaces, targets, strict=True):
            _put(home, Sqlite(space.folder), target)
            erasure_log.update(home, target)
            shutil.rmtree(target.folder / INDEX_FOLDER, ignore_errors=True)
        for name, file in list(own_files(unpacked, unpacked.path)):
            place = home.path / ("config.restored.yaml" if keeps_config and file == unpacked.config_file else name)
            place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(file, place)
        return erased


def move_to_postgres(home: Home, settings: Settings, *, replace: bool) -> dict[str, int]:
    """Returns the rows copied, by space. The SQLite files stay."""
    if settings.database is None:
        raise Problem("The config has no `database` to move to.", next_step="Set it to postgresql://... first.")
    sources = [Sqlite(file.parent) for file in sorted(home.path.glob(f"spaces/*/{FILE_NAME}"))]
    if not sources:
        raise Problem("There is no SQLite database in {path}.", next_step="Check --home.", path=home.path)
    with roles.holding_all(home):
        targets = {source: _database(home, settings, source.folder.name) for source in sources}
        for source, target in targets.items():
            _refuse_if_needed(target, replace=replace)
            upgrade_schema(source)
        return {old.folder.name: sum(snapshot.replace_with(new, old).values()) for old, new in targets.items()}


def _database(home: Home, settings: Settings, space: str) -> Database:
    return locate(home.space_folder(space), settings.database.get_secret_value() if settings.database else None, space)


def _spaces(home: Home, settings: Settings) -> list[str]:
    """With those that the config no longer names."""
    return sorted({*settings.spaces, *(folder.name for folder in home.path.glob("spaces/*") if folder.is_dir())})


def _refuse_if_needed(target: Database, *, replace: bool) -> None:
    if target.shared:
        from yizhan.cluster.member import processes

        if running := [process.name for process in processes(target)]:
            raise Problem(
                "Yizhan is running on this database: {running}.",
                next_step="Stop every process first.",
                running=", ".join(running),
            )
    try:
        if replace or not snapshot.is_in_use(target):
            return
    except DatabaseDown:
        if target.shared:
            raise
    raise Problem(
        "The space {name} holds data already.",
        next_step="Add --replace to set that aside and go on.",
        name=target.folder.name,
    )


def _put(home: Home, source: Sqlite, target: Database) -> None:
    if not isinstance(target, Sqlite):
        snapshot.replace_with(target, source)
        return
    if target.file.exists():
        # A scrub that was still waiting would never reach it.
        with suppress(DatabaseDown):
            personal.compact(target)
    if present := target.files():
        aside = target.set_aside().folder
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(mode=0o700)
        for file in present:
            file.replace(aside / file.name)
        erasure_log.write(aside / backup_erasure.MADE_BEFORE, erasure_log.read(home.erasures_file(target.folder.name)))
    snapshot.copy_to_sqlite(source, target.folder)


@contextmanager
def _saying(what: Phrase) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(
            "{what:phrase}: {reason:phrase}.",
            next_step="Check the path, its permissions and the free space.",
            what=what,
            reason=error,
        ) from None
