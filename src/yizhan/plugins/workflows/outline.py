"""A workflow's text as the editor draws it: all that can be made out, even with mistakes."""

from dataclasses import field
from typing import Any

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.plugin import Problem
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.graph import DONE, Input
from yizhan.plugins.workflows.mistakes import Mistake
from yizhan.plugins.workflows.parsing import DEFAULT_PORT, document_of
from yizhan.plugins.workflows.templates import variables_of
from yizhan.plugins.workflows.validation import Inspection, NodeShape
from yizhan.plugins.workflows.values import as_text

MOST_SHOWN = 200
"""Mistakes."""


@frozen
class OutlinedNode:
    id: str
    type: str
    name: str
    config: Json
    retries: Any
    timeout: Any
    position: tuple[float, float] | None
    inputs: list[str]
    outputs: list[str]


@frozen
class OutlinedEdge:
    source: str
    source_port: str
    """Empty if it only waits for its source to be done."""
    target: str
    target_port: str


@frozen
class WrittenEdge:
    written: Any
    """As the file has it."""
    ends: OutlinedEdge | None


@frozen
class Outline:
    mistakes: list[Mistake]
    readable: bool = True
    """Whether it is YAML or JSON at all."""
    description: str = ""
    allow: list[str] = field(default_factory=list)
    timeout: Any = None
    inputs: tuple[Input, ...] = ()
    nodes: list[OutlinedNode] = field(default_factory=list)
    edges: list[WrittenEdge] = field(default_factory=list)


def outline_of(flows: FlowFolder, text: str, file: str) -> Outline:
    """Blocks."""
    try:
        found = flows.inspect(text, file)
    except Problem as problem:
        return Outline([Mistake(problem.phrase)], readable=False)
    top = found.written.top
    edges = [WrittenEdge(written, _ends(found, place)) for place, written in enumerate(top.edges)]
    timeout = document_of(text, file).get("timeout")
    mistakes = found.mistakes[:MOST_SHOWN]
    return Outline(mistakes, True, top.description, list(top.allow), timeout, found.inputs, _nodes(found), edges)


def _nodes(found: Inspection) -> list[OutlinedNode]:
    given = {str(each.get("id")).strip(): each for each in found.written.top.nodes[::-1] if isinstance(each, dict)}
    nodes: dict[str, OutlinedNode] = {}
    for node in found.written.nodes:
        shape, raw = found.shapes[node.id], given.get(node.id, {})
        # Without the copy of its type's description that PurrCat's editor saves in each node.
        config = {key: value for key, value in node.config.items() if key != "configSchema"}
        more = raw.get("retries"), raw.get("timeout"), _position(raw.get("position"))
        nodes.setdefault(
            node.id,
            OutlinedNode(node.id, node.type, node.name, config, *more, _inputs(node.type, shape), shape.outputs),
        )
    return list(nodes.values())


def _inputs(kind: str, shape: NodeShape) -> list[str]:
    """A template could be given `run` or its own loop's variable too, but nobody means to."""
    is_template = kind == "template_renderer" and shape.sound and not shape.takes_any
    own = variables_of(as_text(shape.config["template"])).own if is_template else ()
    return [port for port in shape.inputs if port not in own]


def _ends(found: Inspection, place: int) -> OutlinedEdge | None:
    if edge := found.edges.get(place):
        return OutlinedEdge(*edge[:4])
    if (written := found.written.edges.get(place)) and {written.source, written.target} <= found.shapes.keys():
        out = DONE if written.source_port == DEFAULT_PORT else written.source_port
        return OutlinedEdge(written.source, out, written.target, written.target_port)
    return None


def _position(given: Any) -> tuple[float, float] | None:
    match [given.get("x"), given.get("y")] if isinstance(given, dict) else given:
        case [int() | float() as x, int() | float() as y] if abs(x) + abs(y) < 1e7:
            return x, y
    return None
