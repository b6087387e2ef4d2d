"""The jobs that look after a home: scheduled backups, and the removal of old records."""

import asyncio
import logging
from dataclasses import dataclass

from yizhan.app.space import Space
from yizhan.config.home import MAIN_SPACE
from yizhan.core.clock import DAY
from yizhan.core.errors import Problem
from yizhan.jobs import work as jobs
from yizhan.jobs.job import Job
from yizhan.store import notes
from yizhan.store.db import Db

UNUSED_FILES_KEPT = 7 * DAY
FILES_AT_ONCE = 50
NOTES = "upkeep"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chore(jobs.Work):
    @property
    def key(self) -> str:
        return self.kind


@dataclass(frozen=True)
class BackUp(Chore):
    kind = "backup"


@dataclass(frozen=True)
class Prune(Chore):
    kind = "prune"


@dataclass
class Upkeep:
    space: Space
    _prune_after: float = 0.0

    async def follow_config(self) -> None:
        if self.space.name == MAIN_SPACE and self.space.settings().backup.every_hours:
            await self.space.store.write(self._schedule_backup)

    async def back_up(self, job: Job[BackUp]) -> None:
        from yizhan.app.backups import back_up

        settings, now = self.space.settings(), self.space.clock.now()
        if not settings.backup.every_hours:
            return
        # The next is scheduled first, so that a dead letter does not end the series.
        await job.commit(notes.put, NOTES, job.work.kind, repr(now))
        await job.commit(self._schedule_backup)
        try:
            path = await asyncio.to_thread(back_up, self.space.home, settings, now)
        except Problem as problem:
            # As DatabaseDown, a damaged database would be copied again every two seconds.
            raise Problem(str(problem)) from None
        log.info("Backed up to %s.", path)

    def prune_daily(self, db: Db, *_: object) -> None:
        """After each turn, so that a home where nothing happens does no work."""
        now = self.space.clock.now()
        if now < self._prune_after or self.space.simulated:
            return
        last = notes.get(db, NOTES, Prune.kind)
        if last is None or float(last) + DAY <= now:
            notes.put(db, NOTES, Prune.kind, repr(now))
            if last is not None:
                jobs.add(db, Prune(), now)
            last = repr(now)
        self._prune_after = float(last) + DAY

    async def prune(self, job: Job[Prune]) -> None:
        from yizhan.store import retention

        now = self.space.clock.now()
        for table, days in self.space.settings().retention:
            while days and await job.commit(retention.remove_some, table, now - days * DAY):
                continue
        unused, seen = await self.space.store.read(retention.unused_blobs, now - UNUSED_FILES_KEPT)
        for start in range(0, len(unused), FILES_AT_ONCE):
            await job.commit(retention.remove_blobs, unused[start : start + FILES_AT_ONCE], seen)

    def _schedule_backup(self, db: Db) -> None:
        now, last = self.space.clock.now(), notes.get(db, NOTES, BackUp.kind)
        if hours := self.space.settings().backup.every_hours:
            jobs.add(db, BackUp(), now, due=now if last is None else float(last) + hours * 3600)
