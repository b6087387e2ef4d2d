"""The node types. Each is known by its function's name."""

from collections.abc import Iterable

from yizhan.plugins.workflows.node import NodeType
from yizhan.plugins.workflows.nodes import acting, calling, data, people, routing, text

CALLERS = ("run_workflow", "for_each")
"""The types whose `flow` names another workflow."""


def node_types(added: Iterable[NodeType] = ()) -> dict[str, NodeType]:
    """A built-in type keeps its name."""
    modules = (acting, calling, data, people, routing, text)
    every = [*added, *(each for module in modules for each in vars(module).values())]
    return {each.function.__name__: each for each in every if isinstance(each, NodeType)}
