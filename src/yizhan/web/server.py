"""Uvicorn, as one task among the others on our loop."""

from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from yizhan.web.application import build_app
from yizhan.web.host import Host

LARGEST_FRAME = 1024
"""A page only listens."""


class Server(uvicorn.Server):
    def __init__(self, host: Host) -> None:
        config = uvicorn.Config(
            build_app(host),
            lifespan="off",
            log_config=None,
            access_log=False,  # Some platforms put their secret in a webhook's path.
            server_header=False,
            date_header=False,
            ws_max_size=LARGEST_FRAME,
            timeout_graceful_shutdown=2,
        )
        config.load()
        super().__init__(config)
        self._stopping = host.stopping

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process has handlers of its own."""
        yield

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second."""
        await self._stopping.wait()
