"""The job that syncs a space's wikis. There is none while there is nothing to sync or to take away."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import ClassVar

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.db.store import Store
from yizhan.jobs import work
from yizhan.jobs.job import RetryAt
from yizhan.plugin import Job
from yizhan.plugins.office.config import OfficeSettings, SyncedSource


@frozen
class SyncWikis(work.JobSpec):
    kind: ClassVar[str] = "sync_wikis"

    @property
    def key(self) -> str:
        return self.kind


@dataclass
class WikiSchedule:
    space: str
    store: Store
    settings: CurrentSettings
    clock: Clock
    sync: Callable[[list[SyncedSource]], Awaitable[None]]
    _followed: object = None

    async def apply_config(self) -> None:
        """Syncs at a start, and whenever a key that bears on it changes."""
        settings, sources = self.settings(), self._sources()
        bearing = (sources, settings.section(OfficeSettings), set(settings.people.groups)) if sources else ()
        before, self._followed = self._followed, bearing
        if bearing != before and (bearing or before or await self.store.read(work.is_scheduled, SyncWikis())):
            await self.store.write(work.start_over, SyncWikis(), self.clock.now())

    async def run(self, job: Job[SyncWikis]) -> None:
        await self.sync(sources := self._sources())
        if sources:
            raise RetryAt(
                self.clock.now() + self.settings().section(OfficeSettings).sync_hours * 3600,
                "the wikis are kept in sync",
            )

    def _sources(self) -> list[SyncedSource]:
        return [source for source in self.settings().section(OfficeSettings).sync if source.space == self.space]
