"""Finds every mistake that can be seen before a graph runs, and names its node and port."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from yizhan.core.json import Json
from yizhan.plugin import Problem
from yizhan.plugins.workflows.graph import DONE, TRIGGER, WHEN, Edge, Graph, Input, Node
from yizhan.plugins.workflows.node import Named, NodeType
from yizhan.plugins.workflows.nodes import node_types
from yizhan.plugins.workflows.parsing import DEFAULT_PORT, EdgeModel, GraphModel, NodeModel, misspelt, parse, text_of

MOST_TOLD = 30
EDITORS_KEYS = ("name", "color", "inputs", "outputs", "configSchema")


class BadGraph(Problem):
    def __init__(self, file: str, mistakes: list[str]) -> None:
        more = [f"and {len(mistakes) - MOST_TOLD} more."] * (len(mistakes) > MOST_TOLD)
        super().__init__("\n".join(f"{file}: {mistake}" for mistake in mistakes[:MOST_TOLD] + more))


@dataclass(frozen=True)
class NodeShape:
    """What one node's type and config make of it."""

    config: Json
    declares: Collection[Named]
    inputs: dict[str, None] | None
    outputs: dict[str, None]
    needs: Collection[str]


def read_graph(path: Path, added: tuple[NodeType, ...] = ()) -> Graph:
    """Blocks. Raises Problem."""
    return graph_from(text_of(path), path.name, added)


@lru_cache(maxsize=32)
def graph_from(text: str, file: str, added: tuple[NodeType, ...] = ()) -> Graph:
    written, mistakes = parse(text, file), list[str]()
    fed: dict[str, set[str]] = defaultdict(set)
    for each in written.edges:
        fed[each.target].add(each.target_port)
    shapes = _shapes(written, node_types(added), fed, mistakes)
    edges = []
    for each in written.edges:
        try:
            edges.append(_edge(each, shapes, gated=WHEN in fed[each.target]))
        except Problem as problem:
            mistakes.append(f"edge {each}: {problem}")
    for name, shape in shapes.items():
        missing = [port for port in shape.needs if port not in fed[name]] if shape else []
        mistakes += [f"node {name}, input {port}: nothing gives it. Connect an edge to it." for port in missing]
    if mistakes := [*mistakes, *_cycle(edges)]:
        raise BadGraph(file, mistakes)
    sound = {name: shape for name, shape in shapes.items() if shape}
    inputs, nodes = _inputs(written, sound), _nodes(written, sound, edges)
    return Graph(Path(file).stem, written.description.strip(), tuple(written.allow), written.timeout, inputs, nodes)


def _shapes(
    written: GraphModel, types: dict[str, NodeType], fed: dict[str, set[str]], mistakes: list[str]
) -> dict[str, NodeShape | None]:
    """None for a node that is itself mistaken, so that its edges are not blamed as well."""
    shapes: dict[str, NodeShape | None] = {}
    for node in written.nodes:
        try:
            if node.id in shapes:
                raise Problem("two nodes have this id.", next_step="Rename one.")
            shapes[node.id] = _shape(node, types, written, fed[node.id])
        except Problem as problem:
            shapes[node.id] = None
            mistakes.append(f"node {node.id}: {problem}")
    return shapes


