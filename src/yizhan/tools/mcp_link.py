"""The connection to one MCP server. It is opened for the first call, and again whenever it has died or hung."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult
from pydantic import SecretStr
from yarl import URL

from yizhan.config.mcp import McpServerSettings
from yizhan.core.json import Json
from yizhan.core.proxy import proxy_for
from yizhan.tools.tool import ToolError

PROBE_SECONDS = 5.0
MOST_PAGES = 50

log = logging.getLogger(__name__)


class Link:
    def __init__(self, name: str, settings: McpServerSettings, on_listed: Callable[[list[Json]], Awaitable[None]]):
        self._name, self._settings, self._on_listed = name, settings, on_listed
        self._client: Client | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._lock = asyncio.Lock()
        self._calls = 0

    async def call(self, tool: str, arguments: Json) -> CallToolResult:
        client = await self.live()
        self._calls += 1
        try:
            return await client.call_tool(tool, arguments)
        except MCPError as error:
            what = f"The MCP server {self._name} gave no result: {error}."
            raise ToolError(what, next_step="If the call changes something, it may or may not have.") from None
        finally:
            self._calls -= 1

    async def live(self) -> Client:
        """A write cannot be sent twice, so the server is first asked for its tools, which also keeps them current."""
        async with self._lock:
            # A server that is busy with another call may be slow to answer, and must not be ended for it.
            if self._client and (self._calls or await self._answers(self._client)):
                return self._client
            self._drop()
            opened: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
            holder = asyncio.create_task(self._hold(opened))
            self._holders.add(holder)
            holder.add_done_callback(self._holders.discard)
            try:
                client = await opened
                await self._list(client)
            except BaseException:
                self._drop()
                raise
            self._client = client
            return client

    async def close(self) -> None:
        self._drop()
        await asyncio.gather(*self._holders, return_exceptions=True)

    def _drop(self) -> None:
        self._client = None
        for holder in self._holders:
            # A second cancellation would cut short the ending of its process.
            if not holder.cancelling():
                holder.cancel()

    async def _answers(self, client: Client) -> bool:
        try:
            async with asyncio.timeout(min(PROBE_SECONDS, self._settings.timeout / 4)):
                await self._list(client)
        except Exception:  # noqa: BLE001 (a tool's server is supervised here)
            log.info("The MCP server %s does not answer, so it is connected afresh.", self._name)
            return False
        return True

    async def _list(self, client: Client) -> None:
        listed: list[Json] = []
        cursor = None
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            listed += [
                {
                    "name": tool.name,
                    "description": tool.description or tool.title or "",
                    "schema": tool.input_schema,
                    "reads": bool(tool.annotations and tool.annotations.read_only_hint),
                    "closed": bool(tool.annotations and tool.annotations.open_world_hint is False),
                }
                for tool in page.tools
            ]
            if not (cursor := page.next_cursor):
                break
        await self._on_listed(listed)

    async def _hold(self, opened: "asyncio.Future[Client]") -> None:
        """The SDK must be entered and left by one task."""
        try:
            async with AsyncExitStack() as stack:
                client = await stack.enter_async_context(Client(await self._transport(stack), cache=None))
                opened.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:  # noqa: BLE001 (a tool's server is supervised here)
            if not opened.done():
                what = f"The MCP server {self._name} could not be reached ({_cause(error)})."
                opened.set_exception(ToolError(what, next_step="The operator can check its entry in mcpServers."))

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._settings
        if server.url is None:
            start = StdioServerParameters(
                command=server.command or "", args=list(server.args), env=_revealed(server.env), cwd=server.cwd
            )
            # What it prints may hold its secrets, and would reach our log unscrubbed.
            return stdio_client(start, stack.enter_context(await asyncio.to_thread(_nowhere)))
        url = server.url.get_secret_value()
        # Loading certificates blocks. With its own transport, the client leaves the choice of proxy to us.
        wire = await asyncio.to_thread(httpx2.AsyncHTTPTransport, proxy=proxy_for(URL(url)))
        http = httpx2.AsyncClient(headers=_revealed(server.headers), timeout=None, transport=wire)
        return streamable_http_client(url, http_client=await stack.enter_async_context(http))


def _nowhere() -> TextIO:
    return Path(os.devnull).open("w")


def _revealed(values: Mapping[str, str | SecretStr]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else value.get_secret_value() for name, value in values.items()}


def _cause(error: BaseException) -> str:
    """Without the error's own text, which may hold an address with a token in it."""
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    return error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
