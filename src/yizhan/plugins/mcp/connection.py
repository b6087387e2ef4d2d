"""The connection to one MCP server. It is opened for the first call, and again whenever it has died or hung."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcp import Client, MCPError
from mcp.types import CallToolResult
from pydantic import SecretStr

from yizhan.core.json import Json
from yizhan.plugin import ToolError
from yizhan.plugins.mcp import transports
from yizhan.plugins.mcp.config import McpServerSettings

PROBE_SECONDS = 5.0
MOST_PAGES = 50

log = logging.getLogger(__name__)


class McpConnection:
    def __init__(self, name: str, settings: McpServerSettings, on_listed: Callable[[list[Json]], Awaitable[None]]):
        self._name, self._settings, self._on_listed = name, settings, on_listed
        self._client: Client | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._lock = asyncio.Lock()
        self._calls = self._overflows = 0

    async def call(self, tool: str, arguments: Json) -> CallToolResult:
        client, overflows = await self.live(), self._overflows
        self._calls += 1
        try:
            return await client.call_tool(tool, arguments)
        except MCPError as error:
            too_large = f"its answer is over {transports.LARGEST_MESSAGE >> 20} MiB, so ask it for less"
            what = f"The MCP server {self._name} gave no result: {too_large if self._overflows > overflows else error}."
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
            async with Client(self._transport(), cache=None) as client:
                opened.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:  # noqa: BLE001 (a tool's server is supervised here)
            if not opened.done():
                what = f"The MCP server {self._name} could not be reached ({_cause(error)})."
                opened.set_exception(ToolError(what, next_step="The operator can check its entry in mcpServers."))
        finally:
            if not opened.done():
                opened.set_exception(ToolError(f"The MCP server {self._name} was cut off while it was being reached."))

    def _transport(self) -> Any:
        server = self._settings
        if server.url is None:
            command = [server.command or "", *server.args]
            return transports.stdio(command, _revealed(server.env), server.cwd, self._on_too_large)
        return transports.http(server.url.get_secret_value(), _revealed(server.headers), self._on_too_large)

    def _on_too_large(self) -> None:
        """Ending the connection fails the calls that wait on it."""
        self._overflows += 1
        self._drop()


def _revealed(values: Mapping[str, str | SecretStr]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else value.get_secret_value() for name, value in values.items()}


def _cause(error: BaseException) -> str:
    """Without the error's own text, which may hold an address with a token in it."""
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    return error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