def _shape(node: NodeModel, types: dict[str, NodeType], written: GraphModel, fed: set[str]) -> NodeShape:
    if (kind := types.get(node.type)) is None:
        raise Problem(f"there is no type {node.type!r}.", next_step=_advice(node.type, sorted(types)))
    if mistake := misspelt(node.config, [*kind.parameters, *EDITORS_KEYS]):
        raise Problem(f"in its config, {mistake}.")
    # Editors save an empty text for whatever was left blank, but comparing with one means something.
    given = {key: v for key, v in node.config.items() if v is not None and (v != "" or key == "var_b")}
    config = {key: value for key, value in given.items() if key in kind.parameters}
    if node.type == "task_input" and not config.get("global_vars"):
        config["global_vars"] = [each.name for each in (*written.global_schema, *written.required_inputs)]
    checked = kind.checked({key: value for key, value in config.items() if key != "template" or key not in fed})
    unset = [name for name in kind.required if name not in config]
    if keys := [name for name in unset if name not in kind.inputs]:
        raise Problem(f"its config has no `{keys[0]}`.", next_step="Add it.")
    more = kind.more_inputs(checked)
    inputs = None if more is None else dict.fromkeys([*kind.inputs, *more, TRIGGER, WHEN])
    outputs = dict.fromkeys(kind.outputs(checked))
    return NodeShape(config, checked.get("global_vars", ()), inputs, outputs, [*unset, *kind.needs(checked)])


def _edge(written: EdgeModel, shapes: dict[str, NodeShape | None], *, gated: bool) -> Edge:
    for end in (written.source, written.target):
        if end not in shapes:
            raise Problem(f"there is no node {end!r}.", next_step=_advice(end, shapes))
    source, target = shapes[written.source], shapes[written.target]
    out, into = written.source_port, written.target_port
    if into == DEFAULT_PORT and not (target and target.inputs and into in target.inputs):
        into = TRIGGER
    if target and target.inputs is not None and into not in target.inputs:
        raise Problem(f"node {written.target} has no input {into!r}.", next_step=_advice(into, target.inputs))
    if source and out not in source.outputs:
        if out == DEFAULT_PORT and into in (TRIGGER, WHEN):
            out = DONE
        elif out == DEFAULT_PORT and len(source.outputs) == 1:
            (out,) = source.outputs
        elif out.capitalize() in ("True", "False") and out.capitalize() in source.outputs:
            out = out.capitalize()
        else:
            raise Problem(f"node {written.source} has no output {out!r}.", next_step=_advice(out, source.outputs))
    return Edge(written.source, out, written.target, into, enables=into == WHEN or not gated)


def _cycle(edges: list[Edge]) -> Iterator[str]:
    order = TopologicalSorter[str]()
    for edge in edges:
        order.add(edge.target, edge.source)
    try:
        order.prepare()
    except CycleError as error:
        around, between = error.args[1], {(edge.source, edge.target): edge for edge in edges}
        steps = [between[pair] for pair in pairwise(around)]
        told = [f"{e.source}.{e.source_port or DEFAULT_PORT} -> {e.target}.{e.target_port}" for e in steps]
        yield f"these edges make a cycle: {', '.join(told)}. Remove one."


def _inputs(written: GraphModel, shapes: dict[str, NodeShape]) -> tuple[Input, ...]:
    facts: dict[str, Json] = defaultdict(dict)
    in_nodes = [each for shape in shapes.values() for each in shape.declares]
    for each in (*in_nodes, *written.required_inputs, *written.global_schema):
        facts[each.name] |= each.model_dump(exclude_defaults=True)
    merged = [Named(**each) for each in facts.values()]
    return tuple(Input(n.name, n.type.strip().lower(), n.required, n.description, n.default) for n in merged)


def _nodes(written: GraphModel, shapes: dict[str, NodeShape], edges: list[Edge]) -> tuple[Node, ...]:
    incoming: dict[str, list[Edge]] = defaultdict(list)
    outgoing: dict[str, list[Edge]] = defaultdict(list)
    for edge in edges:
        incoming[edge.target].append(edge)
        outgoing[edge.source].append(edge)
    return tuple(
        Node(n.id, n.type, n.name, shapes[n.id].config, n.retries, n.timeout, (*incoming[n.id],), (*outgoing[n.id],))
        for n in written.nodes
    )


def _advice(wrong: str, known: Collection[str]) -> str:
    if nearest := difflib.get_close_matches(wrong, known, n=1):
        return f"The nearest is `{nearest[0]}`."
    return f"Use one of: {', '.join(list(known)[:20])}." if known else "It has none."
