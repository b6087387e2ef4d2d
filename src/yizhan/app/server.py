"""Runs a process's roles: its dispatchers, channels and services, following the config as it changes."""

import asyncio
import contextlib
import logging
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, get_args

from yizhan.app.alarm import watch_database
from yizhan.app.backup_jobs import job_handlers
from yizhan.app.index_scrubbing import follow_scrubs
from yizhan.app.machine import share_files, share_model_limits
from yizhan.app.runtime import Runtime
from yizhan.config.home import MAIN_SPACE
from yizhan.core.errors import Problem
from yizhan.db.database import DatabaseDamaged
from yizhan.jobs.dispatcher import Dispatcher
from yizhan.jobs.stepping import run_due_jobs
from yizhan.jobs.supervision import cancel_all, keep_running
from yizhan.jobs.work import Queue
from yizhan.plugin_system.context import Context

if TYPE_CHECKING:
    from yizhan.cluster.node import Node

log = logging.getLogger(__name__)


class Server:
    def __init__(self, runtime: Runtime, roles: Collection[str], *, stepped: bool = False) -> None:
        """When `stepped`, jobs run only as `jobs.stepping` drives the dispatchers."""
        self.dispatchers: list[Dispatcher] = []
        self._runtime, self._roles, self._stepped = runtime, roles, stepped
        self._served: dict[str, Context] = {}
        self._nodes: dict[str, Node] = {}
        """By space, on PostgreSQL."""
        self._for_engine: dict[str, list[Queue]] = {}
        """By space, the queues that its node has yet to start."""
        self._claiming: dict[Dispatcher, asyncio.Task[None]] = {}
        self._services: list[asyncio.Task[None]] = []

    async def apply_config(self) -> None:
        """Starts everything the first time, and after that whatever the config has added."""
        for name in self._runtime.settings().spaces:
            try:
                space = await self._runtime.space(name)
            except DatabaseDamaged as damage:
                if name == MAIN_SPACE:
                    raise
                log.error("The space %s is not served. %s", name, damage)
            else:
                await self.serve(space)
        await self._follow_channels()
        for name, queues in list(self._for_engine.items()):
            space = self._served[name]
            await self._nodes[name].work(queues, job_handlers(space), space.clock, space.secrets)
            del self._for_engine[name]
        for dispatcher in self.dispatchers:
            if not self._stepped and dispatcher not in self._claiming:
                self._claiming[dispatcher] = asyncio.create_task(keep_running("A dispatcher", dispatcher.run_forever))
        for space in self._served.values() if "worker" in self._roles else ():
            for apply in space.hooks.on_config:
                await apply()

    async def watch_config(self) -> None:
        await keep_running("Applying the config", lambda: self._runtime.settings.watch(self.apply_config))

    async def serve(self, space: Context) -> None:
        if space.name in self._served:
            return
        if space.store.database.shared:
            await self._join(space)
        self._served[space.name] = space
        for queue in get_args(Queue):
            if queue not in self._roles:
                continue
            # The engine runs in real time, and a terminal's work is for no other process.
            if space.name in self._nodes and not self._stepped and queue != "terminal":
                self._for_engine.setdefault(space.name, []).append(queue)
            else:
                dispatcher = Dispatcher(queue, job_handlers(space), space.store, space.clock, space.secrets)
                await dispatcher.recover()
                self.dispatchers.append(dispatcher)
        if not space.simulated:
            self._services.append(asyncio.create_task(keep_running("The alarm", partial(watch_database, space))))
        for service in space.hooks.services if "worker" in self._roles and not space.simulated else ():
            self._services.append(asyncio.create_task(keep_running("A background service", service)))

    async def drain(self) -> None:
        """Begin no more turns, let those under way end, and send their replies. The rest waits for the next start."""
        senders = [dispatcher for dispatcher in self.dispatchers if dispatcher.queue == "gateway"]
        others = [dispatcher for dispatcher in self.dispatchers if dispatcher not in senders]
        for dispatcher in others:
            dispatcher.pause()
        with contextlib.suppress(TimeoutError, Problem):
            async with asyncio.timeout(self._runtime.settings().chat.drain):
                if not self._stepped:
                    await asyncio.gather(*(node.drain(self._runtime.clock) for node in self._nodes.values()))
                due = await run_due_jobs(self.dispatchers)
                # A reply that is only waiting for its pace is worth waiting for.
                while due is not None and (pause := due - self._runtime.clock.now()) < 3:
                    await asyncio.sleep(pause)
                    due = await run_due_jobs(senders)

    async def stop(self) -> None:
        await cancel_all([*self._claiming.values(), *self._services])
        for dispatcher in self.dispatchers:
            await dispatcher.stop()
        await asyncio.gather(*(node.stop() for node in self._nodes.values()))
        await self._runtime.channels.stop()
        while self._nodes:
            await self._nodes.popitem()[1].leave()

    async def _join(self, space: Context) -> None:
        from yizhan.cluster.node import Node

        drop_channels = partial(self._runtime.channels.release_all, space.name)
        node = Node(space.store, self._roles, self._follow_channels, drop_channels)
        await node.join()
        self._nodes[space.name] = node
        self._services.append(asyncio.create_task(keep_running("Scrubbing", partial(follow_scrubs, space))))
        if space.name == MAIN_SPACE and not self._stepped:
            self._services += [share_model_limits(self._runtime, space), await share_files(self._runtime)]

    def _owns_channels(self, space: str) -> bool:
        if node := self._nodes.get(space):
            return node.owns_channels
        return "gateway" in self._roles and space in self._served

    async def _follow_channels(self) -> None:
        await self._runtime.channels.apply_config(self._owns_channels)
