"""Repeats a space's erasures in the home's copies of it: backups, and data that was set aside. This blocks."""

import asyncio
import logging
import mmap
import shutil
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from yizhan.app import backup_files, erasure_log
from yizhan.app.runtime import open_runtime
from yizhan.config.home import Home
from yizhan.config.live import LiveConfig
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.secrets import Secrets
from yizhan.db import archives, snapshot
from yizhan.db.database import Database, DatabaseDamaged, Sqlite, check_integrity
from yizhan.db.tables import erasures
from yizhan.db.tables.erasures import Erasures
from yizhan.db.upgrade import is_current
from yizhan.plugin_system.discovery import installed_plugins
from yizhan.plugin_system.storage import schemas_of
from yizhan.privacy import kernel_rows as personal
from yizhan.privacy.personal_data import PersonalDataService

MADE_BEFORE = "erasures.json"
"""Beside a database that was set aside: the erasures that it had, in case it is too damaged to tell."""

log = logging.getLogger(__name__)


def erase_in_scratch(home: Home, config: LiveConfig, scratch: Home, space: str, wanted: Erasures) -> int:
    """Makes those that an unpacked copy lacks, with each feature's own code. Returns how many it lacked."""
    copy = Sqlite(scratch.space_folder(space))
    lacking = erasures.missing(wanted, erasure_log.made_in(copy) or {})

    async def erase() -> None:
        async with open_runtime(home, Secrets(), settings=config, scratch=scratch.path) as runtime:
            opened = await runtime.space(space)
            await opened.store.write(PersonalDataService(opened.store, opened.clock, opened.hooks).apply, lacking)

    if lacking:
        asyncio.run(erase())
        personal.compact(copy)
    return len(lacking)


@frozen
class BackupEraser:
    home: Home
    config: LiveConfig
    database: Database
    """The one in use."""

    def record(self) -> None:
        with backup_files.lock(self.home):
            erasure_log.update(self.home, self.database)

    def erase(self) -> None:
        """A copy that fails does not keep the others from being done."""
        with backup_files.lock(self.home):
            wanted = erasure_log.update(self.home, self.database)
            if not wanted:
                return
            work: dict[object, Callable[[Erasures], None]] = {
                **{each.schema or each.folder: partial(self._erase_database, each) for each in self._databases()},
                **{each: partial(self._erase_archive, each) for each in self._archives()},
            }
            failures = []
            for name, erase in work.items():
                try:
                    erase(wanted)
                except (Problem, OSError) as error:
                    failures.append(f"{name} ({error.what if isinstance(error, Problem) else describe(error)})")
        if failures:
            raise Problem(
                "Erased people may still be in {failures}.",
                next_step="Delete that copy or remove the cause. It is tried again with each scheduled backup.",
                failures="; ".join(failures),
            )

    def know(self, identity: str) -> bool:
        """Whether any may hold something on this account."""
        with backup_files.lock(self.home):
            return any(_may_know(each, identity) for each in self._databases()) or any(
                self._archive_knows(each, identity) for each in self._archives()
            )

    @property
    def _space(self) -> str:
        return self.database.folder.name

    def _databases(self) -> list[Database]:
        """After a move to PostgreSQL, the SQLite files are copies too."""
        files = Sqlite(self.database.folder)
        return [self.database.set_aside(), *([files, files.set_aside()] if self.database.shared else [])]

    def _archives(self) -> list[Path]:
        backups = backup_files.backups_in(backup_files.backups_folder(self.home, self.config()))
        return [*backups, *self.database.folder.glob("before-upgrade-*.zip")]

    def _archive_knows(self, path: Path, identity: str) -> bool:
        with backup_files.scratch_home(self.home) as scratch:
            try:
                archives.unpack(path, scratch)
            except Problem:
                return False
            return _may_know(Sqlite(scratch.space_folder(self._space)), identity)

    def _erase_archive(self, path: Path, wanted: Erasures) -> None:
        made = archives.erasures_in(path, self._space)
        if made is None or not (lacking := erasures.missing(wanted, made)):
            return
        with backup_files.scratch_home(self.home) as scratch:
            spaces, copy = archives.unpack(path, scratch), Sqlite(scratch.space_folder(self._space))
            # Erasing upgrades it, and an older version could then no longer restore it.
            current = is_current(copy, schemas_of(installed_plugins()))
            if not current and not any(_may_know(copy, each) for each in lacking):
                return
            erase_in_scratch(self.home, self.config, scratch, self._space, wanted)
            archives.write_archive(path, spaces, dict(backup_files.own_files(scratch, scratch.path)))

    def _erase_database(self, database: Database, wanted: Erasures) -> None:
        with backup_files.scratch_home(self.home) as scratch:
            copy = Sqlite(scratch.space_folder(self._space))
            try:
                made = erasure_log.made_in(database)
                if made is None or not erasures.missing(wanted, made):
                    return
                with database.explaining():
                    snapshot.copy_to_sqlite(database, copy.folder)
                with copy.explaining(), closing((db := copy.connect()).connection):
                    check_integrity(db)
            except DatabaseDamaged:
                if not isinstance(database, Sqlite):
                    raise
                _drop_damaged(database, wanted)
                return
            erase_in_scratch(self.home, self.config, scratch, self._space, wanted)
            if isinstance(database, Sqlite):
                for file in set(database.files()) - {database.file}:
                    file.unlink()
                shutil.move(copy.file, database.file)
            else:
                snapshot.replace_with(database, copy, keep_old=False)


def _drop_damaged(database: Sqlite, wanted: Erasures) -> None:
    """Nothing can be erased from it, so it goes if it names someone who was erased after it was set aside."""
    lacking = erasures.missing(wanted, erasure_log.read(database.folder / MADE_BEFORE))
    if any(_names(database, identity) for identity in lacking):
        for file in database.files():
            file.unlink()
        log.warning("The damaged database in %s held someone who has been erased, and was deleted.", database.folder)


def _may_know(database: Database, identity: str) -> bool:
    try:
        if erasure_log.made_in(database) is None:
            return False
        with database.explaining(), closing((db := database.connect()).connection):
            return personal.is_known(db, identity)
    except DatabaseDamaged:
        return isinstance(database, Sqlite) and _names(database, identity)


def _names(database: Sqlite, identity: str) -> bool:
    for file in database.files():
        if file.stat().st_size:
            with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                if data.find(identity.encode()) >= 0:
                    return True
    return False
