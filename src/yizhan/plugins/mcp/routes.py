"""MCP servers, on the Tools page, and our own."""

import asyncio
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response
from starlette.types import Receive, Scope, Send

from yizhan.agent.scheduled_access import access_denied
from yizhan.config.editing import set_keys
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.plugin import Context, Phrase
from yizhan.plugins.mcp.config import McpServerEntries, McpServerSettings
from yizhan.plugins.mcp.service import LISTING_SECONDS, McpServers, import_sdk, remember_listing
from yizhan.tools.tool import Who
from yizhan.web.checks import REACHES_OUTSIDE
from yizhan.web.config_edits import edit
from yizhan.web.request_context import Member, Owner, RequestContext, unaudited
from yizhan.web.routes.tools import ListedTool, Name, Switch, console_turn, listed_tool

router = APIRouter()


@frozen
class ListedServer:
    name: str
    transport: Literal["stdio", "http"]
    who: Who
    enabled: bool
    tools: list[ListedTool]
    """As it listed them when it was last used or checked."""


class _McpResponse(Response):
    """Hands the request, its body still unread, to the SDK."""

    def __init__(self, space: Context, identity: str) -> None:
        super().__init__()
        self._space, self._identity = space, identity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from yizhan.plugins.mcp.server import serve_request

        await serve_request(self._space, self._identity, scope, receive, send)


@router.post("/mcp", include_in_schema=False)
@unaudited
async def serve_mcp(ctx: Member) -> Response:
    """MCP over HTTP, as the account whose API token is sent."""
    space, me = ctx.space, ctx.caller.identity
    if await space.store.read(lambda db: access_denied(space.settings, space.hooks, db, me, me, ctx.now)):
        raise HTTPException(403, "This account is blocked. Ask an owner.")
    await import_sdk("server")
    return _McpResponse(space, me)


@router.get("/api/tools/servers", tags=["tools"])
async def list_mcp_servers(ctx: Owner) -> list[ListedServer]:
    """No server is started. Commands and addresses are left out, as they may hold secrets."""
    return [
        await _server(ctx, name, each) for name, each in ctx.space.settings().section(McpServerEntries).root.items()
    ]


@router.put("/api/tools/servers/{name:path}", status_code=204, tags=["tools"])
async def switch_mcp_server(ctx: Owner, name: Name, switch: Switch) -> None:
    """Sets its `disabled` in config.yaml."""
    _settings_of(ctx, name)

    def change(document: Any) -> None:
        if (written := (document.get("mcpServers") or {}).get(name)) is None:
            raise Problem("That server is no longer in config.yaml.", next_step="Reload the list.")
        set_keys(written, {"disabled": None if switch.enabled else True, "enabled": None, "isActive": None})

    ctx.note(Phrase("on" if switch.enabled else "off", context="audit log"))
    await edit(ctx, change)


@router.post("/api/tools/servers/{name:path}/check", openapi_extra=REACHES_OUTSIDE, tags=["tools"])
async def check_mcp_server(ctx: Owner, name: Name) -> list[str]:
    """Connects afresh, and gives the names of its tools. The list of servers then shows them."""
    settings, names = _settings_of(ctx, name), list[str]()

    async def note(listed: list[Json]) -> None:
        names.extend(each["name"] for each in listed)
        await remember_listing(ctx.space.store, name, settings, listed)

    link = (await import_sdk("connection")).McpConnection(ctx.space, name, settings, note)
    seconds = min(LISTING_SECONDS, settings.timeout)
    try:
        async with asyncio.timeout(seconds):
            await link.live()
    except Problem:
        raise
    except TimeoutError:
        what = Phrase("{name} did not answer in {seconds:g} seconds.", name=name, seconds=seconds)
        raise Problem(what, next_step="Check its command or address in Settings.") from None
    except Exception as error:  # noqa: BLE001 (a tool's server is supervised here)
        what = Phrase("{name} did not list its tools ({reason:phrase}).", name=name, reason=describe(error))
        raise Problem(what, next_step="Check its command or address in Settings.") from None
    finally:
        await link.close()
    return names


def _settings_of(ctx: RequestContext, name: str) -> McpServerSettings:
    if found := ctx.space.settings().section(McpServerEntries).root.get(name):
        return found
    raise HTTPException(404, "There is no such server. Reload the list.")


async def _server(ctx: RequestContext, name: str, own: McpServerSettings) -> ListedServer:
    space = ctx.space
    alone = space.settings().model_copy(update={"plugin_sections": {"mcpServers": McpServerEntries({name: own})}})
    # As in a simulation, which reads the stored listing and connects to nothing.
    known = await McpServers(space, lambda: alone, simulated=True).tools(await console_turn(ctx))
    tools = [listed_tool(ctx, each) for each in known]
    return ListedServer(name, "stdio" if own.command else "http", Who(own.who), not own.disabled, tools)
