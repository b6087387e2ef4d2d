"""Workflows, and what starts them."""

from functools import cache
from typing import TYPE_CHECKING

from yizhan.agent.scheduled_access import access_denied
from yizhan.approvals.kinds import ApprovalKind
from yizhan.core.sharing import SharedFolder
from yizhan.core.verdict import Verdict
from yizhan.jobs.job import RetryAt
from yizhan.plugin import Context, Db, Hooks, Job, JobHandler
from yizhan.plugins.workflows import service, tables
from yizhan.plugins.workflows.chat import FlowChat
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.progress import DiscardRun, RunNode, TimeOutRun
from yizhan.plugins.workflows.schedules import Schedules, StartScheduledFlow
from yizhan.plugins.workflows.webhooks import Webhooks

if TYPE_CHECKING:
    from yizhan.plugins.workflows.runner import NodeRunner


def setup(context: Context) -> Hooks:
    flows, store, settings, clock = FlowFolder(context), context.store, context.settings, context.clock
    talk, schedules = FlowChat(flows, store, settings), Schedules(flows, context.name, settings, clock)

    def starter_shut_out(db: Db, run: tables.Run) -> Verdict | None:
        by_operator = (service.find(db, run.root) if run.root else run).cause.startswith(
            ("schedule:", "webhook:", "sensor:")
        )
        return access_denied(settings, context.hooks, db, run.starter, run.chat, clock.now(), by_operator=by_operator)

    @cache
    def runner() -> "NodeRunner":
        from yizhan.plugins.workflows.runner import NodeRunner
        from yizhan.plugins.workspace.api import Workspaces, sandbox_of

        return NodeRunner(context, Workspaces(sandbox_of(context)), starter_shut_out)

    async def time_out(job: Job[TimeOutRun]) -> None:
        run = await store.read(tables.get, job.work.run)
        if run and run.deadline and run.deadline > clock.now():  # The clock was set forward, and the deadline with it.
            raise RetryAt(run.deadline)
        await job.finish(service.time_out, settings(), job.work.run, clock.now())

    async def discard(job: Job[DiscardRun]) -> None:
        await job.finish(service.remove, job.work.run, clock.now())

    async def apply_config() -> None:
        await store.write(schedules.apply_config)
        for run in await store.read(tables.at_terminals):
            from yizhan.plugins.workflows.terminal import adopt

            await adopt(context, run.id)

    async def close() -> None:
        if runner.cache_info().currsize:
            await runner().templates.close()

    return Hooks(
        commands=[talk.command],
        tasks=[talk.tasks],
        tools=talk.tools,
        webhooks=[("flows", Webhooks(flows, store, settings, clock))],
        jobs=[
            JobHandler(RunNode, lambda job: runner().run(job), on_dead=lambda *dead: runner().give_up(*dead)),
            JobHandler(TimeOutRun, time_out),
            JobHandler(DiscardRun, discard),
            JobHandler(StartScheduledFlow, schedules.tick, replan=schedules.replan),
        ],
        countdowns=[tables.runs.c.deadline],
        on_config=[apply_config],
        closers=[close],
        shared_folders=[SharedFolder("flows", lambda: flows.path)],
        approval_kinds=[ApprovalKind("flow")],
    )
