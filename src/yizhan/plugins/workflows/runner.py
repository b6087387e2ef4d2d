"""Runs one node as one job."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import field, replace

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.core.errors import describe
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.verdict import Verdict
from yizhan.db.database import DatabaseDown
from yizhan.jobs import work as jobs
from yizhan.jobs.backoff import backoff
from yizhan.jobs.job import Superseded
from yizhan.plugin import Context, Db, Job, Phrase, Problem
from yizhan.plugins.workflows import progress, service, tables, trials
from yizhan.plugins.workflows.graph import DONE
from yizhan.plugins.workflows.node import NodeContext, NodeType, NodeWaiting
from yizhan.plugins.workflows.nodes import node_types
from yizhan.plugins.workflows.progress import ACTIVE, RunNode
from yizhan.plugins.workflows.tables import NodeRow, Run
from yizhan.plugins.workflows.templates import Templates
from yizhan.plugins.workflows.values import check_size
from yizhan.plugins.workspace.api import Workspaces
from yizhan.tools.toolbox import AwaitingApproval

FIRST_RETRY = 5.0
LONGEST_ERROR = 1000
TIMED_OUT = Phrase("It was not done within its timeout of {seconds:g} seconds.")

log = logging.getLogger(__name__)

NodeResult = Callable[[Db, Run, NodeRow, float], object]


@frozen
class NodeRunner:
    context: Context
    workspaces: Workspaces
    shut_out: Callable[[Db, Run], Verdict | None]
    """Why a run's starter may no longer be served in its chat, if so."""
    templates: Templates = field(default_factory=Templates)

    async def run(self, job: Job[RunNode]) -> None:
        if begun := await job.commit(self._begin, job):
            await job.finish(self._end, job.work, await self._attempt(begun))

    def give_up(self, db: Db, work: RunNode, error: str) -> None:
        """The job is a dead letter, so its run must not seem to be going on."""
        self._end(db, work, _failed(error, retries=0))

    def _begin(self, db: Db, job: Job[RunNode]) -> NodeContext | None:
        run, row, now = (
            tables.get(db, job.work.run),
            tables.node(db, job.work.run, job.work.node),
            self.context.clock.now(),
        )
        if run is None or row is None or row.state not in ACTIVE:
            return None
        if verdict := self.shut_out(db, run):
            log.warning("Run %d of %s was cancelled: %s.", run.id, run.flow, verdict.reason.en)
            service.cancel(db, self.context.settings(), service.find(db, run.top), now)
            return None
        # With no server, nothing else would let it lapse.
        if row.approval and (approval := approvals.get(db, row.approval)) and approval.expires <= now:
            approval_service.expire(db, approval.id, now)
        node = progress.node_of(db, run, row.node)
        inputs, read = progress.inputs_of(db, run, node)
        if node.calls and row.due is not None:  # It is being retried.
            service.resume_children(db, self.context.settings(), row, now)
        row = tables.save_node(db, replace(row, state="running", due=None, started=row.started or now))
        run = progress.set_live_state(db, run, "running", now)
        db.signal(progress.CHANGED, str(run.id))
        return NodeContext(self.context, self.workspaces, self.templates, job, run, row, node, inputs, read)

    async def _attempt(self, step: NodeContext) -> NodeResult:
        node = step.node
        deadline = asyncio.timeout(node.timeout)
        try:
            if (kind := node_types(self.context.hooks.provided(NodeType)).get(node.type)) is None:
                raise Problem(
                    "No running plugin has the type {kind!r}.", next_step="See `yizhan plugin list`.", kind=node.type
                )
            async with deadline:
                outputs = await (trials.attempt(step, kind) if step.run.trial else kind.run(step, node.config))
            check_size(outputs)
        except NodeWaiting as waiting:
            return _following_children if node.calls else _waiting(waiting.due, waiting.approval)
        except trials.AwaitingChoice:
            return _awaiting_choice
        except AwaitingApproval as parked:
            return _waiting(None, parked.approval.id)
        except (Superseded, DatabaseDown):
            raise
        except Exception as error:
            if deadline.expired():
                return _failed(TIMED_OUT.filled(seconds=node.timeout).en, node.retries)
            if not isinstance(error, Problem):
                log.exception("Node %s of run %d failed.", node.id, step.run.id)
            return _failed(self.context.secrets.scrub(describe(error))[:LONGEST_ERROR], node.retries)
        return _completed(step, outputs)

    def _end(self, db: Db, work: RunNode, ending: NodeResult) -> None:
        run, row, now = tables.get(db, work.run), tables.node(db, work.run, work.node), self.context.clock.now()
        if run and row and row.state in ACTIVE:
            ending(db, run, row, now)
            progress.update_run_state(db, self.context.settings(), run, now)


def _completed(step: NodeContext, outputs: Json) -> NodeResult:
    def ending(db: Db, run: Run, row: NodeRow, now: float) -> None:
        for effect in step.effects:
            effect(db)
        filled = outputs | {DONE: None}
        tables.put_values(db, run.id, row.node, filled, step.read)
        tables.save_node(db, replace(row, state="completed", approval=None, ended=now, error=""))
        progress.release(db, run, progress.settle(db, run, step.node.outgoing, filled=filled), now)

    return ending


def _waiting(due: float | None, approval: int | None) -> NodeResult:
    def ending(db: Db, run: Run, row: NodeRow, now: float) -> None:
        row = replace(row, state="waiting", due=due, approval=approval)
        if due is None:
            tables.save_node(db, row)
        else:
            progress.schedule(db, run, row, now)

    return ending


def _following_children(db: Db, run: Run, row: NodeRow, now: float) -> None:
    # One of them may have changed state since this job was claimed, and added another. Then the run is not at rest.
    if jobs.is_scheduled(db, RunNode(run.id, row.node)):
        tables.save_node(db, replace(row, state="ready"))
    else:
        tables.save_node(db, replace(row, state="running" if tables.count_children(db, row)["running"] else "waiting"))


def _awaiting_choice(db: Db, run: Run, row: NodeRow, now: float) -> None:
    tables.save_node(db, replace(row, state="waiting", choice="asked"))


def _failed(error: str, retries: int) -> NodeResult:
    def ending(db: Db, run: Run, row: NodeRow, now: float) -> None:
        row = replace(row, failures=row.failures + 1, error=error)
        if row.failures > retries:
            tables.save_node(db, replace(row, state="error", ended=now))
        else:
            due = now + backoff(row.failures, first=FIRST_RETRY)
            progress.schedule(db, run, replace(row, state="waiting", due=due), now)

    return ending
