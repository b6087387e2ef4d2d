"""What other plugins may use of workflows. Only `node`, `NodeContext` and `Text` are promised to other packages."""

from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.node import NodeContext, Text, node
from yizhan.plugins.workflows.service import Origin
from yizhan.plugins.workflows.starting import start_named

__all__ = ["FlowFolder", "NodeContext", "Origin", "Text", "node", "start_named"]
