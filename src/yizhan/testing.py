"""The whole product in this process, on a manual clock.

    world = await start_world(model=True, config={"people": {"groups": {"hr": ["sim:hana"]}}})
    await world.add_document("leave.md", "# Leave\\nStaff get 12 days.")
    world.model.will_say("Twelve days [S1].")
    assert "Twelve" in await world.ada.asks("how much leave?")

People and groups are on the channel `sim`. Channels in the config run for real, but jobs run only in `asks`, `settle`
and `advance`.
"""

import asyncio
import itertools
import json
from contextlib import AsyncExitStack
from dataclasses import dataclass

from yizhan.app.runtime import open_runtime
from yizhan.app.server import Server
from yizhan.channels.local import LocalChannel
from yizhan.channels.markup import render
from yizhan.config.home import Home
from yizhan.core.events import Attachment, Event
from yizhan.core.readers import EVERYONE, groups_audience
from yizhan.core.secrets import Secrets
from yizhan.db.tables import blobs
from yizhan.documents.reader import DocumentReader
from yizhan.jobs import stepping
from yizhan.jobs.tables import jobs
from yizhan.pipeline.tables import messages, traces
from yizhan.plugin_system.discovery import InstalledPlugin, installed_plugins
from yizhan.search.tables import entries

DEFAULTS = {"timezone": "Asia/Shanghai", "embedding": {"model": "none"}, "backup": {"every_hours": None}}
ROLES = ("gateway", "worker", "memory")


class World:
    def __init__(self, folder, clock, config, model=None, plugins=()):
        self.plugins = installed_plugins() | {each.name: InstalledPlugin(each, "") for each in plugins}
        self.home, self.clock, self.model = Home(folder), clock, model
        self.config = DEFAULTS | ({"models": [model.settings()]} if model else {}) | config
        self.replies, self.previews = [], []
        """Every `Reply` that the channel `sim` was given."""
        self.streaming = False
        """Set it, then restart, for previews."""
        self.ada, self.bo, self.hana = map(self.person, ("ada", "bo", "hana"))
        self.message_ids = itertools.count(1)
        self._background = []

    async def start(self):
        self._write_config()
        self._stack = AsyncExitStack()
        self.runtime = await self._stack.enter_async_context(
            open_runtime(self.home, Secrets(), clock=self.clock, plugins=self.plugins)
        )
        sim = LocalChannel(self.replies.append, self.previews.append if self.streaming else None)
        self.runtime.channels.attach("sim", sim)
        self.server = Server(self.runtime, ROLES, stepped=True)
        self._stack.push_async_callback(self.server.stop)
        await self.server.apply_config()
        self.space = await self.runtime.space()
        self.store = self.space.store

    async def stop(self):
        """Cuts off whatever is running, as a crash would."""
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        self._background.clear()
        await self._stack.aclose()

    async def restart(self, *, down_for=0):
        await self.stop()
        self.clock.move_to(self.clock.now() + down_for)
        await self.start()

    async def configure(self, **sections):
        """Replace these sections of the config, and reload."""
        self.config |= sections
        self._write_config()
        self.runtime.settings.reload()
        assert self.runtime.settings.problem is None
        await self.server.apply_config()

    async def settle(self):
        """Run every job that is due, and return when the next will be."""
        return await stepping.run_due_jobs(self.server.dispatchers)

    async def advance(self, seconds=0, *, minutes=0, hours=0, days=0):
        to = self.clock.now() + seconds + 60 * (minutes + 60 * (hours + 24 * days))
        await stepping.advance(self.server.dispatchers, self.clock, to)

    def in_background(self, work):
        """For `advance` or `asks` while the model is held. `stop` cancels it."""
        self._background.append(asyncio.create_task(work))
        return self._background[-1]

    async def until(self, condition, seconds=30):
        """Waits in real time, running jobs as they fall due, for something that another task or process does."""
        async with asyncio.timeout(seconds):
            while not condition():
                for dispatcher in self.server.dispatchers:
                    await dispatcher.start_due()
                await asyncio.sleep(0.01)

    def person(self, name):
        return Speaker(self, name)

    def received(self, chat):
        """The texts sent to a person or a group, as they would read them."""
        return [render(reply.text, "plain") for reply in self.replies if reply.chat == chat and not reply.file]

    def files(self, chat):
        return [reply.file for reply in self.replies if reply.chat == chat and reply.file]

    async def add_document(self, name, text, *groups):
        """Straight into search, for tests that are not about importing. A second call replaces the first."""
        async with DocumentReader() as reader:
            (document,) = await reader.read(name, text.encode())
        audience, now = groups_audience(groups) or EVERYONE, self.clock.now()
        new = [entries.NewEntry(name, p.where, p.text, audience, now, "\n".join(p.headings)) for p in document.passages]
        await self.remove_document(name)
        await self.store.write(entries.add, "documents", name, new)

    async def remove_document(self, name):
        await self.store.write(entries.remove_parent, "documents", name)

    async def attachment(self, kind, data, name=""):
        return Attachment(kind, await self.store.write(blobs.put, data, self.clock.now()), name)

    async def last_trace(self):
        return (await self.store.read(traces.latest, 1))[0]

    async def dead_letters(self):
        return await self.store.read(jobs.dead_letters)

    def _write_config(self):
        self.home.create()
        self.home.config_file.write_text(json.dumps(self.config, ensure_ascii=False, indent=1), encoding="utf-8")


@dataclass
class Speaker:
    world: World
    name: str

    @property
    def identity(self):
        return f"sim:{self.name}"

    @property
    def received(self):
        return self.world.received(self.name)

    async def says(self, text, *, group=None, **fields):
        """Only stores the message; no job runs. `fields` are those of `Event`."""
        fields = {"id": f"m{next(self.world.message_ids)}", "sender_name": self.name} | fields
        event = Event(sender=self.name, text=text, group=group, **fields)
        await self.world.space.intake.accept("sim", [event])
        return event

    async def asks(self, text, *, group=None, mentioned=True, **fields):
        """Runs the clock until the message is dealt with, and returns what that chat was sent meanwhile."""
        world, chat = self.world, group or self.name
        before = len(world.received(chat))
        event = await self.says(text, group=group, mentioned=mentioned and group is not None, **fields)
        while True:
            due = await world.settle()
            stored = await world.store.read(messages.by_key, f"sim:{chat}", event.id)
            if due is None or stored is None or stored.state != "waiting":
                return "\n".join(world.received(chat)[before:])
            world.clock.move_to(due)
