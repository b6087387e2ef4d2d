"""The whole product in this process, on a manual clock, so that a test reads as a chat. See docs/plugins.md.

async with start_world(tmp_path, plugins=[yizhan_dice]) as world:
    assert "rolled" in await world.person("ada").asks("/dice")
"""

import itertools
import json
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from yizhan.agent.tasks import task_turn
from yizhan.app.runtime import open_runtime
from yizhan.app.server import Server
from yizhan.channels.local import LocalChannel
from yizhan.channels.markup import render
from yizhan.config.home import Home
from yizhan.core.clock import ManualClock
from yizhan.core.errors import Problem
from yizhan.core.events import Event, Reply
from yizhan.core.json import Json
from yizhan.core.model import ToolCall
from yizhan.core.secrets import Secrets
from yizhan.jobs import stepping
from yizhan.pipeline.tables import messages
from yizhan.plugin_system.discovery import InstalledPlugin, import_plugin, installed_plugins
from yizhan.plugin_system.manifest import Plugin
from yizhan.tools.tool import Call, Direct

DEFAULTS: Json = {"timezone": "Asia/Shanghai", "embedding": {"model": "none"}, "backup": {"every_hours": None}}
START = 1772416800.0  # Monday 2026-03-02, 10:00 in Shanghai
ROLES = ("gateway", "worker", "memory")


class World:
    """People and groups are on the channel `sim`. Jobs run only in `asks`, `settle` and `advance`."""

    def __init__(self, folder: Path, clock: ManualClock, config: Json, plugins: Iterable[Plugin | ModuleType] = ()):
        self.home, self.clock, self.config = Home(folder), clock, DEFAULTS | config
        self.plugins = dict(installed_plugins())
        for given in plugins:
            if isinstance(given, Plugin):
                self.plugins[given.name] = InstalledPlugin(given, "").with_sections()
            else:
                name = given.PLUGIN.name
                self.plugins.pop(name, None)
                self.plugins[name] = import_plugin(name, f"{given.__name__}:PLUGIN", self.plugins)
        self.replies: list[Reply] = []
        self.message_ids = itertools.count(1)

    def channel(self) -> LocalChannel:
        return LocalChannel(self.replies.append)

    async def start(self) -> None:
        self._write_config()
        async with AsyncExitStack() as stack:
            self.runtime = await stack.enter_async_context(
                open_runtime(self.home, Secrets(), clock=self.clock, plugins=self.plugins)
            )
            self.runtime.channels.attach("sim", self.channel())
            self.server = Server(self.runtime, ROLES, stepped=True)
            stack.push_async_callback(self.server.stop)
            await self.server.apply_config()
            self.space = await self.runtime.space()
            self.store, self._stack = self.space.store, stack.pop_all()

    async def stop(self) -> None:
        """Cuts off whatever is running, as a crash would."""
        await self._stack.aclose()

    async def restart(self, *, down_for: float = 0) -> None:
        await self.stop()
        self.clock.move_to(self.clock.now() + down_for)
        await self.start()

    async def configure(self, **sections: object) -> None:
        """Replace these sections of the config, and reload."""
        self.config |= sections
        self._write_config()
        self.runtime.settings.reload()
        if problem := self.runtime.settings.problem:
            raise problem
        await self.server.apply_config()

    async def settle(self) -> float | None:
        """Run every job that is due, and return when the next will be."""
        return await stepping.run_due_jobs(self.server.dispatchers)

    async def advance(self, seconds: float = 0, *, minutes: float = 0, hours: float = 0, days: float = 0) -> None:
        to = self.clock.now() + seconds + 60 * (minutes + 60 * (hours + 24 * days))
        await stepping.advance(self.server.dispatchers, self.clock, to)

    def person(self, name: str) -> "Speaker":
        return Speaker(self, name)

    def received(self, chat: str) -> list[str]:
        """The texts sent to a person or a group, as they would read them."""
        return [render(reply.text, "plain") for reply in self.replies if reply.chat == chat and not reply.file]

    def _write_config(self) -> None:
        self.home.create()
        self.home.config_file.write_text(json.dumps(self.config, ensure_ascii=False, indent=1), encoding="utf-8")


@dataclass
class Speaker:
    world: World
    name: str

    @property
    def identity(self) -> str:
        return f"sim:{self.name}"

    @property
    def received(self) -> list[str]:
        return self.world.received(self.name)

    async def says(self, text: str, *, group: str | None = None, **fields: Any) -> Event:
        """Only stores the message; no job runs. `fields` are those of `Event`."""
        fields = {"id": f"m{next(self.world.message_ids)}", "sender_name": self.name} | fields
        event = Event(sender=self.name, text=text, group=group, **fields)
        await self.world.space.intake.accept("sim", [event])
        return event

    async def asks(self, text: str, *, group: str | None = None, mentioned: bool = True, **fields: Any) -> str:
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

    async def presses(self, label: str, *, group: str | None = None) -> str:
        """The latest button of this label in the chat. Returns what that chat was sent meanwhile."""
        world, chat = self.world, group or self.name
        before, shown = len(world.received(chat)), (reply for reply in world.replies if reply.chat == chat)
        key, command = {each.label: (reply.key, each.command) for reply in shown for each in reply.buttons}[label]
        await self.says(command, group=group, id=key, kind="press")
        await world.advance(1)
        return "\n".join(world.received(chat)[before:])

    async def calls(self, tool: str, /, **arguments: object) -> str:
        """What a model would be told if it called this tool in this person's direct chat."""
        space, key, who = self.world.space, uuid4().hex, self.identity
        turn = await space.store.read(task_turn, space.settings(), key, who, who, "", space.clock.now())
        wanted = ToolCall(key, tool, json.dumps(arguments))
        return (await space.toolbox.run(Call(key, turn, Direct(space.store)), wanted)).text


@asynccontextmanager
async def start_world(
    folder: Path, *, config: Json | None = None, plugins: Iterable[Plugin | ModuleType] = ()
) -> AsyncIterator[World]:
    """Runs the installed plugins and those given, in an empty folder. Raises Problem if one cannot be loaded."""
    world = World(folder, ManualClock(START), config or {}, plugins)
    await world.start()
    try:
        for name, why in world.space.failed.items():
            raise Problem(f"The plugin {name} could not be loaded. {why}")
        yield world
    finally:
        await world.stop()
