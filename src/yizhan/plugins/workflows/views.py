"""Runs as people see them. To draw one live, call `view_of` again whenever `progress.CHANGED` names it."""

import re
from collections.abc import Iterable, Mapping

from yizhan.approvals import tables as approvals
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import Readers
from yizhan.core.secrets import Secrets
from yizhan.core.sources import Provenance
from yizhan.plugin import Db
from yizhan.plugins.workflows import service, tables
from yizhan.plugins.workflows.graph import DONE, TRIGGER, Node
from yizhan.plugins.workflows.reports import may_read, outputs_of
from yizhan.plugins.workflows.tables import NodeRow, Run
from yizhan.plugins.workflows.values import scrubbed

_COLOURS = {
    "ready": "#dbeafe",
    "running": "#93c5fd",
    "waiting": "#fde68a",
    "completed": "#bbf7d0",
    "skipped": "#e5e7eb",
    "error": "#fecaca",
    "cancelled": "#d1d5db",
}


@frozen
class RunView:
    run: Run
    nodes: list[tuple[Node, NodeRow]]
    """In the file's order, as frozen when the run began."""


def view_of(db: Db, run: Run) -> RunView:
    """Errors may quote what the run read, so it is for its starter and for owners: see `runs.find`."""
    specs = tables.specs_of(db, run.graph)
    return RunView(run, [(Node.from_json(specs[row.node]), row) for row in tables.nodes_of(db, run.id)])


def values_of(db: Db, run: Run, node: str, readers: Readers, secrets: Secrets) -> Json | None:
    """A node's outputs, or with `flows.START` the run's inputs. None if these readers may not see them."""
    found = tables.values_of(db, run.id, node)
    if not may_read(db, readers, Provenance.of([run.provenance, *(each.provenance for each in found.values())])):
        return None
    return {port: scrubbed(each.value, secrets) for port, each in found.items() if port != DONE}


def summary_of(db: Db, run: Run, readers: Readers) -> tuple[Json, Provenance]:
    """With what it rests on. Outputs that these readers may not see are left out."""
    outputs, provenance = outputs_of(db, run)
    if not may_read(db, readers, provenance):
        outputs, provenance = {}, Provenance()
    summary: Json = {"state": run.state, "outputs": outputs}
    if run.state != "completed":
        summary["run"] = run.id
    if run.error:
        summary["error"] = run.error
    if waiting := waits_of(db, run):
        summary["waiting"] = [_wait_of(db, row) | ({} if each is run else {"run": each.id}) for each, row in waiting]
    return summary, provenance


def waits_of(db: Db, run: Run) -> list[tuple[Run, NodeRow]]:
    """The nodes that wait for a person or a time, in this run and in those that are part of it."""
    waiting = ((each, row) for each, row in service.active_nodes(db, run) if row.state == "waiting")
    return [(each, row) for each, row in waiting if row.due or row.approval or row.choice == "asked"]


def mermaid(nodes: Iterable[Node], states: Mapping[str, str] | None = None) -> str:
    listed, states = list(nodes), states or {}
    names = {node.id: f"n{place}" for place, node in enumerate(listed)}
    lines = []
    for node in listed:
        state = states.get(node.id, "")
        label = "<br>".join(_inert(part) for part in (node.name or node.id, node.type, state) if part)
        lines.append(f'{names[node.id]}["{label}"]' + (f":::{state}" if state in _COLOURS else ""))
    for edge in (edge for node in listed for edge in node.outgoing):
        ports = " → ".join(dict.fromkeys(p for p in (edge.source_port, edge.target_port) if p not in (DONE, TRIGGER)))
        arrow = f'-->|"{_inert(ports)}"|' if ports else "-->"
        lines.append(f"{names[edge.source]} {arrow} {names[edge.target]}")
    lines += [
        f"classDef {state} fill:{fill},color:#111" for state, fill in _COLOURS.items() if state in states.values()
    ]
    return "\n  ".join(["flowchart TD", *lines])


def _wait_of(db: Db, row: NodeRow) -> Json:
    if row.due is None and row.approval and (approval := approvals.get(db, row.approval)):
        return {"node": row.node, "approval": approval.number}
    return {"node": row.node, "until": row.due}


def _inert(text: str) -> str:
    return re.sub(r"[^\w .,\-\xa1-\U0010ffff]", lambda mark: f"#{ord(mark[0])};", text)
