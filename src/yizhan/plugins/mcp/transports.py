"""The ways to an MCP server, with a limit on each message. The SDK's own hold whatever a server sends."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import get_default_environment
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter
from yarl import URL

from yizhan.core.proxy import proxy_for

LARGEST_MESSAGE = 16 * 2**20
EXIT_SECONDS = 2.0


@asynccontextmanager
async def stdio(
    command: Sequence[str], env: Mapping[str, str], cwd: str | None, on_too_large: Callable[[], None]
) -> AsyncIterator[Any]:
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        # What it prints may hold its secrets, and would reach our log unscrubbed.
        stderr=asyncio.subprocess.DEVNULL,
        env={**get_default_environment(), **env},
        cwd=cwd,
        limit=LARGEST_MESSAGE,
        start_new_session=True,
    )
    received, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        with received:
            try:
                while process.stdout and (line := await process.stdout.readline()):
                    # Some servers print their own notes among the messages.
                    with suppress(ValueError):
                        message = jsonrpc_message_adapter.validate_json(line.decode(errors="replace"), by_name=False)
                        await received.send(SessionMessage(message))
            except ValueError:
                on_too_large()

    async def write() -> None:
        with received, to_send:
            async for each in to_send:
                if process.stdin:
                    line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                    process.stdin.write(f"{line}\n".encode())
                    await process.stdin.drain()

    pipes = [asyncio.create_task(read()), asyncio.create_task(write())]
    try:
        with incoming, outgoing:
            yield incoming, outgoing
    finally:
        for pipe in pipes:
            pipe.cancel()
        await asyncio.gather(*pipes, return_exceptions=True)
        await _end(process)


async def _end(process: asyncio.subprocess.Process) -> None:
    """As the protocol asks: close its input, then ask it to stop, then kill it, with whatever it started."""
    if process.stdin:
        process.stdin.close()
    for ending in (None, signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, TimeoutError):
            if ending:
                os.killpg(process.pid, ending)
            async with asyncio.timeout(EXIT_SECONDS):
                while process.stdout and await process.stdout.read(2**16):
                    pass
                await process.wait()
                return


@asynccontextmanager
async def http(
    url: str, headers: Mapping[str, str], auth: httpx2.Auth | None, on_too_large: Callable[[], None], *, sse: bool
) -> AsyncIterator[Any]:
    async def limit(response: httpx2.Response) -> None:
        if response.headers.get("Content-Encoding", "identity") != "identity":
            raise httpx2.DecodingError("It compressed its answer, though asked not to.", request=response.request)
        # The older transport has one stream for all its messages, so there the SDK limits each event.
        if isinstance(response.stream, httpx2.AsyncByteStream) and not (sse and response.request.method == "GET"):
            response.stream = _Limited(response.stream, on_too_large)

    # Loading certificates blocks. With its own transport, the client leaves the choice of proxy to us.
    wire = await asyncio.to_thread(httpx2.AsyncHTTPTransport, proxy=proxy_for(URL(url)))
    # A few compressed bytes can stand for any number.
    plain, hooks = {**headers, "Accept-Encoding": "identity"}, {"response": [limit]}
    client = httpx2.AsyncClient(headers=plain, auth=auth, timeout=None, transport=wire, event_hooks=hooks)
    if sse:

        def ours(headers: Any = None, timeout: Any = None, auth: Any = None) -> httpx2.AsyncClient:
            return client

        async with sse_client(url, httpx_client_factory=ours, max_sse_event_size=LARGEST_MESSAGE) as streams:
            yield streams
    else:
        async with client, streamable_http_client(url, http_client=client, max_sse_event_size=None) as streams:
            yield streams


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, on_too_large: Callable[[], None]) -> None:
        self._stream, self._on_too_large = stream, on_too_large

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > LARGEST_MESSAGE:
                self._on_too_large()
                return
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
