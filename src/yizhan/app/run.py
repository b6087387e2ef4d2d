"""`yizhan run`: a server in the foreground, until a signal ends it."""

import asyncio
import gc
import logging
import signal
from collections.abc import Collection
from contextlib import AsyncExitStack

from yizhan.app.allocator import release_free_memory
from yizhan.app.runtime import Runtime
from yizhan.app.server import Server
from yizhan.app.web import serve_web
from yizhan.jobs.supervision import cancel_all

COLLECT_AFTER = 50_000
"""New objects between collections. At the default, turns in flight are walked again and again for nothing."""

log = logging.getLogger(__name__)


async def run_until_stopped(runtime: Runtime, roles: Collection[str]) -> None:
    """The caller holds the roles' locks. A first signal drains, and a second stops at once."""
    signals: asyncio.Queue[None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)
    await runtime.take_shared_config()
    server = Server(runtime, roles)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(server.stop)
        if "web" in roles:
            await stack.enter_async_context(serve_web(runtime))
        await server.apply_config()
        stack.push_async_callback(cancel_all, [asyncio.create_task(server.watch_config())])
        release_free_memory()
        gc.freeze()
        gc.set_threshold(COLLECT_AFTER, 10)
        log.info("Running as %s in %s.", ", ".join(roles), runtime.home.path)
        await signals.get()
        log.info("Finishing the work in progress. Signal again to stop at once.")
        endings = [asyncio.create_task(server.drain()), asyncio.create_task(signals.get())]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        await cancel_all(endings)
    log.info("Stopped.")
