"""The toolbox, and the tools that belong to no other feature."""

from functools import partial

from yizhan.agent.awaiting_approval import ResumeTurn, cancel_suspended
from yizhan.agent.resuming import TurnResumer
from yizhan.agent.subtasks import Subtasks
from yizhan.app.space import Space
from yizhan.db.connection import Db
from yizhan.jobs.job import Job, JobHandler
from yizhan.pipeline.hooks import Arrival, Feature, PersonalData
from yizhan.pipeline.turn import parse_command
from yizhan.plugins.mcp.service import McpServers
from yizhan.plugins.workspace import tools as workspace
from yizhan.plugins.workspace.images import image_tool
from yizhan.plugins.workspace.received import receiving_tool
from yizhan.plugins.workspace.sandbox import Sandbox
from yizhan.tools import admin, web
from yizhan.tools.catalogue import Catalogue
from yizhan.tools.plans import plan_tools
from yizhan.tools.subtasks import RunSubtask, erase_subtasks, subtask_tools
from yizhan.tools.tables import subtasks, tool_calls
from yizhan.tools.tool import Tool
from yizhan.tools.toolbox import Toolbox


def build_toolbox(space: Space) -> Toolbox:
    catalogue = Catalogue(lambda: space.features.tools, space.settings, space.store, lambda: space.index)
    return Toolbox(catalogue, space.store, space.settings, space.clock, space.secrets, space.simulated)


def sandbox_of(space: Space) -> Sandbox:
    return Sandbox(space.settings, space.folder / "workspaces", space.home.path, space.simulated)


def build(space: Space) -> Feature:
    async def resume(job: Job[ResumeTurn]) -> None:
        await TurnResumer(space.store, space.settings, space.clock, space.features, space.agent).resume(job)

    def on_stop(db: Db, arrival: Arrival) -> None:
        if (command := parse_command(arrival.event.text)) and command[0] == "stop":
            cancel_suspended(db, arrival.chat, arrival.sender, arrival.now)

    sandbox = sandbox_of(space)
    background = Subtasks(space.agent, space.store, space.settings, space.clock, lambda: space.features)
    servers = McpServers(space.settings, space.store, space.clock, simulated=space.simulated)
    space.toolbox.add_source(servers.tools)
    return Feature(
        on_arrival=[on_stop],
        tools=_native_tools(space, sandbox),
        jobs=[JobHandler(ResumeTurn, resume), JobHandler(RunSubtask, background.run, on_dead=background.give_up)],
        on_config=[servers.apply_config],
        closers=[servers.close],
        personal_data=[
            PersonalData("tool_calls", tool_calls.export, tool_calls.erase),
            PersonalData("subtasks", subtasks.export, partial(erase_subtasks, space.clock)),
            PersonalData("workspace", lambda _, who: sandbox.export(who), lambda _, who: sandbox.erase(who)),
        ],
    )


def _native_tools(space: Space, sandbox: Sandbox) -> list[Tool]:
    settings, files = space.settings, workspace.Workspaces(sandbox)
    return [
        web.search_tool(settings, space.http),
        web.fetch_tool(settings),
        workspace.shell_tool(sandbox),
        web.weather_tool(settings, space.http),
        image_tool(settings, space.http, files),
        *workspace.file_tools(files),
        workspace.viewing_tool(files, lambda: space.media),
        receiving_tool(files, space.store, space.links),
        *workspace.host_tools(files, settings),
        *subtask_tools(space.store),
        *plan_tools(space.store),
        *admin.report_tools(space.store, settings, lambda: space.index),
        *admin.config_tools(settings),
    ]
