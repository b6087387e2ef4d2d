"""A conversation from a terminal. It runs its own turns, so it works with or without a server beside it."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from yizhan.app.backup_jobs import BackupJobs
from yizhan.app.maintenance import Maintenance
from yizhan.app.runtime import Runtime
from yizhan.app.server import Server
from yizhan.channels.local import LIMITS, LocalChannel
from yizhan.config.settings import TERMINAL_CHANNEL, TERMINAL_CHAT
from yizhan.core.events import Event, Reply
from yizhan.core.frozen import frozen
from yizhan.jobs import roles
from yizhan.jobs import work as jobs
from yizhan.jobs.supervision import cancel_all
from yizhan.jobs.tables.jobs import lane_has_work
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.outbox import SendMessageJob
from yizhan.pipeline.scrubbing import Scrub
from yizhan.plugin_system.context import Context

LOOK_EVERY = 0.03


@frozen
class Terminal:
    space: Context

    async def say(self, text: str) -> None:
        await self.space.intake.accept(
            TERMINAL_CHANNEL, [Event(uuid.uuid4().hex, TERMINAL_CHAT.partition(":")[2], text)]
        )
        # A line is a whole message here, so there is no burst to wait for.
        await self.space.store.write(jobs.move, TakeTurn(TERMINAL_CHAT), self.space.clock.now())

    async def until_answered(self) -> None:
        turns = (TakeTurn(TERMINAL_CHAT, immediate) for immediate in (True, False))
        lanes = [*(turn.lane for turn in turns), SendMessageJob(TERMINAL_CHAT, 0).lane]
        while await self.space.store.read(lambda db: any(lane_has_work(db, lane) for lane in lanes)):  # noqa: ASYNC110
            await asyncio.sleep(LOOK_EVERY)


@asynccontextmanager
async def open_terminal(
    runtime: Runtime, space: str, on_reply: Callable[[Reply], None], on_preview: Callable[[Reply], None] | None = None
) -> AsyncIterator[Terminal]:
    with roles.holding(runtime.home, ["terminal"]):
        runtime.channels.attach(TERMINAL_CHANNEL, LocalChannel(on_reply, on_preview, replace(LIMITS, buttons=False)))
        server = Server(runtime, ["terminal"])
        await server.apply_config()
        watching = asyncio.create_task(server.watch_config())
        try:
            yield Terminal(opened := await runtime.space(space))
            await _scrub_if_asked(opened)
        finally:
            await cancel_all([watching])
            await server.stop()


async def _scrub_if_asked(space: Context) -> None:
    """After /forget or /erase, where no server would take the words off the disk."""
    if space.store.database.shared or not await space.store.read(jobs.is_scheduled, Scrub()):
        return
    if not await asyncio.to_thread(roles.is_taken, space.home, "worker"):
        if await Maintenance(space).scrub():
            await space.store.write(jobs.cancel, Scrub())
        await asyncio.to_thread(BackupJobs(space).copies().erase)
