"""The address guard, as a SOCKS5 proxy. Redirects, frames, scripts' requests and WebSockets all pass through it."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from ipaddress import ip_address

from yizhan.documents.fetch import may_connect

CONNECT_SECONDS = 20
_IPV4, _NAME = 1, 3
_NO_PASSWORD = b"\x05\x00"
_CONNECTED, _REFUSED = (bytes([5, code, 0, _IPV4]) + bytes(6) for code in (0, 2))


class GuardProxy:
    def __init__(self, allow_private: Callable[[], Sequence[str]]) -> None:
        self.refused = ""
        """The host that was last refused for being private."""
        self._allow_private = allow_private
        self._server: asyncio.Server | None = None

    async def start(self) -> str:
        """Returns its address."""
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        if self._server:
            self._server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, ValueError):
            async with asyncio.timeout(CONNECT_SECONDS):
                remote = await self._connect(*await _destination(reader, writer))
            writer.write(_CONNECTED if remote else _REFUSED)
            if remote:
                await asyncio.gather(_copy(reader, remote[1]), _copy(remote[0], writer))

    async def _connect(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
        """To the very address that was checked, so that a second look-up cannot give another."""
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        allowed = [str(place[0]) for *_, place in found if may_connect(host, str(place[0]), self._allow_private())]
        if not allowed:
            self.refused = host
        for address in allowed:
            with suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS / 4)
        return None


async def _destination(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_PASSWORD)
    *_, kind = await reader.readexactly(4)
    if kind == _NAME:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode()
    else:
        host = str(ip_address(await reader.readexactly(4 if kind == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    # uvloop raises RuntimeError for a write to a closed connection.
    with closing(sink), suppress(OSError, RuntimeError):
        while data := await source.read(2**16):
            sink.write(data)
            await sink.drain()
