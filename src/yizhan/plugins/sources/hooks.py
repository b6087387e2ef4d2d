"""A job for each source, and what `yizhan doctor` says of it."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import ClassVar

from yizhan.core.finding import Finding
from yizhan.core.frozen import frozen
from yizhan.jobs import work
from yizhan.jobs.job import RetryAt
from yizhan.plugin import Context, Db, Hooks, Job, JobHandler, JobSpec, Problem
from yizhan.plugins.sources import service, tables


@frozen
class SyncSource(JobSpec):
    kind: ClassVar[str] = "sources.sync"
    name: str

    @property
    def key(self) -> str:
        return self.name


def sync_now(db: Db, name: str, now: float) -> None:
    """One that is under way is cut off, and what it had done is not done again."""
    work.start_over(db, SyncSource(name), now)


@dataclass
class Schedule:
    context: Context
    _followed: dict[str, object] = field(default_factory=dict)

    async def apply_config(self) -> None:
        """Syncs at a start, and whenever a key that bears on a source changes."""
        context = self.context
        groups = set(context.settings().people.groups)
        wanted: dict[str, object] = {name: (each, groups) for name, each in service.configured(context).items()}
        before, self._followed = self._followed, wanted
        for name in await service.names(context):
            if name not in wanted or wanted[name] != before.get(name):
                await context.store.write(sync_now, name, context.clock.now())

    async def run(self, job: Job[SyncSource]) -> None:
        if wait := await service.sync(self.context, job.work.name):
            raise RetryAt(self.context.clock.now() + wait, "the source is kept in sync")

    async def check(self) -> AsyncIterator[Finding]:
        context = self.context
        states = await context.store.read(tables.every_state)
        sources = {service.PREFIX + name: each for name, each in service.configured(context).items()}
        for top in sorted(sources.keys() | states.keys()):
            name, state = f"source {top.removeprefix(service.PREFIX)}", states.get(top, tables.SyncState())
            try:
                if top in sources:
                    await service.try_out(context, sources[top], context.settings())
                if state.problem:
                    raise Problem("Its last sync failed: {problem}", problem=state.problem)
            except Problem as problem:
                yield Finding(name, "failed", str(problem))
                continue
            counts = await context.store.read(tables.counts, top)
            if state.synced_at is None:
                yield Finding(name, "note", "Not synced yet. Start the server, or run `yizhan sources sync`.")
            elif counts.withheld or counts.failed:
                yield Finding(name, "note", f"{counts}. See `yizhan sources list`.")
            else:
                yield Finding(name, "ok", str(counts))


def setup(context: Context) -> Hooks:
    if context.simulated:
        return Hooks()
    schedule = Schedule(context)
    return Hooks(
        jobs=[JobHandler(SyncSource, schedule.run)], on_config=[schedule.apply_config], checks=[schedule.check]
    )
