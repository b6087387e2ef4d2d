"""The jobs that make backups and erase from them. Erasing opens a runtime, so the server adds them and not a hook."""

import asyncio
import logging

from yizhan.app.backup_erasure import BackupEraser
from yizhan.app.backups import back_up, erase_from_copies
from yizhan.app.maintenance import BackUp, Maintenance
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.db.tables import key_value
from yizhan.jobs.job import AnyJobHandler, Job, JobHandler, RetryAt
from yizhan.pipeline import scrubbing
from yizhan.pipeline.scrubbing import NOTES, EraseFromCopies
from yizhan.plugin_system.context import Context

log = logging.getLogger(__name__)


def job_handlers(space: Context) -> list[AnyJobHandler]:
    """All that a dispatcher of this space needs."""
    backups = BackupJobs(space)
    return [
        *space.hooks.jobs,
        JobHandler(BackUp, backups.back_up),
        JobHandler(EraseFromCopies, backups.erase_from_copies),
    ]


@frozen
class BackupJobs:
    space: Context

    async def back_up(self, job: Job[BackUp]) -> None:
        settings, now = self.space.settings(), self.space.clock.now()
        if not settings.backup.every_hours:
            return
        # The next is scheduled first, so that a dead letter does not end the series.
        await job.commit(key_value.put, NOTES, job.work.kind, repr(now))
        await job.commit(Maintenance(self.space).schedule_backup)
        try:
            path = await asyncio.to_thread(back_up, self.space.home, settings, now)
        except Problem as problem:
            # A DatabaseDown would be retried, and the whole database copied again every two seconds.
            raise Problem(str(problem)) from None
        log.info("Backed up to %s.", path)
        await asyncio.to_thread(erase_from_copies, self.space.home, self.space.settings)

    async def erase_from_copies(self, job: Job[EraseFromCopies]) -> None:
        if self.space.simulated:
            return
        await asyncio.to_thread(lambda: self.copies().record())
        now, due = self.space.clock.now(), await self.space.store.read(scrubbing.allowed_from, job.work)
        if now < due <= now + scrubbing.INTERVAL:
            raise RetryAt(due, "The copies were rewritten a moment ago.")
        await job.commit(scrubbing.note_run, job.work, now)
        await asyncio.to_thread(self.copies().erase)

    def copies(self) -> BackupEraser:
        return BackupEraser(self.space.home, self.space.settings, self.space.store.database)
