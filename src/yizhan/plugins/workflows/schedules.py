"""Starts workflows at the times that `flows.schedules` gives. Each schedule is one job, due at its next time."""

import asyncio
import json
import logging
from datetime import datetime

from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.db.tables import key_value
from yizhan.identity.tables import chats
from yizhan.jobs import work as jobs
from yizhan.pipeline import outbox
from yizhan.plugin import Db, Job, Phrase, Problem, escape
from yizhan.plugins.workflows import service
from yizhan.plugins.workflows.config import FlowSettings, ScheduleSettings
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.graph import Graph
from yizhan.plugins.workflows.values import checked_inputs
from yizhan.privacy.known_people import space_of

NOTE = ("flows", "schedules")
"""The times of each schedule that has a job."""
NOT_STARTED = Phrase("The schedule {name} could not start its workflow. {why}")

log = logging.getLogger(__name__)


@frozen
class StartScheduledFlow(jobs.JobSpec):
    kind = "flow-schedule"
    name: str
    at: float = 0.0

    @property
    def key(self) -> str:
        return self.name


@frozen
class Schedules:
    flows: FlowFolder
    space: str
    settings: CurrentSettings
    clock: Clock

    def apply_config(self, db: Db) -> None:
        """A schedule that has not changed keeps its job, so a time that passed while we were down is made up once."""
        settings, stored = self.settings(), json.loads(key_value.get(db, *NOTE) or "{}")
        wanted = {name: [each.cron, settings.timezone] for name, each in self._ours(settings).items()}
        for name in stored:
            if stored[name] != wanted.get(name):
                jobs.cancel(db, StartScheduledFlow(name))
        for name in wanted:
            if not jobs.is_scheduled(db, StartScheduledFlow(name)):
                self._add_next(db, settings, name)
        if wanted != stored:
            key_value.put(db, *NOTE, json.dumps(wanted))

    async def tick(self, job: Job[StartScheduledFlow]) -> None:
        settings = self.settings()
        if (schedule := self._ours(settings).get(job.work.name)) is None:
            return
        try:
            graph: Graph | Problem = await asyncio.to_thread(self._load, schedule)
        except Problem as problem:
            log.error("The schedule %s could not start its workflow: %s", job.work.name, problem)
            graph = problem
        await job.finish(self._start, settings, job.work, graph)

    def replan(self, db: Db, tick: StartScheduledFlow, _now: float) -> None:
        """After the clock was set back, as a schedule waits for a date and not for a delay."""
        jobs.cancel(db, tick)
        if tick.name in self._ours(settings := self.settings()):
            self._add_next(db, settings, tick.name)

    def _load(self, schedule: ScheduleSettings) -> Graph:
        graph = self.flows.load(schedule.flow)
        checked_inputs(graph, schedule.inputs)
        return graph

    def _start(self, db: Db, settings: Settings, tick: StartScheduledFlow, graph: Graph | Problem) -> None:
        schedule, now = settings.section(FlowSettings).schedules[tick.name], self.clock.now()
        origin = service.Origin(f"schedule:{tick.name}:{tick.at}", schedule.run_as, schedule.chat or schedule.run_as)
        if isinstance(graph, Graph):
            service.start(db, graph, schedule.inputs, origin, now)
        else:
            language = chats.get(db, origin.starter).language or settings.language
            text = NOT_STARTED.say(language, name=escape(tick.name), why=escape(graph.phrase.say(language)))
            outbox.post(db, origin.starter, text, now, cause=origin.cause)
        self._add_next(db, settings, tick.name)

    def _add_next(self, db: Db, settings: Settings, name: str) -> None:
        from cronsim import CronSim

        now = self.clock.now()
        times = CronSim(settings.section(FlowSettings).schedules[name].cron, datetime.fromtimestamp(now, settings.zone))
        if found := next(times, None):
            jobs.add(db, StartScheduledFlow(name, found.timestamp()), now, due=found.timestamp())

    def _ours(self, settings: Settings) -> dict[str, ScheduleSettings]:
        schedules = settings.section(FlowSettings).schedules
        return {name: each for name, each in schedules.items() if space_of(settings, each.run_as) == self.space}
