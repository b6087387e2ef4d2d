"""The jobs that look after a home: the schedule of backups, and the removal of old and deleted records."""

import asyncio
from dataclasses import dataclass
from functools import partial

from yizhan.app.index_scrubbing import scrub_indexes
from yizhan.config.home import MAIN_SPACE
from yizhan.core.clock import DAY
from yizhan.db.connection import Db
from yizhan.db.tables import blobs, key_value
from yizhan.jobs import work as jobs
from yizhan.jobs.clock_jumps import earliest_now
from yizhan.jobs.job import Job, RetryAt
from yizhan.pipeline import scrubbing
from yizhan.pipeline.scrubbing import NOTES, CleanupJob, Scrub, SweepFiles
from yizhan.plugin_system.context import Context
from yizhan.privacy import kernel_rows as personal
from yizhan.privacy import retention

UNUSED_FILES_KEPT = 7 * DAY
FILES_AT_ONCE = 50
FIRST_BACKUP_AFTER = 3600
"""A new home has nothing to keep yet."""
SCRUB_RETRY = 30


@dataclass(frozen=True)
class BackUp(CleanupJob):
    kind = "backup"


@dataclass(frozen=True)
class Prune(CleanupJob):
    kind = "prune"


@dataclass
class Maintenance:
    space: Context
    _prune_after: float = 0.0

    async def apply_config(self) -> None:
        if self.space.name == MAIN_SPACE and self.space.settings().backup.every_hours:
            await self.space.store.write(self.schedule_backup)

    async def scrub(self) -> bool:
        """False if something was reading the database all the while, so that its log could not be emptied."""
        await self._remove_files(blobs.RELEASED + 1)
        await scrub_indexes(self.space)
        return await asyncio.to_thread(personal.compact, self.space.store.database)

    async def scrub_as_asked(self, job: Job[Scrub]) -> None:
        await job.commit(scrubbing.note_run, job.work, self.space.clock.now())
        if not self.space.simulated and not await self.scrub():
            raise RetryAt(self.space.clock.now() + SCRUB_RETRY, "The database's log is in use.")

    async def sweep_files(self, _: Job[SweepFiles]) -> None:
        await self._remove_files(blobs.RELEASED + 1)

    def prune_daily(self, db: Db, *_: object) -> None:
        """After each turn, so that a home where nothing happens does no work."""
        now = self.space.clock.now()
        if now < self._prune_after <= now + DAY or self.space.simulated:
            return
        last = key_value.get(db, NOTES, Prune.kind)
        if last is None or not float(last) <= now < float(last) + DAY:
            key_value.put(db, NOTES, Prune.kind, repr(now))
            if last is not None:
                jobs.add(db, Prune(), now, background=True)
            last = repr(now)
        db.after_commit(partial(setattr, self, "_prune_after", float(last) + DAY))

    async def prune(self, job: Job[Prune]) -> None:
        now = await self.space.store.read(earliest_now, self.space.clock.now())
        for table, days in self.space.settings().retention:
            while days and await job.commit(retention.remove_some, table, now - days * DAY):
                continue
        await self._remove_files(now - UNUSED_FILES_KEPT)

    async def _remove_files(self, before: float) -> None:
        seen = await self.space.store.write(retention.last_ids)
        unused = await self.space.store.read(retention.unused_blobs, before)
        for start in range(0, len(unused), FILES_AT_ONCE):
            await self.space.store.write(retention.remove_blobs, unused[start : start + FILES_AT_ONCE], seen, before)

    def schedule_backup(self, db: Db) -> None:
        now, last = self.space.clock.now(), key_value.get(db, NOTES, BackUp.kind)
        if hours := self.space.settings().backup.every_hours:
            if last is not None and float(last) <= now:
                jobs.add(db, BackUp(), now, due=float(last) + hours * 3600)
            elif not jobs.is_scheduled(db, BackUp()):
                jobs.add(db, BackUp(), now, due=now + min(FIRST_BACKUP_AFTER, hours * 3600))
