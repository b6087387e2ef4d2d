"""Workflows, and what starts them."""

from functools import cache
from typing import TYPE_CHECKING

from yizhan.app.space import Space
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.jobs.job import Job, JobHandler
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.pipeline.scheduled_access import access_denied
from yizhan.plugins.knowledge.gaps_tool import gaps_tool
from yizhan.plugins.workflows import service, tables, views
from yizhan.plugins.workflows.chat import FlowChat
from yizhan.plugins.workflows.progress import DiscardRun, RunNode, TimeOutRun
from yizhan.plugins.workflows.schedules import Schedules, StartScheduledFlow
from yizhan.plugins.workflows.webhooks import Webhooks

if TYPE_CHECKING:
    from yizhan.plugins.workflows.runner import NodeRunner


def build(space: Space) -> Feature:
    home, store, settings, clock = space.home, space.store, space.settings, space.clock
    talk, schedules = FlowChat(home, store, settings), Schedules(home, space.name, settings, clock)

    def starter_shut_out(db: Db, run: tables.Run) -> Verdict | None:
        by_operator = run.cause.startswith(("schedule:", "webhook:", "sensor:"))
        return access_denied(settings, db, run.starter, run.chat, clock.now(), by_operator=by_operator)

    @cache
    def runner() -> "NodeRunner":
        from yizhan.app.wiring.tools import sandbox_of
        from yizhan.plugins.workflows.runner import NodeRunner
        from yizhan.plugins.workspace.tools import Workspaces

        return NodeRunner(
            store,
            settings,
            clock,
            space.secrets,
            space.toolbox,
            space.agent,
            Workspaces(sandbox_of(space)),
            starter_shut_out,
        )

    async def time_out(job: Job[TimeOutRun]) -> None:
        await job.finish(service.time_out, settings(), job.work.run, clock.now())

    async def discard(job: Job[DiscardRun]) -> None:
        await job.finish(service.remove, job.work.run, clock.now())

    async def apply_config() -> None:
        await store.write(schedules.apply_config)
        for run in await store.read(tables.at_terminals):
            from yizhan.plugins.workflows.terminal import adopt

            await adopt(space, run.id)

    async def close() -> None:
        if runner.cache_info().currsize:
            await runner().templates.close()

    return Feature(
        commands=[talk.command],
        tools=[*talk.tools, gaps_tool(store, lambda: space.answers)],
        webhooks=[("flows", Webhooks(home, store, settings, clock))],
        jobs=[
            JobHandler(RunNode, lambda job: runner().run(job), on_dead=lambda *dead: runner().give_up(*dead)),
            JobHandler(TimeOutRun, time_out),
            JobHandler(DiscardRun, discard),
            JobHandler(StartScheduledFlow, schedules.tick),
        ],
        on_config=[apply_config],
        closers=[close],
        personal_data=[
            PersonalData("workflow_runs", views.export, lambda db, who: service.erase(db, who, clock.now()))
        ],
    )
