"""Serves one person's knowledge, memory and reminders to another agent, over standard input and output or HTTP."""

import json
import secrets
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from yizhan.agent.citations import source_location
from yizhan.agent.tasks import task_turn
from yizhan.core.frozen import frozen
from yizhan.core.model import ToolCall
from yizhan.core.profile import Profile
from yizhan.identity.tables import chats
from yizhan.plugin import Call, Context, Effect, Hooks, Problem, Turn, Who
from yizhan.tools.tool import Direct

SERVED_PLUGINS = ("knowledge", "memory", "reminders")
VERSION = version("yizhan")


@frozen
class _Served:
    space: Context
    identity: str
    profile: Profile
    watches_config: bool

    async def turn(self) -> Turn:
        space, key, me = self.space, f"mcp:{secrets.token_hex(16)}", self.identity
        # It may run for days, and must lose a permission when the person does.
        if self.watches_config:
            space.settings.reload()
        return await space.store.read(task_turn, space.settings(), key, me, me, "", space.clock.now())

    async def list_tools(self, *_: Any) -> types.ListToolsResult:
        own = await self.space.toolbox.catalogue.usable(await self.turn(), self.profile, with_sources=False)
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.definition["function"]["parameters"],
                    annotations=types.ToolAnnotations(read_only_hint=tool.effect is Effect.READS),
                )
                for tool in own
            ]
        )

    async def call_tool(self, _: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if asked.name not in (self.profile.tools or ()):
            return _answer(f"Error: there is no tool named {asked.name!r}.", failed=True)
        turn, wanted = await self.turn(), ToolCall("mcp", asked.name, json.dumps(asked.arguments or {}))
        result = await self.space.toolbox.run(Call(turn.key, turn, Direct(self.space.store), self.profile), wanted)
        passages = [f"({source_location(entry)}) {entry.text}" for entry in result.entries]
        return _answer("\n\n".join(filter(None, [result.text, *passages])) or "Done.", failed=result.failed)


async def serve_stdio(space: Context, identity: str) -> None:
    if (await space.store.read(chats.get, identity)).is_group:
        raise Problem(
            "{identity} is a group chat.", next_step="Give a person's identity, such as tg:42.", identity=identity
        )
    server = _server(space, identity, watches_config=True)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def serve_request(space: Context, identity: str, scope: Scope, receive: Receive, send: Send) -> None:
    """No session is kept, so any machine can answer any request, and each is signed in afresh."""
    server = _server(space, identity, watches_config=False)
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def _server(space: Context, identity: str, *, watches_config: bool) -> Server[Any]:
    (offered := Hooks()).merge(space.running[name] for name in SERVED_PLUGINS if name in space.running)
    names = frozenset(tool.name for tool in offered.tools if tool.who is Who.ANYONE)
    served = _Served(space, identity, Profile("mcp", tools=names), watches_config)
    return Server("yizhan", version=VERSION, on_list_tools=served.list_tools, on_call_tool=served.call_tool)


def _answer(text: str, *, failed: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)
