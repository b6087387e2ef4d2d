"""Starting and steering runs. Every function runs inside the caller's transaction."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, field, replace
from typing import Any

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.readers import Person
from yizhan.core.sources import Provenance
from yizhan.jobs import work as jobs
from yizhan.pipeline.tables import steps
from yizhan.plugin import Db, Phrase, Problem
from yizhan.plugins.workflows import tables
from yizhan.plugins.workflows.graph import DONE, Graph, Node
from yizhan.plugins.workflows.progress import (
    ACTIVE,
    AGAIN,
    CHANGED,
    LIVE,
    DiscardRun,
    RunNode,
    TimeOutRun,
    end,
    key_of,
    release,
    schedule,
    set_live_state,
    update_run_state,
    wake_parent,
)
from yizhan.plugins.workflows.tables import NodeRow, NodeState, Report, Run, Trial
from yizhan.plugins.workflows.values import checked_inputs

TIMED_OUT = Phrase("The run was not done within its timeout of {seconds:g} seconds.")


@frozen
class Origin:
    cause: str
    """Names the occasion. Starting with the same cause again gives the same run."""
    starter: str
    """The identity whose permissions the run has."""
    chat: str
    """Where its messages go: a group, or the starter's own chat."""
    report: Report = "failure"
    """`result` tells the chat how it ended. `failure` tells the starter, and only of a failure."""
    provenance: Provenance = field(default_factory=Provenance)
    """What the inputs may have been drawn from."""
    trial: Trial = ""


@frozen
class Parent:
    """The node that starts a run as a part of its own."""

    run: Run
    node: str
    item: int | None
    read: Provenance
    """What its run had read by then. Unlike a starter's own inputs, none of that is handed over to approvers."""


def start(
    db: Db, graph: Graph, inputs: Mapping[str, Any], origin: Origin, now: float, *, parent: Parent | None = None
) -> Run:
    """The caller has checked that the starter may. Raises Problem for bad inputs, before anything is written."""
    if earlier := tables.by_cause(db, origin.cause):
        return earlier
    given, columns = checked_inputs(graph, inputs), vars(origin)
    if parent:
        above = parent.run
        columns = columns | {"root": above.top, "parent": above.id, "parent_node": parent.node, "item": parent.item}
        columns["at_terminal"], given[DONE] = above.at_terminal, None
    tables.freeze(db, graph.digest, ((node.id, asdict(node)) for node in graph.nodes))
    run = tables.add(db, **columns, flow=graph.name, graph=graph.digest, timeout=graph.timeout, created=now)
    tables.put_values(db, run.id, tables.START, given, parent.read if parent else Provenance())
    tables.add_nodes(db, run.id, ((node.id, node.type, len(node.incoming)) for node in graph.nodes))
    release(db, run, [replace(row, fed=1) for row in tables.nodes_of(db, run.id) if not row.unsettled], now)
    db.signal(CHANGED, str(run.id))
    return _set_deadline(db, run, now)


def find(db: Db, run: int, person: Person | None = None) -> Run:
    """With a person, only if they started it or are an owner. Raises Problem."""
    found = tables.get(db, run)
    if found is None or (person and not person.owner and found.starter not in person.identities):
        raise Problem("There is no run {run}.", next_step="List the runs to see their numbers.", run=run)
    return found


def cancel(db: Db, settings: Settings, run: Run, now: float) -> Run:
    """A tool's write that has begun is left to finish."""
    if run.state not in LIVE:
        raise Problem("Run {run} has already ended.", run=run.id)
    _stop_nodes(db, settings, run, "cancelled", now)
    return end(db, settings, replace(run, state="cancelled"), now)


def time_out(db: Db, settings: Settings, run_id: int, now: float) -> None:
    if (run := tables.get(db, run_id)) and run.state in LIVE:
        _stop_nodes(db, settings, run, "error", now, TIMED_OUT.filled(seconds=run.timeout).en)
        update_run_state(db, settings, run, now)


def resume(db: Db, settings: Settings, run: Run, now: float, *, reset: Iterable[str] = ()) -> Run:
    """Tries failed and cancelled nodes again, repeating none of their writes.

    The nodes in `reset`, and all after them, are forgotten and run afresh, writes and all.
    """
    reset = list(reset)
    if run.state == "completed" and not reset:
        return run
    caller = tables.node(db, run.parent, run.parent_node or "") if run.parent else None
    if caller and caller.state == "completed":
        raise Problem(
            "Run {run} is part of run {parent}, which has used its result.",
            next_step="Reset the node {node} of that run.",
            run=run.id,
            parent=caller.run,
            node=caller.node,
        )
    run = _resume(db, settings, run, now, reset)
    if caller and caller.state not in ACTIVE:
        resume(db, settings, find(db, caller.run), now)
    return run


def resume_children(db: Db, settings: Settings, row: NodeRow, now: float) -> None:
    for child in tables.children(db, row, "error", "cancelled"):
        _resume(db, settings, child, now, [])


def active_nodes(db: Db, run: Run) -> Iterator[tuple[Run, NodeRow]]:
    """Its own, and those of the runs that are part of it."""
    for row in tables.nodes_of(db, run.id, *ACTIVE):
        yield run, row
        for child in tables.children(db, row, *LIVE):
            yield from active_nodes(db, child)


