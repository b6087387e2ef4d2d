"""The job that keeps the directories in sync. There is none while no directory is set up."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import ClassVar

from yizhan.core.finding import Finding
from yizhan.core.frozen import frozen
from yizhan.jobs import work
from yizhan.jobs.job import RetryAt
from yizhan.plugin import Context, Db, Hooks, Job, JobHandler, JobSpec, Problem
from yizhan.plugins.directory.config import DirectorySettings


@frozen
class SyncDirectories(JobSpec):
    kind: ClassVar[str] = "directory.sync"

    @property
    def key(self) -> str:
        return self.kind


@dataclass
class Schedule:
    context: Context
    _followed: DirectorySettings | None = None

    @property
    def _settings(self) -> DirectorySettings:
        return self.context.settings().section(DirectorySettings)

    async def apply_config(self) -> None:
        """Syncs at a start, and whenever its keys change."""
        before, self._followed = self._followed, self._settings
        if self._settings != before and (
            self._settings.configured or await self.context.store.read(work.is_scheduled, SyncDirectories())
        ):
            await self.context.store.write(work.start_over, SyncDirectories(), self.context.clock.now())

    async def run(self, job: Job[SyncDirectories]) -> None:
        from yizhan.plugins.directory.service import sync

        if await sync(self.context):
            raise RetryAt(self.context.clock.now() + self._settings.sync_minutes * 60, "directories are kept in sync")

    async def check(self) -> AsyncIterator[Finding]:
        from yizhan.plugins.directory import service, tables

        context = self.context
        for kind in self._settings.configured:
            try:
                if (state := await context.store.read(tables.state, kind)).needs_confirming:
                    raise Problem(state.problem)
                yield Finding(
                    f"directory {kind}", "ok", service.summary(*await service.read(kind, context.settings(), context))
                )
            except Problem as problem:
                yield Finding(f"directory {kind}", "failed", str(problem))

    def join_by_email(self, db: Db) -> None:
        from yizhan.plugins.directory.applying import reconcile

        if self._settings.configured:
            reconcile(db)


def setup(context: Context) -> Hooks:
    if context.simulated:
        return Hooks()
    schedule = Schedule(context)
    return Hooks(
        jobs=[JobHandler(SyncDirectories, schedule.run)],
        on_config=[schedule.apply_config],
        checks=[schedule.check],
        on_verified_email=[schedule.join_by_email],
    )
