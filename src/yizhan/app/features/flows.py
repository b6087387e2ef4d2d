"""Workflows, and what starts them."""

from functools import cache
from typing import TYPE_CHECKING

from yizhan.app.space import Space
from yizhan.core.verdict import Verdict
from yizhan.flows import runs, views
from yizhan.flows.progress import Discard, Overdue, RunNode
from yizhan.flows.schedules import Schedules, Tick
from yizhan.flows.talk import Talk
from yizhan.flows.webhooks import Webhooks
from yizhan.jobs.job import Handler, Job
from yizhan.store import flows
from yizhan.store.db import Db
from yizhan.tools.gaps import gaps_tool
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.screens.standing import shut_out

if TYPE_CHECKING:
    from yizhan.flows.runner import Runner


def build(space: Space) -> Feature:
    home, store, settings, clock = space.home, space.store, space.settings, space.clock
    talk, schedules = Talk(home, store, settings), Schedules(home, space.name, settings, clock)

    def starter_shut_out(db: Db, run: flows.Run) -> Verdict | None:
        by_operator = run.cause.startswith(("schedule:", "webhook:", "sensor:"))
        return shut_out(settings, db, run.starter, run.chat, clock.now(), by_operator=by_operator)

    @cache
    def runner() -> "Runner":
        from yizhan.app.features.tools import sandbox_of
        from yizhan.flows.runner import Runner
        from yizhan.tools.workspace import Workspaces

        return Runner(
            store,
            settings,
            clock,
            space.secrets,
            space.toolbox,
            space.agent,
            Workspaces(sandbox_of(space)),
            starter_shut_out,
        )

    async def time_out(job: Job[Overdue]) -> None:
        await job.finish(runs.time_out, settings(), job.work.run, clock.now())

    async def discard(job: Job[Discard]) -> None:
        await job.finish(runs.remove, job.work.run, clock.now())

    async def follow_config() -> None:
        await store.write(schedules.follow_config)
        for run in await store.read(flows.at_terminals):
            from yizhan.app.flow_terminal import adopt

            await adopt(space, run.id)

    async def close() -> None:
        if runner.cache_info().currsize:
            await runner().templates.close()

    return Feature(
        commands=[talk.command],
        tools=[*talk.tools, gaps_tool(store, lambda: space.answers)],
        webhooks=[("flows", Webhooks(home, store, settings, clock))],
        jobs=[
            Handler(RunNode, lambda job: runner().run(job), on_dead=lambda *dead: runner().give_up(*dead)),
            Handler(Overdue, time_out),
            Handler(Discard, discard),
            Handler(Tick, schedules.tick),
        ],
        on_config=[follow_config],
        closers=[close],
        personal_data=[PersonalData("workflow_runs", views.export, lambda db, who: runs.erase(db, who, clock.now()))],
    )