def decide(db: Db, run: Run, number: int, person: Person, now: float, *, approve: bool, text: str) -> None:
    """Decides one of the run's approvals, by the number that people see."""
    approval = approvals.numbered(db, "approval", number)
    waiting = [(each, row) for each, row in active_nodes(db, run) if approval and row.approval == approval.id]
    if approval is None or not waiting:
        raise Problem(
            "Run {run} does not wait for approval {number}.",
            next_step="Show the run to see what it does.",
            run=run.id,
            number=number,
        )
    approval_service.resolve(db, approval.id, person, now, approve=approve, text=text)
    asking, row = waiting[0]
    if row.state == "waiting":
        tables.save_node(db, replace(row, state="ready"))
        set_live_state(db, asking, "running", now)


def move_jobs(db: Db, run_id: int, now: float, *, to_terminal: bool) -> None:
    """Moves the run's jobs between the server and a terminal. Whichever had them must have stopped."""
    if (run := tables.get(db, run_id)) is None or not (to_terminal or run.at_terminal):
        return
    run = tables.save(db, replace(run, at_terminal=to_terminal))
    for row in tables.nodes_of(db, run.id, *ACTIVE):
        jobs.cancel(db, RunNode(run.id, row.node))
        if row.due is not None:
            schedule(db, run, row, now)
        elif row.state != "waiting" or (row.approval and not _is_undecided(db, row, now)):
            schedule(db, run, replace(row, state="ready"), now)
        for child in tables.children(db, row, *LIVE):
            move_jobs(db, child.id, now, to_terminal=to_terminal)
    if run.state in LIVE:
        if tables.has_node(db, run.id, "ready"):
            set_live_state(db, run, "running", now)
        if run.deadline is not None:
            jobs.cancel(db, TimeOutRun(run.id))
            jobs.add(db, TimeOutRun(run.id, to_terminal, run.root), now, due=run.deadline)


def remove(db: Db, run_id: int, now: float) -> None:
    if (run := tables.get(db, run_id)) is None:
        return
    for row in tables.nodes_of(db, run.id):
        _forget(db, row, now)
    jobs.cancel(db, TimeOutRun(run.id))
    jobs.cancel(db, DiscardRun(run.id))
    tables.remove(db, run)
    db.signal(CHANGED, str(run.id))


def _resume(db: Db, settings: Settings, run: Run, now: float, reset: list[str]) -> Run:
    if run.state not in LIVE:
        jobs.cancel(db, DiscardRun(run.id))
        at_terminal = find(db, run.top).at_terminal
        run = replace(run, state="running", ended=None, error="", at_terminal=at_terminal)
        run = _set_deadline(db, tables.save(db, run), now)
        wake_parent(db, run, now)
    if reset:
        _reset(db, run, reset, now)
    for row in tables.nodes_of(db, run.id, "error", "cancelled"):
        resume_children(db, settings, row, now)
        schedule(db, run, replace(row, state="ready", failures=0, due=None, approval=None, ended=None, error=""), now)
    return update_run_state(db, settings, run, now)


def _stop_nodes(db: Db, settings: Settings, run: Run, state: NodeState, now: float, error: str = "") -> None:
    for row in tables.nodes_of(db, run.id, *ACTIVE):
        _halt(db, row, now)
        tables.save_node(db, replace(row, state=state, ended=now, error=error or row.error))
        for child in tables.children(db, row, *LIVE):
            cancel(db, settings, child, now)


def _set_deadline(db: Db, run: Run, now: float) -> Run:
    if run.timeout is None:
        return run
    jobs.add(db, TimeOutRun(run.id, run.at_terminal, run.root), now, due=now + run.timeout)
    return tables.save(db, replace(run, deadline=now + run.timeout))


def _is_undecided(db: Db, row: NodeRow, now: float) -> bool:
    approval = approvals.get(db, row.approval) if row.state == "waiting" and row.approval else None
    return approval is not None and approval.state == "pending" and approval.expires > now


def _halt(db: Db, row: NodeRow, now: float) -> None:
    if row.approval is not None:
        approval_service.withdraw(db, row.approval, now)
    jobs.cancel(db, RunNode(row.run, row.node))


def _forget(db: Db, row: NodeRow, now: float) -> None:
    if row.state in ACTIVE:
        _halt(db, row, now)
    for child in tables.children(db, row):
        remove(db, child.id, now)
    for journal in (key_of(row), key_of(row) + AGAIN):
        steps.clear(db, journal)
    tables.clear_values(db, row.run, row.node)


def _reset(db: Db, run: Run, first: list[str], now: float) -> None:
    nodes = {name: Node.from_json(spec) for name, spec in tables.specs_of(db, run.graph).items()}
    if unknown := [name for name in first if name not in nodes]:
        raise Problem(
            "Run {run} has no node {node!r}.", next_step="Show the run to see its nodes.", run=run.id, node=unknown[0]
        )
    affected, todo = set[str](), list(first)
    while todo:
        if (name := todo.pop()) not in affected:
            affected.add(name)
            todo += [edge.target for edge in nodes[name].outgoing]
    rows = tables.nodes_of(db, run.id)
    settled = {row.node for row in rows if row.state in ("completed", "skipped")} - affected
    fresh = []
    for row in (row for row in rows if row.node in affected):
        _forget(db, row, now)
        incoming = nodes[row.node].incoming
        known = [edge for edge in incoming if edge.source in settled]
        fed = sum(e.enables and tables.value(db, run.id, e.source, e.source_port) is not None for e in known)
        blank = replace(row, state="pending", failures=0, due=None, approval=None, started=None, ended=None, error="")
        counts = replace(blank, unsettled=len(incoming) - len(known), fed=fed if incoming else 1)
        fresh.append(tables.save_node(db, replace(counts, generation=row.generation + 1, choice="")))
    release(db, run, [row for row in fresh if not row.unsettled], now)
