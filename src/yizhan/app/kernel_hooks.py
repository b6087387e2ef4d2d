"""The kernel's own hooks, which cannot be switched off."""

from functools import partial

from yizhan.agent.awaiting_approval import ResumeTurn, holding
from yizhan.agent.compaction import CompactHistory, compact
from yizhan.agent.profiles import CHAT_SPECIALIST, COMPLEX_SPECIALIST, HELP_SPECIALIST
from yizhan.agent.resuming import TurnResumer, withdraw_if_unsent
from yizhan.agent.router import Router
from yizhan.agent.running import running_tasks
from yizhan.agent.subtasks import Subtasks
from yizhan.app.countdowns import move_countdowns
from yizhan.app.downloads import personal_downloads
from yizhan.app.maintenance import Maintenance, Prune
from yizhan.approvals import service as approvals
from yizhan.approvals import tables as approval_rows
from yizhan.approvals.commands import approval_commands
from yizhan.approvals.kinds import ApprovalKind
from yizhan.config.home import Home
from yizhan.db.connection import Db
from yizhan.jobs.clock_jumps import ClockJumped
from yizhan.jobs.job import Job, JobHandler, RetryAt
from yizhan.pipeline.abilities import abilities_responder
from yizhan.pipeline.access import filter_access, filter_unaddressed
from yizhan.pipeline.attachments import Attachments
from yizhan.pipeline.commands.conversations import Conversations
from yizhan.pipeline.commands.dispatch import help_command
from yizhan.pipeline.commands.tasks import task_commands
from yizhan.pipeline.confirmations import Confirmations
from yizhan.pipeline.delivery import Delivery
from yizhan.pipeline.failure import fail_turn
from yizhan.pipeline.hooks import Arrival, PersonalData
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.membership import GroupMembership, RecheckMembers
from yizhan.pipeline.outbox import SendMessageJob
from yizhan.pipeline.pacing import SendRateLimiter
from yizhan.pipeline.requests import Requests
from yizhan.pipeline.scrubbing import Scrub, SweepFiles
from yizhan.pipeline.small_talk import SmallTalk
from yizhan.pipeline.tables import budget, changes, expectations, messages
from yizhan.pipeline.turn import Responder
from yizhan.pipeline.turn_pipeline import TurnPipeline
from yizhan.pipeline.unanswered import Unanswered, report_unanswered
from yizhan.pipeline.why import why_command
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.hooks import Hooks, ordered
from yizhan.privacy import plugin_rows
from yizhan.privacy.personal_data import PersonalDataService
from yizhan.tools import admin, web
from yizhan.tools.plans import plan_tools
from yizhan.tools.subtasks import RunSubtask, erase_subtasks, subtask_tools
from yizhan.tools.tables import subtasks, tool_calls
from yizhan.web import personal
from yizhan.web.client_history import client_instructions


def kernel_hooks(context: Context) -> Hooks:
    """Their order is kept, for the merge with the plugins' hooks."""
    parts = [build(context) for build in (_pipeline, _approvals, _agent, _privacy, _maintenance)]
    return Hooks(**{kind: [hook for part in parts for hook in getattr(part, kind)] for kind in vars(Hooks())})


def _pipeline(context: Context) -> Hooks:
    store, settings, clock = context.store, context.settings, context.clock
    channels, hooks = context.channels, context.hooks
    attachments = Attachments(context.media, channels, hooks)
    pipeline = TurnPipeline(store, settings, clock, channels, hooks, attachments, context.agent)
    delivery = Delivery(store, settings, clock, channels, hooks, SendRateLimiter(clock))
    membership = GroupMembership(store, settings, clock, channels)
    requests = Requests(store, lambda: hooks.clause_readers, lambda: context.agent.has_model)
    return Hooks(
        filters=[
            ordered(0, partial(filter_access, settings, hooks)),
            ordered(10, hooks.blocked),
            ordered(50, partial(filter_unaddressed, hooks)),
        ],
        before_turn=[membership.confirm_readers],
        commands=[
            help_command(hooks),
            why_command(store),
            *task_commands(hooks),
            *Conversations(store, hooks).commands,
        ],
        responders=[
            ordered(50, Responder(requests.matches, requests.respond, lambda heard: heard.likely)),
            ordered(190, abilities_responder(lambda: hooks.abilities, lambda: context.agent.has_model)),
            ordered(200, SmallTalk(store, settings, hooks).responder),
        ],
        personal_data=[PersonalData("changes", changes.export, changes.erase)],
        reviewers=[ordered(5, Confirmations(store, settings, hooks).review)],
        provides=[delivery],
        countdowns=[expectations.expectations.c.until],
        before_send=[ordered(0, membership.veto)],
        jobs=[
            JobHandler(
                TakeTurn,
                pipeline.take_turn,
                on_dead=partial(fail_turn, settings, clock, hooks),
                on_unrecorded=lambda work: report_unanswered(store, Unanswered(work.chat)),
            ),
            JobHandler(SendMessageJob, delivery.send, on_dead=delivery.give_up),
            JobHandler(RecheckMembers, membership.recheck),
        ],
    )


