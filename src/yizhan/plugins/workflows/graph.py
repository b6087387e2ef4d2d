"""A graph that has passed its checks."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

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


@dataclass(frozen=True)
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

    @classmethod
    def from_json(cls, spec: Json) -> "Node":
        edges: Json = {side: tuple(Edge(*edge) for edge in spec[side]) for side in ("incoming", "outgoing")}
        return cls(**spec | edges)


@dataclass(frozen=True)
class Input:
    name: str
    type: str
    required: bool
    description: str
    default: Any


@dataclass(frozen=True)
class Graph:
    name: str
    """Its file's name, without the suffix."""
    description: str
    allow: tuple[str, ...]
    """Who may start it besides owners: identities, names of groups, or `*`."""
    timeout: float | None
    inputs: tuple[Input, ...]
    nodes: tuple[Node, ...]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([asdict(node) for node in self.nodes]).encode()).hexdigest()[:32]
