"""A checked graph's nodes, as routes give them."""

from yizhan.core.frozen import frozen
from yizhan.plugins.workflows.graph import Node
from yizhan.plugins.workflows.tables import NodeRow


@frozen
class Arrow:
    target: str
    source_port: str
    target_port: str


@frozen
class DrawnNode:
    """Without its config, which may hold secrets."""

    id: str
    name: str
    type: str
    outgoing: list[Arrow]
    progress: NodeRow | None


def drawn(node: Node, row: NodeRow | None = None) -> DrawnNode:
    arrows = [Arrow(edge.target, edge.source_port, edge.target_port) for edge in node.outgoing]
    return DrawnNode(node.id, node.name or node.id, node.type, arrows, row)
