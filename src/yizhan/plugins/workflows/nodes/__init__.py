"""The node types. Each is known by its function's name."""

from collections.abc import Iterable

from yizhan.plugins.workflows.node import NodeType
from yizhan.plugins.workflows.nodes import acting, data, people, routing, text


def node_types(added: Iterable[NodeType] = ()) -> dict[str, NodeType]:
    """A built-in type keeps its name."""
    every = [*added, *(each for module in (acting, data, people, routing, text) for each in vars(module).values())]
    return {each.function.__name__: each for each in every if isinstance(each, NodeType)}
