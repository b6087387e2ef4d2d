"""The connection to one MCP server. It is opened for the first call, and again whenever it has died or hung."""

import asyncio
import logging
import shlex
import shutil
from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

from mcp import Client, MCPError
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.types import CallToolResult, Implementation
from pydantic import SecretStr
from yarl import URL

from yizhan.core.json import Json
from yizhan.plugin import Context, Phrase, ToolError
from yizhan.plugins.mcp import listing, transports
from yizhan.plugins.mcp.config import McpServerSettings
from yizhan.plugins.mcp.oauth import SignIn, SignInNeeded

PROBE_SECONDS = 5.0
CLIENT = Implementation(name="yizhan", version=version("yizhan"))

log = logging.getLogger(__name__)


class McpConnection:
    def __init__(
        self, space: Context, name: str, settings: McpServerSettings, on_listed: Callable[[list[Json]], Awaitable[None]]
    ) -> None:
        self._sign_in = SignIn(space, settings)
        self._name, self._settings, self._on_listed = name, settings, on_listed
        self._client: Client | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._lock = asyncio.Lock()
        self._calls = self._overflows = 0

    async def call(self, tool: Json, arguments: Json) -> CallToolResult:
        client, overflows = await self.live(), self._overflows
        self._calls += 1
        try:
            return await listing.call(client, tool, arguments)
        except OAuthError as error:
            raise await self._explained(error) from None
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
            except BaseException as error:
                self._drop()
                if isinstance(error, OAuthError):
                    raise await self._explained(error) from None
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
        await self._on_listed(await listing.offered(client))

    async def _hold(self, opened: "asyncio.Future[Client]") -> None:
        """The SDK must be entered and left by one task."""
        try:
            async with Client(self._transport(), cache=None, client_info=CLIENT) as client:
                opened.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:  # noqa: BLE001 (a tool's server is supervised here)
            if not opened.done():
                explained = await self._explained(error)
                if not opened.done():
                    opened.set_exception(explained)
        finally:
            if not opened.done():
                opened.set_exception(ToolError(f"The MCP server {self._name} was cut off while it was being reached."))

    def _transport(self) -> Any:
        server = self._settings
        if server.url is None:
            return transports.stdio(_words(server), _revealed(server.env), server.cwd, self._on_too_large)
        has_own = URL(server.address).user or any(name.lower() == "authorization" for name in server.headers)
        auth, headers = None if has_own else self._sign_in.auth, _revealed(server.headers)
        return transports.http(server.address, headers, auth, self._on_too_large, sse=server.uses_sse)

    async def _explained(self, error: BaseException) -> ToolError:
        """Without the error's own text, which may hold an address with a token in it."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AuthorizationRequiredError):
            await self._sign_in.note_refusal(error)
            return SignInNeeded(self._name)
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        what = Phrase("The MCP server {name} could not be reached ({cause}).", name=self._name, cause=cause)
        return ToolError(what, next_step=Phrase("The operator can check its entry in mcpServers."))

    def _on_too_large(self) -> None:
        """Ending the connection fails the calls that wait on it."""
        self._overflows += 1
        self._drop()


def _revealed(values: Mapping[str, str | SecretStr]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else value.get_secret_value() for name, value in values.items()}


def _words(server: McpServerSettings) -> list[str]:
    """Some clients take a whole command line as `command`. A path may have spaces too."""
    command = server.command or ""
    return [command, *server.args] if server.args or shutil.which(command) else shlex.split(command)
