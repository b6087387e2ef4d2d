"""Moves a run forward, inside the caller's transaction. A node's end costs only as much as its own edges."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import cast

from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.sources import Provenance
from yizhan.jobs import work as jobs
from yizhan.plugin import Db, Phrase
from yizhan.plugins.workflows import tables
from yizhan.plugins.workflows.graph import DONE, TRIGGER, WHEN, Edge, Node
from yizhan.plugins.workflows.reports import report_end
from yizhan.plugins.workflows.tables import NodeRow, NodeState, Run, RunState

CHANGED = "flows"
"""Signalled with a run's id whenever it or one of its nodes changes state."""
KEY_PREFIX = "flow:"
AGAIN = ":again"
"""Added to a node's key for an agent's second go."""
LIVE: tuple[RunState, ...] = ("running", "waiting")
ACTIVE: tuple[NodeState, ...] = ("ready", "running", "waiting")
NODE_FAILED = Phrase("Node {node}: {why:phrase}")

_STATES: dict[NodeState, RunState] = {"ready": "running", "running": "running", "waiting": "waiting", "error": "error"}
"""A run is in the first of these that one of its nodes is in."""


def queue_of(run: int, *, at_terminal: bool) -> jobs.Queue:
    """A run at a terminal has a queue of its own, so that its command can serve it and nothing else."""
    return cast(jobs.Queue, f"flow-{run}") if at_terminal else "worker"


@frozen
class RunNode(jobs.JobSpec):
    """Harmless if added once too often: it does nothing to a node that has ended, and one that waits waits on."""

    kind = "flow-node"
    run: int
    node: str
    at_terminal: bool = False
    root: int | None = None

    @property
    def queue(self) -> jobs.Queue:
        return queue_of(self.root or self.run, at_terminal=self.at_terminal)

    @property
    def key(self) -> str:
        return f"{KEY_PREFIX}{self.run}:{self.node}"

    @property
    def lane(self) -> str:
        return self.key


@frozen
class TimeOutRun(jobs.JobSpec):
    kind = "flow-deadline"
    run: int
    at_terminal: bool = False
    root: int | None = None

    @property
    def queue(self) -> jobs.Queue:
        return queue_of(self.root or self.run, at_terminal=self.at_terminal)

    @property
    def key(self) -> str:
        return str(self.run)


@frozen
class DiscardRun(jobs.JobSpec):
    """Removes a run that ended long ago."""

    kind = "flow-discard"
    run: int

    @property
    def key(self) -> str:
        return str(self.run)


def key_of(row: NodeRow) -> str:
    return f"{KEY_PREFIX}{row.run}:{row.generation}:{row.place}"


def node_of(db: Db, run: Run, node: str) -> Node:
    return Node.from_json(tables.spec_of(db, run.graph, node))


def inputs_of(db: Db, run: Run, node: Node) -> tuple[Json, Provenance]:
    """What has come along its edges, by port, and all that the run read on the way."""
    inputs: Json = {}
    read = [start.provenance] if run.parent and (start := tables.value(db, run.id, tables.START, DONE)) else []
    for edge in node.incoming:
        if found := tables.value(db, run.id, edge.source, edge.source_port):
            # Even an edge with no value may tell which way a branch went.
            read.append(found.provenance)
            if edge.target_port not in (TRIGGER, WHEN):
                inputs.setdefault(edge.target_port, found.value)
    return inputs, Provenance.of(read)


def schedule(db: Db, run: Run, row: NodeRow, now: float) -> None:
    jobs.add(db, RunNode(run.id, tables.save_node(db, row).node, run.at_terminal, run.root), now, due=row.due)


def release(db: Db, run: Run, settled: Iterable[NodeRow], now: float) -> None:
    """These nodes' edges have all settled. Each is made ready, or is skipped, and then the skip spreads."""
    rows = list(settled)
    while rows:
        row = rows.pop()
        if row.fed:
            schedule(db, run, replace(row, state="ready"), now)
        else:
            tables.save_node(db, replace(row, state="skipped", ended=now))
            rows.extend(settle(db, run, node_of(db, run, row.node).outgoing, filled=()))


def settle(db: Db, run: Run, edges: Iterable[Edge], *, filled: Collection[str]) -> Iterator[NodeRow]:
    """Gives the targets that now have nothing left to wait for."""
    for edge in edges:
        target = tables.settle_edge(db, run.id, edge.target, feeds=edge.enables and edge.source_port in filled)
        if target.unsettled == 0:
            yield target


def update_run_state(db: Db, settings: Settings, run: Run, now: float) -> Run:
    """Brings the run's state in line with its nodes'."""
    db.signal(CHANGED, str(run.id))
    found = next((each for each in _STATES if tables.has_node(db, run.id, each)), None)
    state: RunState = _STATES[found] if found else "completed"
    if state in LIVE:
        return set_live_state(db, run, state, now)
    errors = [NODE_FAILED.filled(node=row.node, why=row.error).en for row in tables.nodes_of(db, run.id, "error")]
    return end(db, settings, replace(run, state=state, error=errors[0] if errors else ""), now)


def set_live_state(db: Db, run: Run, state: RunState, now: float) -> Run:
    if state != run.state:
        run = tables.save(db, replace(run, state=state))
        wake_parent(db, run, now)
    return run


def wake_parent(db: Db, child: Run, now: float) -> None:
    """The node that started this run looks at its runs again."""
    if child.parent is None or child.parent_node is None:
        return
    parent, row = tables.get(db, child.parent), tables.node(db, child.parent, child.parent_node)
    if parent and row and row.state in ACTIVE:
        schedule(db, parent, replace(row, state="ready", due=None), now)
        set_live_state(db, parent, "running", now)
        db.signal(CHANGED, str(parent.id))


def end(db: Db, settings: Settings, run: Run, now: float) -> Run:
    run = tables.save(db, replace(run, ended=now))
    if run.deadline is not None:
        jobs.cancel(db, TimeOutRun(run.id))
    wake_parent(db, run, now)
    if run.parent is None and (days := settings.retention.traces) is not None:
        jobs.add(db, DiscardRun(run.id), now, due=now + days * 86400)
    report_end(db, settings, run, now)
    db.signal(CHANGED, str(run.id))
    return run
