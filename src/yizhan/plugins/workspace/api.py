"""What other plugins may use of the workspace."""

from yizhan.plugin import Context
from yizhan.plugins.workspace import paths
from yizhan.plugins.workspace.disk_use import disk_use
from yizhan.plugins.workspace.sandbox import LONGEST_RUN, Sandbox
from yizhan.plugins.workspace.sandbox_commands import WORKSPACE
from yizhan.plugins.workspace.tools import Workspaces

__all__ = ["LONGEST_RUN", "WORKSPACE", "Sandbox", "Workspaces", "disk_use", "paths", "sandbox_of"]


def sandbox_of(context: Context) -> Sandbox:
    return Sandbox(
        context.settings, context.folder / "workspaces", context.home.path, context.simulated, context.sharing
    )
