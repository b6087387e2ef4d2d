"""Runs a process's roles: its dispatchers, channels and services, following the config as it changes."""

import asyncio
import contextlib
import logging
from collections.abc import Collection
from typing import get_args

from yizhan.app.runtime import Runtime
from yizhan.app.space import Space
from yizhan.app.supervision import cancel_all, keep_running
from yizhan.core.errors import Problem
from yizhan.jobs.dispatcher import Dispatcher
from yizhan.jobs.stepping import settle
from yizhan.jobs.work import Queue

log = logging.getLogger(__name__)


class Server:
    def __init__(self, runtime: Runtime, roles: Collection[str], *, stepped: bool = False) -> None:
        """When `stepped`, jobs run only as `jobs.stepping` drives the dispatchers."""
        self.dispatchers: list[Dispatcher] = []
        self._runtime, self._roles, self._stepped = runtime, roles, stepped
        self._served: dict[str, Space] = {}
        self._claiming: dict[Dispatcher, asyncio.Task[None]] = {}
        self._services: list[asyncio.Task[None]] = []

    async def follow_config(self) -> None:
        """Starts everything the first time, and after that whatever the config has added."""
        for name in self._runtime.settings().spaces:
            await self.serve(await self._runtime.space(name))
        if "gateway" in self._roles:
            await self._runtime.channels.follow_config()
        for dispatcher in self.dispatchers:
            if not self._stepped and dispatcher not in self._claiming:
                self._claiming[dispatcher] = asyncio.create_task(keep_running("A dispatcher", dispatcher.run_forever))
        for space in self._served.values() if "worker" in self._roles else ():
            for apply in space.features.on_config:
                await apply()

    async def watch_config(self) -> None:
        await keep_running("Applying the config", lambda: self._runtime.settings.watch(self.follow_config))

    async def serve(self, space: Space) -> None:
        if space.name in self._served:
            return
        self._served[space.name] = space
        for queue in get_args(Queue):
            if queue in self._roles:
                dispatcher = Dispatcher(queue, space.features.jobs, space.store, space.clock, space.secrets)
                await dispatcher.recover()
                self.dispatchers.append(dispatcher)
        for service in space.features.services if "worker" in self._roles and not space.simulated else ():
            self._services.append(asyncio.create_task(keep_running("A background service", service)))

    async def drain(self) -> None:
        """Begin no more turns, let those under way end, and send their replies. The rest waits for the next start."""
        senders = [dispatcher for dispatcher in self.dispatchers if dispatcher.queue == "gateway"]
        others = [dispatcher for dispatcher in self.dispatchers if dispatcher not in senders]
        for dispatcher in others:
            dispatcher.pause()
        with contextlib.suppress(TimeoutError, Problem):
            async with asyncio.timeout(self._runtime.settings().chat.drain):
                due = await settle(self.dispatchers)
                # A reply that is only waiting for its pace is worth waiting for.
                while due is not None and (pause := due - self._runtime.clock.now()) < 3:
                    await asyncio.sleep(pause)
                    due = await settle(senders)

    async def stop(self) -> None:
        await cancel_all([*self._claiming.values(), *self._services])
        for dispatcher in self.dispatchers:
            await dispatcher.stop()
        await self._runtime.channels.stop()
