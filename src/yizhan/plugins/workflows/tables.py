"""Workflow runs. Whatever a node's start or end touches is found by key, so neither slows as a graph grows."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Text,
    bindparam,
    delete,
    false,
    func,
    insert,
    select,
    true,
    update,
)

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.sources import Provenance
from yizhan.db.columns import Id, JsonText, insert_or_replace
from yizhan.db.connection import Row
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, table

RunState = Literal["running", "waiting", "completed", "error", "cancelled"]
NodeState = Literal["pending", "ready", "running", "waiting", "completed", "skipped", "error", "cancelled"]
Report = Literal["result", "failure", "nothing"]
Trial = Literal["", "ask", "pretend"]
Choice = Literal["", "asked", "real", "pretend", "reject"]

START = ""
"""Stands for a node, whose values are the run's inputs."""

specs = table(
    "flow_specs",
    Column("graph", Text, primary_key=True),
    Column("node", Text, primary_key=True),
    Column("spec", JsonText, nullable=False),
    person=None,
    rewind="kept",
)

runs = table(
    "flow_runs",
    Column("id", Id, primary_key=True),
    Column("cause", Text, nullable=False),
    Column("flow", Text, nullable=False),
    Column("graph", Text, nullable=False),
    Column("starter", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("grounds", JsonText),
    Column("report", Text, nullable=False),
    Column("timeout", Double),
    Column("deadline", Double),
    Column("created", Double, nullable=False),
    Column("at_terminal", Boolean, nullable=False, server_default=false()),
    Column("state", Text, nullable=False, server_default="running"),
    Column("ended", Double),
    Column("error", Text, nullable=False, server_default=""),
    Column("trial", Text, nullable=False, server_default=""),
    Column("root", Id),
    Column("parent", Id),
    Column("parent_node", Text),
    Column("item", Integer),
    Index(None, "root"),
    Index(None, "parent", "parent_node", "state"),
    Index(None, "cause", unique=True),
    Index(None, "starter", "id"),
    Index(None, "state", "id"),
    Index(None, "at_terminal"),
    Index(None, "graph"),
    person="starter",
    rewind="kept",
)

nodes = table(
    "flow_nodes",
    Column("run", Id, primary_key=True),
    Column("node", Text, primary_key=True),
    Column("place", Integer, nullable=False),
    Column("type", Text, nullable=False),
    Column("unsettled", Integer, nullable=False),
    Column("fed", Integer, nullable=False, server_default="0"),
    Column("state", Text, nullable=False, server_default="pending"),
    Column("generation", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("due", Double),
    Column("approval", Id),
    Column("started", Double),
    Column("ended", Double),
    Column("error", Text, nullable=False, server_default=""),
    Column("choice", Text, nullable=False, server_default=""),
    Index(None, "run", "state"),
    person=None,
    rewind="kept",
    parents={"run": "flow_runs.id"},
)

values = table(
    "flow_values",
    Column("run", Id, primary_key=True),
    Column("node", Text, primary_key=True),
    Column("port", Text, primary_key=True),
    Column("value", JsonText),
    Column("grounds", JsonText),
    person=None,
    rewind="kept",
    parents={"run": "flow_runs.id"},
)

versions = table(
    "flow_versions",
    Column("id", Id, primary_key=True),
    Column("flow", Text, nullable=False),
    Column("suffix", Text, nullable=False),
    Column("text", JsonText, nullable=False),
    Column("saved", Double, nullable=False),
    Column("found", Boolean, nullable=False),
    Index(None, "flow", "id"),
    person=None,
    rewind="kept",
)


@frozen
class Run:
    id: int
    cause: str
    flow: str
    graph: str
    """The digest under which its nodes' specs are frozen."""
    starter: str
    chat: str
    provenance: Provenance
    """What its inputs may have been drawn from."""
    report: Report
    """What its chat is told when it ends."""
    timeout: float | None
    deadline: float | None
    created: float
    at_terminal: bool
    """A `yizhan flow` command runs its nodes, because no server did when that began."""
    state: RunState
    ended: float | None
    error: str
    trial: Trial
    """In a trial, what a node does that would act."""
    root: int | None
    """The run at the top, if this one is part of another."""
    parent: int | None
    parent_node: str | None
    item: int | None
    """Its number in a loop, from 1."""

    @property
    def top(self) -> int:
        return self.root or self.id


@frozen
class NodeRow:
    run: int
    node: str
    place: int
    type: str
    unsettled: int
    """Incoming edges whose source has yet to complete or be skipped."""
    fed: int
    """Settled edges that let it run."""
    state: NodeState
    generation: int
    """Rises at each reset, and only then are its writes made again."""
    failures: int
    due: float | None
    approval: int | None
    started: float | None
    ended: float | None
    error: str
    choice: Choice
    """In a trial, whether it was to act."""


@frozen
class Value:
    value: Any
    provenance: Provenance
    """What the run had read on the way to it."""


_CHANGING = [column.name for column in nodes.c if column.name not in ("run", "node", "place", "type")]

_HAS_GRAPH = select(specs.c.node).where(specs.c.graph == bindparam("graph")).limit(1)
_ADD_SPEC = insert(specs)
_SPECS = select(specs.c.node, specs.c.spec).where(specs.c.graph == bindparam("graph"))
_SPEC = _SPECS.where(specs.c.node == bindparam("node"))
_ADD = insert(runs).returning(runs)
_GET = select(runs).where(runs.c.id == bindparam("run"))
_BY_CAUSE = select(runs).where(runs.c.cause == bindparam("cause"))
_SAVE = (
    update(runs)
    .where(runs.c.id == bindparam("run"))
    .values({name: bindparam(f"new_{name}") for name in ("deadline", "at_terminal", "state", "ended", "error")})
)
_is_child = (runs.c.parent == bindparam("of"), runs.c.parent_node == bindparam("named"))
_CHILDREN = select(runs).where(*_is_child).order_by(runs.c.id)
_CHILDREN_IN_STATE = _CHILDREN.where(runs.c.state == bindparam("state"))
_COUNT_CHILDREN = select(runs.c.state, func.count().label("runs")).where(*_is_child).group_by(runs.c.state)
_COUNT_UNDER = select(func.count()).where(runs.c.root == bindparam("top"))
_ADD_NODE = insert(nodes)
_this = (nodes.c.run == bindparam("of"), nodes.c.node == bindparam("named"))
_NODE = select(nodes).where(*_this)
_NODES = select(nodes).where(nodes.c.run == bindparam("of"))
_IN_STATE = _NODES.where(nodes.c.state == bindparam("state"))
_ONE_IN_STATE = _IN_STATE.limit(1)
_SAVE_NODE = update(nodes).where(*_this).values({name: bindparam(f"new_{name}") for name in _CHANGING})
_SETTLE_EDGE = (
    update(nodes)
    .where(*_this)
    .values(unsettled=nodes.c.unsettled - 1, fed=nodes.c.fed + bindparam("feeds"))
    .returning(nodes)
)
_PUT_VALUE = insert_or_replace(values)
_of_node = (values.c.run == bindparam("of"), values.c.node == bindparam("named"))
_VALUES = select(values.c.port, values.c.value, values.c.grounds).where(*_of_node)
_VALUE = _VALUES.where(values.c.port == bindparam("port"))
_READ_BY = select(values.c.grounds).where(values.c.run == bindparam("of")).distinct()
_CLEAR_VALUES = delete(values).where(*_of_node)
_AT_TERMINALS = select(runs).where(runs.c.at_terminal == true(), runs.c.root.is_(None))


def freeze(db: Db, graph: str, by_node: Iterable[tuple[str, Json]]) -> None:
    """Runs of one graph share its specs."""
    if db.value(_HAS_GRAPH, graph=graph) is None:
        db.run_many(_ADD_SPEC, ({"graph": graph, "node": node, "spec": spec} for node, spec in by_node))


def spec_of(db: Db, graph: str, node: str) -> Json:
    (row,) = db.all(_SPEC, graph=graph, node=node)
    return dict(row.spec)


def specs_of(db: Db, graph: str) -> dict[str, Json]:
    return dict(db.all(_SPECS, graph=graph))


def add(db: Db, provenance: Provenance, **columns: object) -> Run:
    return _run(db.first(_ADD, grounds=provenance.to_json(), **columns))


def get(db: Db, run: int) -> Run | None:
    row = db.first(_GET, run=run) if 0 < run < END else None
    return _run(row) if row else None


def by_cause(db: Db, cause: str) -> Run | None:
    row = db.first(_BY_CAUSE, cause=cause)
    return _run(row) if row else None


def save(db: Db, run: Run) -> Run:
    changing = ("deadline", "at_terminal", "state", "ended", "error")
    db.run(_SAVE, run=run.id, **{f"new_{name}": getattr(run, name) for name in changing})
    return run


def page(
    db: Db, *, starters: Iterable[str] | None = None, state: RunState | None = None, before: int = END, limit: int = 50
) -> list[Run]:
    """Newest first, without those that are part of another. For the next page, give the last one's id as `before`."""
    query = select(runs).where(runs.c.id < before, runs.c.root.is_(None)).order_by(runs.c.id.desc()).limit(limit)
    if starters is not None:
        query = query.where(runs.c.starter.in_(sorted(starters)))
    return [_run(row) for row in db.all(query if state is None else query.where(runs.c.state == state))]


def at_terminals(db: Db) -> list[Run]:
    return [_run(row) for row in db.all(_AT_TERMINALS)]


def children(db: Db, row: NodeRow, *states: RunState) -> list[Run]:
    """The runs that a node has started, oldest first. With no states, all of them."""
    found = [each for state in states for each in db.all(_CHILDREN_IN_STATE, of=row.run, named=row.node, state=state)]
    return sorted(map(_run, found if states else db.all(_CHILDREN, of=row.run, named=row.node)), key=lambda run: run.id)


def count_children(db: Db, row: NodeRow) -> Counter[RunState]:
    return Counter(dict(db.all(_COUNT_CHILDREN, of=row.run, named=row.node)))


def count_under(db: Db, top: int) -> int:
    return int(db.value(_COUNT_UNDER, top=top))


def remove(db: Db, run: Run) -> None:
    for column in (values.c.run, nodes.c.run, runs.c.id):
        db.run(delete(column.table).where(column == run.id))
    if db.value(select(runs.c.id).where(runs.c.graph == run.graph).limit(1)) is None:
        db.run(delete(specs).where(specs.c.graph == run.graph))


def add_nodes(db: Db, run: int, listed: Iterable[tuple[str, str, int]]) -> None:
    """Each is an id, a type and a number of incoming edges."""
    rows = (
        {"run": run, "node": node, "place": place, "type": kind, "unsettled": edges}
        for place, (node, kind, edges) in enumerate(listed)
    )
    db.run_many(_ADD_NODE, rows)


def node(db: Db, run: int, named: str) -> NodeRow | None:
    row = db.first(_NODE, of=run, named=named)
    return NodeRow(*row) if row else None


def nodes_of(db: Db, run: int, *states: NodeState) -> list[NodeRow]:
    """In the file's order. With no states, all of them."""
    rows = [row for state in states for row in db.all(_IN_STATE, of=run, state=state)]
    return sorted((NodeRow(*row) for row in (rows if states else db.all(_NODES, of=run))), key=lambda row: row.place)


def has_node(db: Db, run: int, state: NodeState) -> bool:
    return db.first(_ONE_IN_STATE, of=run, state=state) is not None


def save_node(db: Db, row: NodeRow) -> NodeRow:
    db.run(_SAVE_NODE, of=row.run, named=row.node, **{f"new_{name}": getattr(row, name) for name in _CHANGING})
    return row


def settle_edge(db: Db, run: int, target: str, *, feeds: bool) -> NodeRow:
    (row,) = db.all(_SETTLE_EDGE, of=run, named=target, feeds=int(feeds))
    return NodeRow(*row)


def put_values(db: Db, run: int, named: str, by_port: Mapping[str, Any], provenance: Provenance) -> None:
    shared = {"run": run, "node": named, "grounds": provenance.to_json()}
    db.run_many(_PUT_VALUE, (shared | {"port": port, "value": value} for port, value in by_port.items()))


def value(db: Db, run: int, named: str, port: str) -> Value | None:
    """None if the port is void."""
    row = db.first(_VALUE, of=run, named=named, port=port)
    return Value(row.value, Provenance.from_json(row.grounds)) if row else None


def values_of(db: Db, run: int, named: str) -> dict[str, Value]:
    return {
        row.port: Value(row.value, Provenance.from_json(row.grounds)) for row in db.all(_VALUES, of=run, named=named)
    }


def read_by(db: Db, run: int) -> Provenance:
    return Provenance.of(Provenance.from_json(row.grounds) for row in db.all(_READ_BY, of=run))


def clear_values(db: Db, run: int, named: str) -> None:
    db.run(_CLEAR_VALUES, of=run, named=named)


def _run(row: Row) -> Run:
    columns = row._asdict()
    return Run(provenance=Provenance.from_json(columns.pop("grounds")), **columns)
