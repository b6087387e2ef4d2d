"""Takes the port at once, and loads the web server only when somebody connects: that saves start-up time and memory."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from yizhan.config.web import WebSettings
from yizhan.core.errors import Problem
from yizhan.web.host import Host

if TYPE_CHECKING:
    from yizhan.web.server import Server

log = logging.getLogger(__name__)


def bind(settings: WebSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=1024)
    except OSError as error:
        raise Problem(
            "The web server cannot listen on {host}, port {port}: {strerror}.",
            next_step="Stop whatever has the port, or change `web.port` (0 picks a free one) or `web.host`.",
            host=settings.host,
            port=settings.port,
            strerror=error.strerror,
        ) from None


def address_of(host: str, port: int) -> str:
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(listener: socket.socket, host: Host) -> AsyncIterator[None]:
    loop, wanted, stopping = asyncio.get_running_loop(), asyncio.Event(), host.stopping

    def load() -> "Server":
        from yizhan.web.server import Server

        return Server(host)

    async def serve() -> None:
        await wanted.wait()
        loop.remove_reader(listener.fileno())
        try:
            if not stopping.is_set():
                await (await asyncio.to_thread(load)).serve([listener])
        except Exception:
            log.exception("The web server has stopped.")
            listener.close()

    loop.add_reader(listener.fileno(), wanted.set)
    task = asyncio.create_task(serve())
    try:
        yield
    finally:
        stopping.set()
        wanted.set()
        await task
