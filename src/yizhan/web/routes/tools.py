"""The tools, the log of their calls, and MCP servers."""

import asyncio
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Path
from pydantic import BaseModel

from yizhan.agent.tasks import task_turn
from yizhan.config.editing import set_keys
from yizhan.core.errors import Problem, describe
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables.messages import END
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.plugins.mcp.config import McpServerEntries, McpServerSettings
from yizhan.plugins.mcp.service import LISTING_SECONDS, McpServers
from yizhan.plugins.workflows import progress
from yizhan.tools.access import matches
from yizhan.tools.tables import tool_calls
from yizhan.tools.tables.tool_calls import State
from yizhan.tools.tool import Effect, Tool, Who
from yizhan.web.config_edits import edit
from yizhan.web.paging import Cursor, Limit, Page, page_of
from yizhan.web.request_context import Owner, RequestContext

router = APIRouter(prefix="/api/tools", tags=["tools"])

PAGE = ConsolePage(
    "tools",
    title=Phrase("Tools", "工具"),
    role="owner",
    group="behave",
    order=20,
    icon="M4 9h16v10H4zM9 9V5h6v4M4 13h16M10 13v2h4v-2",
    topics=(POSTED, progress.CHANGED),
)

Name = Annotated[str, Path(max_length=200)]


class Switch(BaseModel):
    enabled: bool


@dataclass(frozen=True)
class ListedTool:
    name: str
    description: str
    effect: Effect
    who: Who | None
    """None if it is for particular people."""
    needs_approval: bool
    available: bool
    """False while what it needs is not configured."""
    enabled: bool


@dataclass(frozen=True)
class LoggedCall:
    id: int
    at: float
    chat: str
    person: str
    tool: str
    arguments: str
    state: State
    error: str
    seconds: float


@dataclass(frozen=True)
class ListedServer:
    name: str
    transport: Literal["stdio", "http"]
    who: Who
    enabled: bool
    tools: list[ListedTool]
    """As it listed them when it was last used."""


@router.get("")
async def list_tools(ctx: Owner) -> list[ListedTool]:
    """The built-in ones, by name."""
    every = sorted(ctx.space.hooks.tools, key=lambda each: each.name)
    return await asyncio.to_thread(lambda: [_listed(ctx, each) for each in every])


@router.put("/named/{name}", status_code=204)
async def switch_tool(ctx: Owner, name: Name, switch: Switch) -> None:
    """Adds it to `tools.disabled`, or takes it out."""
    of_servers = [each.name for server in await list_mcp_servers(ctx) for each in server.tools]
    if name not in [*(each.name for each in ctx.space.hooks.tools), *of_servers]:
        raise HTTPException(404, "There is no such tool. Reload the list.")
    patterns = [each for each in ctx.space.settings().tools.disabled if each != name and matches(name, [each])]
    if switch.enabled and patterns:
        raise Problem(f"`tools.disabled` has {patterns[0]!r}, which covers it.", next_step="Change that in Settings.")

    def change(document: Any) -> None:
        others = [each for each in (document.get("tools") or {}).get("disabled") or () if each != name]
        set_keys(document, {"tools.disabled": (others or None) if switch.enabled else [*others, name]})

    ctx.note("on" if switch.enabled else "off")
    await edit(ctx, change)


@router.get("/calls")
async def list_tool_calls(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[LoggedCall]:
    """Newest first, for the last 30 days."""
    found = await ctx.space.store.read(tool_calls.page, before=cursor or END, limit=limit + 1)
    scrub = ctx.space.secrets.scrub
    calls = [
        LoggedCall(c.id, c.at, c.chat, c.person, c.tool, scrub(c.arguments), c.state, scrub(c.error), c.seconds)
        for c in found
    ]
    return page_of(calls, limit, lambda call: call.id)


@router.get("/servers")
async def list_mcp_servers(ctx: Owner) -> list[ListedServer]:
    """No server is started. Commands and addresses are left out, as they may hold secrets."""
    return [
        await _server(ctx, name, each) for name, each in ctx.space.settings().section(McpServerEntries).root.items()
    ]


@router.put("/servers/{name:path}", status_code=204)
async def switch_mcp_server(ctx: Owner, name: Name, switch: Switch) -> None:
    """Sets its `disabled` in config.yaml."""
    _settings_of(ctx, name)

    def change(document: Any) -> None:
        if (written := (document.get("mcpServers") or {}).get(name)) is None:
            raise Problem("That server is no longer in config.yaml.", next_step="Reload the list.")
        set_keys(written, {"disabled": None if switch.enabled else True})

    ctx.note("on" if switch.enabled else "off")
    await edit(ctx, change)


@router.post("/servers/{name:path}/check", openapi_extra={"x-reaches-outside": True})
async def check_mcp_server(ctx: Owner, name: Name) -> list[str]:
    """Connects afresh, and gives the names of its tools."""
    settings, names = _settings_of(ctx, name), list[str]()

    async def note(listed: list[Json]) -> None:
        names.extend(each["name"] for each in listed)

    # Importing the SDK takes over a second.
    link = (await asyncio.to_thread(partial(import_module, "yizhan.plugins.mcp.connection"))).McpConnection(
        name, settings, note
    )
    try:
        async with asyncio.timeout(min(LISTING_SECONDS, settings.timeout)):
            await link.live()
    except Exception as error:  # noqa: BLE001 (a tool's server is supervised here)
        what = f"{name} did not list its tools ({describe(error)})."
        raise Problem(what, next_step="Check its command or address in Settings.") from None
    finally:
        await link.close()
    return names


def _listed(ctx: RequestContext, tool: Tool) -> ListedTool:
    who, asks = tool.who if isinstance(tool.who, Who) else None, ctx.space.toolbox.needs_approval(tool)
    enabled = not matches(tool.name, ctx.space.settings().tools.disabled)
    return ListedTool(tool.name, tool.description, tool.effect, who, asks, tool.available(), enabled)


def _settings_of(ctx: RequestContext, name: str) -> McpServerSettings:
    if found := ctx.space.settings().section(McpServerEntries).root.get(name):
        return found
    raise HTTPException(404, "There is no such server. Reload the list.")


async def _server(ctx: RequestContext, name: str, own: McpServerSettings) -> ListedServer:
    space, me = ctx.space, ctx.caller.identity
    alone = space.settings().model_copy(update={"plugin_sections": {"mcpServers": McpServerEntries({name: own})}})
    turn = await ctx.host.main.store.read(task_turn, alone, "console", me, me, "", ctx.now)
    # As in a simulation, which reads the stored listing and connects to nothing.
    known = await McpServers(lambda: alone, space.store, space.clock, simulated=True).tools(turn)
    tools = [_listed(ctx, each) for each in known]
    return ListedServer(name, "stdio" if own.command else "http", Who(own.who), not own.disabled, tools)
