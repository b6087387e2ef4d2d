"""Runs a process's roles: its dispatchers, channels and services, following the config as it changes."""

import asyncio
import contextlib
import logging
from collections.abc import Collection
from functools import partial
from typing import get_args

from yizhan.app.alarm import watch_database
from yizhan.app.backup_jobs import job_handlers
from yizhan.app.channels import lanes_of
from yizhan.app.runtime import Runtime
from yizhan.config.home import MAIN_SPACE
from yizhan.core.errors import Problem
from yizhan.db.database import DatabaseDamaged, DatabaseDown
from yizhan.jobs.dispatcher import Dispatcher
from yizhan.jobs.membership import ClusterMembership
from yizhan.jobs.stepping import run_due_jobs
from yizhan.jobs.supervision import cancel_all, keep_running
from yizhan.jobs.work import Queue
from yizhan.plugin_system.context import Context

log = logging.getLogger(__name__)


class Server:
    def __init__(self, runtime: Runtime, roles: Collection[str], *, stepped: bool = False) -> None:
        """When `stepped`, jobs run only as `jobs.stepping` drives the dispatchers."""
        self.dispatchers: list[Dispatcher] = []
        self._runtime, self._roles, self._stepped = runtime, roles, stepped
        self._served: dict[str, Context] = {}
        self._members: dict[str, ClusterMembership] = {}
        self._dispatchers_of: dict[str, list[Dispatcher]] = {}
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
        for member in self._members.values():
            # A reload must not fail for this, and the next beat does the same.
            with contextlib.suppress(DatabaseDown):
                await member.beat()
        await self._follow_channels()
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
        holder = await self._join(space) if space.store.database.shared else ""
        self._served[space.name] = space
        for queue in get_args(Queue):
            if queue in self._roles:
                dispatcher = Dispatcher(queue, job_handlers(space), space.store, space.clock, space.secrets, holder)
                await dispatcher.recover()
                self.dispatchers.append(dispatcher)
                self._dispatchers_of.setdefault(space.name, []).append(dispatcher)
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
        for member in self._members.values():
            member.roles = [role for role in self._roles if role == "gateway"]
        with contextlib.suppress(TimeoutError, Problem):
            async with asyncio.timeout(self._runtime.settings().chat.drain):
                due = await run_due_jobs(self.dispatchers)
                # A reply that is only waiting for its pace is worth waiting for.
                while due is not None and (pause := due - self._runtime.clock.now()) < 3:
                    await asyncio.sleep(pause)
                    due = await run_due_jobs(senders)

    async def stop(self) -> None:
        await cancel_all([*self._claiming.values(), *self._services])
        for dispatcher in self.dispatchers:
            await dispatcher.stop()
        await self._runtime.channels.stop()
        while self._members:
            await self._members.popitem()[1].leave()

    async def _join(self, space: Context) -> str:
        wanted, lapse = partial(self._channel_lanes, space.name), partial(self._release_lanes, space.name)
        member = ClusterMembership(space.store, self._roles, wanted, self._follow_channels, lapse)
        await member.beat()
        self._members[space.name] = member
        self._services.append(asyncio.create_task(keep_running("The heartbeat", member.run_forever)))
        return member.id

    def _channel_lanes(self, space: str) -> list[str]:
        channels = self._runtime.settings().channels if "gateway" in self._roles else ()
        return [lanes_of(channel.id) for channel in channels if channel.enabled and channel.space == space]

    def _owned_lanes(self) -> set[str]:
        owned = (
            self._members[name].held if name in self._members else self._channel_lanes(name) for name in self._served
        )
        return set().union(*owned)

    async def _follow_channels(self) -> None:
        await self._runtime.channels.apply_config(self._owned_lanes)

    def _release_lanes(self, space: str) -> None:
        self._runtime.channels.release_all(space)
        for dispatcher in self._dispatchers_of.get(space, ()):
            dispatcher.abandon()
