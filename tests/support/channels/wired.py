"""The whole product with one channel, `it`, wired to its platform's stand-in."""

import asyncio
import itertools

from tests.support.channels.contract import Surroundings, until
from yizhan.app.channels import ChannelInbox
from yizhan.core.channel import CallbackResponse
from yizhan.pipeline import outbox
from yizhan.pipeline.tables import messages
from yizhan.plugins.drafts import repository as drafts


class Wired:
    def __init__(self, stand_in, clock, folder, monkeypatch):
        self.platform = stand_in(Surroundings(clock, folder, self._hook))
        self.world = self.config = None
        self.deliveries = 0
        """Events that the inbox has taken, repeats included."""
        self.crash = None
        """While this is an unset event, the inbox stores but never returns."""
        self._connections = 0
        self._causes = itertools.count()
        monkeypatch.setattr("yizhan.jobs.supervision.backoff", lambda *_, **__: 0.02)
        self._watch_inbox(monkeypatch)

    @property
    def channel(self):
        return self.world.runtime.channels.get("it")

    async def start(self, start_world):
        self.config = {"id": "it", "allow": ["*"], **await self.platform.start()}
        self.world = await start_world(
            model=True, config={"channels": [self.config], "drafts": {"chats": {"it": "direct"}}}
        )
        await self._connected_since(0)

    async def restart(self):
        await self.world.stop()
        if self.crash:
            self.crash.set()
        self.crash, connections = None, self._connections
        await self.world.start()
        await self._connected_since(connections)

    async def toggle(self):
        await self.world.configure(channels=[self.config | {"enabled": False}])
        connections = self._connections
        await self.world.configure(channels=[self.config])
        await self._connected_since(connections)

    async def hear(self, saying, *, group=False):
        """Await something that the stand-in says, and return it as it was stored. No job runs."""
        known = len(await self.heard(group=group))
        await saying
        async with asyncio.timeout(10):
            while len(heard := await self.heard(group=group)) == known:
                await asyncio.sleep(0.005)
        return heard[-1]

    async def heard(self, *, group=False):
        chat = f"it:{self.platform.group if group else self.platform.user}"
        return [
            message for message in await self.world.store.read(messages.latest, chat, 100) if message.role == "user"
        ]

    async def answers(self, seconds=30):
        """Let this much time pass, and return all that the platform has been sent."""
        await self.world.advance(seconds)
        await self.platform.settle()
        return self.platform.sent

    async def post(self, chat, text, **options):
        """Queue a message as a reminder or a tool would."""
        now, cause = self.world.clock.now(), f"test:{next(self._causes)}"

        def reviewed(db):
            message = outbox.post(db, chat, text, now, cause=cause, **options)
            drafts.permit_send(db, message, "reviewed")
            return message

        return await self.world.store.write(reviewed)

    async def _connected_since(self, connections):
        await self.platform.ready()
        await until(lambda: self._connections > connections)

    def _watch_inbox(self, monkeypatch):
        accept, connected = ChannelInbox.accept, ChannelInbox.connected

        async def watched_accept(inbox, events, **options):
            await accept(inbox, events, **options)
            self.deliveries += len(events)
            if events and self.crash:
                await self.crash.wait()
                raise ConnectionResetError

        def watched_connected(inbox):
            connected(inbox)
            self._connections += 1

        monkeypatch.setattr(ChannelInbox, "accept", watched_accept)
        monkeypatch.setattr(ChannelInbox, "connected", watched_connected)

    async def _hook(self, request):
        try:
            return await self.channel.callback(request) if self.world and self.channel else CallbackResponse(503)
        except ConnectionResetError:
            return CallbackResponse(502)
