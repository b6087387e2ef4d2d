"""The node types. Each is known by its function's name."""

from functools import cache

from yizhan.plugins.workflows.node import NodeType
from yizhan.plugins.workflows.nodes import acting, data, people, routing, text


@cache
def node_types() -> dict[str, NodeType]:
    modules = (acting, data, people, routing, text)
    return {name: each for module in modules for name, each in vars(module).items() if isinstance(each, NodeType)}
