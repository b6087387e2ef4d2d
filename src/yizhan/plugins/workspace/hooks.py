"""The workspace's tools."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

from yizhan.config.home import MAIN_SPACE
from yizhan.core.finding import Finding
from yizhan.core.profile import Specialist
from yizhan.plugin import Context, Hooks, ordered
from yizhan.plugins.workspace import tools
from yizhan.plugins.workspace.api import sandbox_of
from yizhan.plugins.workspace.images import image_tool
from yizhan.plugins.workspace.received import receiving_tool
from yizhan.plugins.workspace.sandbox_programs import why_none


def setup(context: Context) -> Hooks:
    files = tools.Workspaces(sandbox := sandbox_of(context))
    every = [
        *(replace(build(sandbox), why_unavailable=why_none) for build in (tools.shell_tool, tools.python_tool)),
        image_tool(context.settings, context.http, files),
        *tools.file_tools(files),
        tools.viewing_tool(files, context.media),
        receiving_tool(files, context.store, context.channels),
        *tools.host_tools(files, context.settings),
    ]

    async def try_sandbox() -> None:
        """So that no turn has to wait for the trial."""
        await asyncio.to_thread(sandbox.available)

    async def check() -> AsyncIterator[Finding]:
        if await asyncio.to_thread(sandbox.available):
            yield Finding("sandbox", "ok", "Tools can run code.")
        else:
            yield Finding("sandbox", "note", f"The tools that run code are off. {why_none()}")

    return Hooks(
        on_config=[try_sandbox],
        checks=[check] if context.name == MAIN_SPACE else [],
        tools=[ordered(200, each) for each in every],
        shared_folders=[sandbox.shared],
        specialists=[Specialist("chat", ("generate_image",))],
    )
