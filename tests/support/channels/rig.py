"""One channel against its stand-in, with an inbox that only records: for tests of what is peculiar to a platform."""

import asyncio
from contextlib import asynccontextmanager, suppress

import aiohttp

from tests.support.channels.contract import Surroundings, until
from yizhan.channels.context import ChannelContext
from yizhan.channels.registry import channel_type
from yizhan.core.channel import CallbackResponse
from yizhan.core.events import Reply
from yizhan.core.secrets import Secrets


class RecordingInbox:
    def __init__(self):
        self.events = []
        """Repeats included."""
        self.notes = {}
        self.writes = 0
        self.connections = 0

    async def accept(self, events, *, notes=None):
        self.events += events
        self.notes |= notes or {}
        self.writes += 1

    async def note(self, name):
        return self.notes.get(name)

    def connected(self):
        self.connections += 1


class Rig:
    def __init__(self, stand_in, clock, folder, http):
        self.platform = stand_in(Surroundings(clock, folder, self._hook))
        self.inbox = RecordingInbox()
        self.context = ChannelContext(self.inbox, http, clock, Secrets())
        self.config = {}
        self.channel = None
        self.link_errors = []
        self._listening = None
        self._replies = 0

    def build(self, **changes):
        kind = channel_type(self.config["type"])
        return kind.build(kind.settings.model_validate(self.config | changes), self.context)

    async def start(self):
        connections = self.inbox.connections
        self.channel = self.build()
        self._listening = asyncio.create_task(self._listen())
        await self.platform.ready()
        try:
            await until(lambda: self.inbox.connections > connections)
        except TimeoutError:
            raise AssertionError(f"never connected: {self.link_errors[-1:]}") from None

    async def stop(self):
        if self._listening:
            self._listening.cancel()
            with suppress(asyncio.CancelledError):
                await self._listening
        self._listening = None

    async def hear(self, saying):
        """Await something that the stand-in says, and return the event that it becomes."""
        known = len(self.inbox.events)
        await saying
        await until(lambda: len(self.inbox.events) > known)
        return self.inbox.events[-1]

    async def send(self, reply):
        await self.channel.send(reply)
        await self.platform.settle()

    def reply(self, event, text="", **fields):
        self._replies += 1
        address = {"group": event.group is not None, "route": event.route, "reply_to": event.id}
        return Reply(f"{self._replies:032x}", event.chat, text, **address | fields)

    async def _listen(self):
        while True:
            try:
                await self.channel.listen()
            except Exception as error:  # noqa: BLE001
                self.link_errors.append(error)
            await asyncio.sleep(0.02)

    async def _hook(self, request):
        return await self.channel.callback(request) if self._listening else CallbackResponse(503)


@asynccontextmanager
async def rigged(stand_in, clock, folder, monkeypatch, *, quick=True, **config):
    for name, value in stand_in.quick.items() if quick else ():
        monkeypatch.setattr(name, value)
    async with aiohttp.ClientSession() as http:
        rig = Rig(stand_in, clock, folder, http)
        try:
            rig.config = {"id": "it", "allow": ["*"], **await rig.platform.start(), **config}
            await rig.start()
            yield rig
        finally:
            await rig.stop()
            await rig.platform.stop()
    assert rig.platform.violations == []
