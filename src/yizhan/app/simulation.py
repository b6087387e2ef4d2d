"""The real path of a message, on a scratch copy of a space and a virtual clock. Nothing is sent or kept."""

import asyncio
import itertools
import secrets
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from yizhan.app.runtime import Runtime, open_runtime
from yizhan.app.server import Server
from yizhan.channels.local import LocalChannel
from yizhan.channels.markup import render
from yizhan.config.home import INDEX_FOLDER, Home
from yizhan.config.live import LiveConfig
from yizhan.config.settings import BUILT_IN_CHANNELS, SIM_CHANNEL
from yizhan.core.clock import ManualClock
from yizhan.core.events import Button, Event, Reply
from yizhan.core.frozen import frozen
from yizhan.core.model import Model
from yizhan.db.connection import Db
from yizhan.db.snapshot import copy_to_sqlite
from yizhan.jobs import stepping, work
from yizhan.jobs.tables import jobs
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.traces import Trace
from yizhan.plugin_system.context import Context
from yizhan.search.index import copy_index


@frozen
class Sent:
    chat: str
    """Without its prefix on the channel `sim`."""
    text: str
    at: float
    buttons: tuple[Button, ...] = ()


class Simulation:
    def __init__(self, runtime: Runtime, space: Context, clock: ManualClock) -> None:
        self.space, self.clock = space, clock
        self._server = Server(runtime, ("worker", "memory", "terminal", "gateway"), stepped=True)
        self._sent: list[Sent] = []
        self._ids = map(f"{secrets.token_hex(4)}-{{}}".format, itertools.count(1))
        self._channels = runtime.channels

    async def start(self) -> None:
        for channel in (*BUILT_IN_CHANNELS, *(channel.id for channel in self.space.settings().channels)):
            self._channels.attach(channel, await self._fake_channel(channel))
        # The real home's jobs belong to real time.
        await self.space.store.write(jobs.remove_all)
        await self._server.serve(self.space)

    async def stop(self) -> None:
        await self._server.stop()

    def new_id(self) -> str:
        return next(self._ids)

    async def move_to(self, time: float) -> None:
        await stepping.advance(self._server.dispatchers, self.clock, time)

    async def play(self, event: Event, channel: str = SIM_CHANNEL) -> Trace | None:
        """Runs the clock on until the message has been dealt with."""
        await self.space.intake.accept(channel, [event])
        return await self._outcome(event, channel)

    async def play_burst(self, events: Sequence[Event], channel: str) -> Trace | None:
        """For messages that are known to make one turn, so that there is no merge window to wait for."""
        await self.space.intake.accept(channel, events)
        await self.space.store.write(work.move, TakeTurn(f"{channel}:{events[-1].chat}"), self.clock.now())
        return await self._outcome(events[-1], channel)

    async def _outcome(self, event: Event, channel: str) -> Trace | None:
        while True:
            due = await stepping.run_due_jobs(self._server.dispatchers)
            trace = await self.space.store.read(_trace_of, f"{channel}:{event.chat}", event.id)
            if trace is not None or due is None:
                return trace
            self.clock.move_to(due)

    def take_sent(self) -> list[Sent]:
        """All that was sent to any chat since the last call."""
        sent, self._sent = self._sent, []
        return sent

    async def _fake_channel(self, channel: str) -> LocalChannel:
        """It sends nothing, but speaks in a person's name if the real channel does."""
        local, settings = LocalChannel(partial(self._note, channel)), self.space.settings().channel(channel)
        if settings is None or settings.space != self.space.name:
            return local
        real, _ = await self._channels.build(settings)
        return replace(local, limits=replace(local.limits, as_person=real.limits.as_person))

    def _note(self, channel: str, reply: Reply) -> None:
        chat = reply.chat if channel == SIM_CHANNEL else f"{channel}:{reply.chat}"
        text = f"[{reply.file.kind} {reply.file.name}]" if reply.file else render(reply.text, "plain")
        self._sent.append(Sent(chat, text, self.clock.now(), reply.buttons))


def _trace_of(db: Db, chat: str, key: str) -> Trace | None:
    message = messages.by_key(db, chat, key)
    return traces.get(db, message.trace) if message and message.trace else None


@asynccontextmanager
async def simulate(
    real: Context, start: float, *, settings: LiveConfig | None = None, model: Model | None = None
) -> AsyncIterator[Simulation]:
    """`settings` tries out another config than the one in force. `model` is called in place of the config's."""
    # The copy's data stands still, and a config that moved on would make a set-up that never existed.
    settings = settings or real.settings.snapshot()
    with tempfile.TemporaryDirectory(prefix="yizhan-simulation-") as scratch:
        folder, clock = Home(Path(scratch)).space_folder(real.name), ManualClock(start)
        await asyncio.to_thread(copy_index, real.folder / INDEX_FOLDER, folder / INDEX_FOLDER)
        await asyncio.to_thread(copy_to_sqlite, real.store.database, folder)
        opening = open_runtime(real.home, real.secrets, clock=clock, settings=settings, scratch=Path(scratch))
        async with opening as runtime:
            runtime.stand_in = model
            space = await runtime.space(real.name)
            simulation = Simulation(runtime, space, clock)
            try:
                await simulation.start()
                yield simulation
            finally:
                await simulation.stop()
