"""A graph that has passed its checks."""

import hashlib
import json
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

from yizhan.core.frozen import frozen
from yizhan.core.json import Json

DONE = ""
"""The output that every completed node fills, for edges that carry no value."""
TRIGGER = "trigger"
"""Every node has this input, which only orders it."""
WHEN = "when"
"""Every node has this input too. Where it is connected, only it can let the node run."""


class Edge(NamedTuple):
    source: str
    source_port: str
    target: str
    target_port: str
    enables: bool = True
    """Once filled, it lets its target run."""


@frozen
class Node:
    """It holds its own edges, so that running it needs nothing else of the graph."""

    id: str
    type: str
    name: str
    config: Json
    retries: int
    timeout: float | None
    incoming: tuple[Edge, ...] = ()
    outgoing: tuple[Edge, ...] = ()
    calls: "Graph | None" = None
    """The workflow that it runs, as that was when this one was read."""

    @classmethod
    def from_json(cls, spec: Json) -> "Node":
        edges: Json = {side: tuple(Edge(*edge) for edge in spec[side]) for side in ("incoming", "outgoing")}
        calls: Json = {"calls": Graph.from_json(spec["calls"]) if spec.get("calls") else None}
        return cls(**spec | edges | calls)


@frozen
class Input:
    name: str
    type: str
    required: bool
    description: str
    default: Any


@frozen
class Graph:
    name: str
    """Its file's name, without the suffix."""
    description: str
    allow: tuple[str, ...]
    """Who may start it besides owners: identities, names of groups, or `*`."""
    timeout: float | None
    inputs: tuple[Input, ...]
    nodes: tuple[Node, ...]

    @classmethod
    def from_json(cls, stored: Json) -> "Graph":
        inputs, nodes = (Input(**each) for each in stored["inputs"]), map(Node.from_json, stored["nodes"])
        parts: Json = {"allow": tuple(stored["allow"]), "inputs": tuple(inputs), "nodes": tuple(nodes)}
        return cls(**stored | parts)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([asdict(node) for node in self.nodes]).encode()).hexdigest()[:32]

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        ends = (edge for node in self.nodes if node.type == "task_output" for edge in node.incoming)
        return tuple(dict.fromkeys(edge.target_port for edge in ends if edge.target_port not in (TRIGGER, WHEN)))

    @cached_property
    def called(self) -> dict[str, "Graph"]:
        """Every workflow that it runs, at any depth."""
        direct = [node.calls for node in self.nodes if node.calls]
        return {each.name: each for graph in direct for each in (graph, *graph.called.values())}

    @cached_property
    def depth(self) -> int:
        """1 if it runs no other workflow."""
        return 1 + max((node.calls.depth for node in self.nodes if node.calls), default=0)

    @cached_property
    def size(self) -> int:
        """In characters, with a copy of each workflow wherever that is called."""
        return sum(
            len(str(vars(node) | {"calls": None})) + (node.calls.size if node.calls else 0) for node in self.nodes
        )