def _approvals(context: Context) -> Hooks:
    async def expire(job: Job[approvals.ExpireApproval]) -> None:
        approval = await context.store.read(approval_rows.get, job.work.approval)
        if approval and approval.expires > context.clock.now():
            raise RetryAt(approval.expires, "the clock was set")
        await job.finish(approvals.expire, job.work.approval, context.clock.now())

    return Hooks(
        commands=approval_commands(),
        countdowns=[approval_rows.approvals.c.expires],
        jobs=[JobHandler(approvals.ExpireApproval, expire)],
        personal_data=[
            PersonalData("approvals", approvals.export, lambda db, who: approvals.erase(db, who, context.clock.now()))
        ],
    )


def _agent(context: Context) -> Hooks:
    store, settings, clock, agent, hooks = context.store, context.settings, context.clock, context.agent, context.hooks
    background, router = Subtasks(agent, store, settings, clock, hooks), Router(context.model, settings, hooks)
    return Hooks(
        on_arrival=[withdraw_if_unsent],
        tasks=[ordered(0, partial(running_tasks, hooks))],
        profiles=[ordered(200, router.profile)],
        approval_kinds=[ApprovalKind("tool", holding=holding)],
        specialists=[CHAT_SPECIALIST, ordered(200, HELP_SPECIALIST), ordered(200, COMPLEX_SPECIALIST)],
        instructions=[ordered(200, client_instructions)],
        tools=[
            *(
                ordered(200, each)
                for each in (
                    web.search_tool(settings, context.http),
                    web.fetch_tool(settings),
                    web.weather_tool(settings, context.http),
                    *subtask_tools(store),
                    *plan_tools(store),
                    *admin.report_tools(store, settings, context.index),
                    *admin.config_tools(settings),
                )
            ),
            ordered(300, router.passing_tool()),
        ],
        reviewers=[ordered(200, router.review)],
        after_turn=[ordered(200, router.after_turn)],
        jobs=[
            JobHandler(CompactHistory, partial(compact, agent.loop, store)),
            JobHandler(ResumeTurn, TurnResumer(store, settings, clock, hooks, agent).resume),
            JobHandler(RunSubtask, background.run, on_dead=background.give_up),
        ],
        personal_data=[
            PersonalData("tool_calls", tool_calls.export, tool_calls.erase),
            PersonalData("subtasks", subtasks.export, partial(erase_subtasks, clock)),
        ],
    )


def _privacy(context: Context) -> Hooks:
    service = PersonalDataService(context.store, context.clock, context.hooks)

    def forget_for_absent_plugins(db: Db, came: Arrival) -> None:
        """Those that are running see the edit or the deletion themselves."""
        if came.event.kind != "message" and (message := messages.get(db, came.message)):
            plugin_rows.forget(db, [message], context.hooks.data_hooks, but=context.running)

    return Hooks(
        on_arrival=[forget_for_absent_plugins],
        commands=[service.export_command, service.erase_command],
        jobs=service.handlers,
        personal_data=[
            # By the space's folder, which for a simulation or a backup is not in the real home.
            personal_downloads(Home(context.folder.parents[1])),
            PersonalData("console", personal.export, personal.erase),
        ],
    )


def _maintenance(context: Context) -> Hooks:
    async def follow_config() -> None:
        context.index.wake()
        # Totals were not kept while a cap was off.
        if context.settings().budget.caps:
            await context.store.write(budget.recount)

    if context.simulated:
        # The copy holds real calls from after the virtual clock's start, and reservations that nobody here will settle.
        context.store.write_behind(budget.rewind, context.clock.now())
    maintenance = Maintenance(context)
    return Hooks(
        jobs=[
            JobHandler(ClockJumped, partial(move_countdowns, context.hooks)),
            JobHandler(Prune, maintenance.prune),
            JobHandler(Scrub, maintenance.scrub_as_asked),
            JobHandler(SweepFiles, maintenance.sweep_files),
        ],
        after_turn=[maintenance.prune_daily],
        on_config=[follow_config, maintenance.apply_config],
        services=[context.index.run_forever],
    )
