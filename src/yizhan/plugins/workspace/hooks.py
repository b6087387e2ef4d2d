"""The workspace's tools."""

from yizhan.core.profile import Specialist
from yizhan.plugin import Context, Hooks, ordered
from yizhan.plugins.workspace import tools
from yizhan.plugins.workspace.api import sandbox_of
from yizhan.plugins.workspace.images import image_tool
from yizhan.plugins.workspace.received import receiving_tool


def setup(context: Context) -> Hooks:
    files = tools.Workspaces(sandbox := sandbox_of(context))
    every = [
        tools.shell_tool(sandbox),
        tools.python_tool(sandbox),
        image_tool(context.settings, context.http, files),
        *tools.file_tools(files),
        tools.viewing_tool(files, context.media),
        receiving_tool(files, context.store, context.channels),
        *tools.host_tools(files, context.settings),
    ]
    return Hooks(
        tools=[ordered(200, each) for each in every],
        shared_folders=[sandbox.shared],
        specialists=[Specialist("chat", ("generate_image",))],
    )
