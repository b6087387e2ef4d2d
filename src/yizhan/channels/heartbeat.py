"""Pings for platforms that want them as messages of their own, not as the WebSocket's."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def heartbeat(ping: Callable[[], Awaitable[None]], *, seconds: float) -> Iterator[None]:
    async def beat() -> None:
        # Whoever reads the link finds out that it is gone, and says so.
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(seconds)
                await ping()

    beating = asyncio.create_task(beat())
    try:
        yield
    finally:
        beating.cancel()
