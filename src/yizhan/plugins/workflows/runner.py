"""Runs one node as one job."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.core.errors import describe
from yizhan.core.json import Json
from yizhan.core.sources import Provenance
from yizhan.core.verdict import Verdict
from yizhan.db.database import DatabaseDown
from yizhan.jobs.backoff import backoff
from yizhan.jobs.job import Superseded
from yizhan.plugin import Context, Db, Job, Problem
from yizhan.plugins.workflows import progress, service, tables
from yizhan.plugins.workflows.graph import DONE, TRIGGER, WHEN, Node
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

log = logging.getLogger(__name__)

NodeResult = Callable[[Db, Run, NodeRow, float], object]


@dataclass(frozen=True)
class NodeRunner:
    context: Context
    workspaces: Workspaces
    shut_out: Callable[[Db, Run], Verdict | None]
    """Why a run's starter may no longer be served in its chat, if so."""
    templates: Templates = field(default_factory=Templates)

    async def run(self, job: Job[RunNode]) -> None:
        if begun := await job.commit(self._begin, job):
            await job.finish(self._end, job.work, await self._attempt(*begun))

    def give_up(self, db: Db, work: RunNode, error: str) -> None:
        """The job is a dead letter, so its run must not seem to be going on."""
        self._end(db, work, _failed(error, retries=0))

    def _begin(self, db: Db, job: Job[RunNode]) -> tuple[NodeContext, Node] | None:
        run, row, now = (
            tables.get(db, job.work.run),
            tables.node(db, job.work.run, job.work.node),
            self.context.clock.now(),
        )
        if run is None or row is None or row.state not in ACTIVE:
            return None
        if verdict := self.shut_out(db, run):
            log.warning("Run %d of %s was cancelled: %s.", run.id, run.flow, verdict.reason.en)
            service.cancel(db, self.context.settings(), run, now)
            return None
        # With no server, nothing else would let it lapse.
        if row.approval and (approval := approvals.get(db, row.approval)) and approval.expires <= now:
            approval_service.expire(db, approval.id, now)
        node, inputs, read = progress.node_of(db, run, row.node), dict[str, object](), []
        for edge in node.incoming:
            if found := tables.value(db, run.id, edge.source, edge.source_port):
                # Even an edge with no value may tell which way a branch went.
                read.append(found.provenance)
                if edge.target_port not in (TRIGGER, WHEN):
                    inputs.setdefault(edge.target_port, found.value)
        row = tables.save_node(db, replace(row, state="running", due=None, started=row.started or now))
        if run.state != "running":
            run = tables.save(db, replace(run, state="running"))
        db.signal(progress.CHANGED, str(run.id))
        return NodeContext(
            self.context, self.workspaces, self.templates, job, run, row, inputs, Provenance.of(read)
        ), node

    async def _attempt(self, step: NodeContext, node: Node) -> NodeResult:
        deadline = asyncio.timeout(node.timeout)
        try:
            if (kind := node_types(self.context.hooks.provided(NodeType)).get(node.type)) is None:
                raise Problem(f"No running plugin has the type {node.type!r}.", next_step="See `yizhan plugin list`.")
            async with deadline:
                outputs = await kind.run(step, node.config)
            check_size(outputs, "Its outputs")
        except NodeWaiting as waiting:
            return _waiting(waiting.due, waiting.approval)
        except AwaitingApproval as parked:
            return _waiting(None, parked.approval.id)
        except (Superseded, DatabaseDown):
            raise
        except Exception as error:
            if deadline.expired():
                return _failed(f"It was not done within its timeout of {node.timeout:g} seconds.", node.retries)
            if not isinstance(error, Problem):
                log.exception("Node %s of run %d failed.", node.id, step.run.id)
            return _failed(self.context.secrets.scrub(describe(error))[:LONGEST_ERROR], node.retries)
        return _completed(step, node, outputs)

    def _end(self, db: Db, work: RunNode, ending: NodeResult) -> None:
        run, row, now = tables.get(db, work.run), tables.node(db, work.run, work.node), self.context.clock.now()
        if run and row and row.state in ACTIVE:
            ending(db, run, row, now)
            progress.update_run_state(db, self.context.settings(), run, now)


def _completed(step: NodeContext, node: Node, outputs: Json) -> NodeResult:
    def ending(db: Db, run: Run, row: NodeRow, now: float) -> None:
        for effect in step.effects:
            effect(db)
        filled = outputs | {DONE: None}
        tables.put_values(db, run.id, row.node, filled, step.read)
        tables.save_node(db, replace(row, state="completed", approval=None, ended=now, error=""))
        progress.release(db, run, progress.settle(db, run, node.outgoing, filled=filled), now)

    return ending


def _waiting(due: float | None, approval: int | None) -> NodeResult:
    def ending(db: Db, run: Run, row: NodeRow, now: float) -> None:
        row = replace(row, state="waiting", due=due, approval=approval)
        if due is None:
            tables.save_node(db, row)
        else:
            progress.schedule(db, run, row, now)

    return ending


def _failed(error: str, retries: int) -> NodeResult:
    def ending(db: Db, run: Run, row: NodeRow, now: float) -> None:
        row = replace(row, failures=row.failures + 1, error=error)
        if row.failures > retries:
            tables.save_node(db, replace(row, state="error", ended=now))
        else:
            due = now + backoff(row.failures, first=FIRST_RETRY)
            progress.schedule(db, run, replace(row, state="waiting", due=due), now)

    return ending
