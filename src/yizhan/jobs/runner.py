"""Runs one claimed job, and records how it ended: done, to be tried again, or a dead letter."""

import asyncio
import logging
from collections.abc import Mapping

from yizhan.core.clock import Clock
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.secrets import Secrets
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs.backoff import backoff
from yizhan.jobs.job import DATABASE_RETRY, AnyJobHandler, Job, RetryAt, Superseded, is_outage
from yizhan.jobs.tables import jobs as rows
from yizhan.jobs.work import wake_topic

log = logging.getLogger(__name__)


@frozen
class JobRunner:
    handlers: Mapping[str, AnyJobHandler]
    store: Store
    clock: Clock
    secrets: Secrets

    async def run(self, row: rows.JobRow) -> bool:
        """False if it is done, and nothing is left in its lane."""
        try:
            handler = self.handlers[row.kind]
            job = Job(handler.work(**row.payload), row, self.store)
            await handler.run(job)
            if not job.finished:
                # With a lane, the next job in it must be seen and woken, even if it is being added just now.
                await job.finish_in(None if row.lane else (), lambda _: None)
            return job.others_wait
        except Superseded:
            pass
        except Exception as error:  # noqa: BLE001 (a job is supervised here)
            if not await self._record(row, error, with_hook=True):
                # The hook may need the very page that is damaged.
                await self._record(row, error, with_hook=False)
                if handler.on_unrecorded:
                    handler.on_unrecorded(handler.work(**row.payload))
        return True

    async def _record(self, row: rows.JobRow, error: Exception, *, with_hook: bool) -> bool:
        """The job stays claimed until its failure is on record, however long the database is away."""
        # Putting a job off, as pacing does for most sends, changes only its own row.
        locks = () if isinstance(error, RetryAt) else None
        while True:
            try:
                await self.store.write_in(locks, self._release, row, error, with_hook)
            except Exception as failure:  # noqa: BLE001 (a job is supervised here)
                if not is_outage(failure):
                    cause = self.secrets.scrub(describe(failure))
                    log.error("The failure of job %d (%s) could not be recorded: %s", row.id, row.kind, cause)
                    return False
                await asyncio.sleep(DATABASE_RETRY)
            else:
                return True

    def _release(self, db: Db, row: rows.JobRow, error: Exception, with_hook: bool) -> None:
        now, handler = self.clock.now(), self.handlers[row.kind]
        reason = self.secrets.scrub(str(error) if isinstance(error, RetryAt) else describe(error))
        failures = row.failures + 1
        db.signal(wake_topic(row.queue))
        if isinstance(error, RetryAt) or is_outage(error):
            due = error.due if isinstance(error, RetryAt) else now + DATABASE_RETRY
            rows.release_job(db, row, "waiting", now, due=due, failures=row.failures, error=reason)
        elif not isinstance(error, Problem) and failures < handler.attempts:
            log.warning("Job %d (%s) failed and will be tried again: %s", row.id, row.kind, reason, exc_info=error)
            rows.release_job(db, row, "waiting", now, due=now + backoff(failures), failures=failures, error=reason)
        elif rows.release_job(db, row, "failed", now, due=now, failures=failures, error=reason):
            rows.advance_lane(db, row.lane)
            if with_hook and handler.on_dead:
                handler.on_dead(db, handler.work(**row.payload), reason)
            log.error("Job %d (%s) is a dead letter: %s See `yizhan dead list`.", row.id, row.kind, reason)
