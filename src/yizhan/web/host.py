"""What the web server needs from the process that it runs in. `app` hands it over."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import field
from typing import TYPE_CHECKING, Protocol

from yizhan.config.channels import ChannelSettings
from yizhan.config.live import LiveConfig
from yizhan.core.frozen import frozen
from yizhan.models.pool import ModelPool
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.discovery import InstalledPlugins
from yizhan.web.channel import WebChannel
from yizhan.web.trials import IdleCache, Rehearsal, Simulation, Simulator

if TYPE_CHECKING:
    from yizhan.core.rehearsal import Rehearser


class Health(Protocol):
    @property
    def error(self) -> str:
        """Empty while connected."""

    @property
    def since(self) -> float: ...


class Channels(ChannelRegistry, Protocol):
    async def health(self, settings: ChannelSettings) -> Health | None: ...

    async def check(self, settings: ChannelSettings) -> str: ...


@frozen
class Host:
    main: Context
    """Holds the accounts, the audit log and web chat."""
    space: Callable[[str], Awaitable[Context]]
    pool: ModelPool
    channels: Channels
    chat: WebChannel
    reload_config: Callable[[], Awaitable[None]]
    """Puts an edited config.yaml in force before it returns, or raises what is wrong with it."""
    simulate: Callable[[str, float, LiveConfig | None], AbstractAsyncContextManager[Simulation]]
    """Given a space's name, the time to start at, and perhaps another config to try."""
    setup_version: Callable[[str], Awaitable[object]]
    """Given a space's name. Two are equal only if its config and its stored set-up are."""
    plugins: InstalledPlugins
    rehearser: Callable[[str], Awaitable["Rehearser"]]
    """Given a space's name."""
    address: str
    """Where the server listens, as a URL."""
    simulators: IdleCache[Simulator] = field(default_factory=IdleCache)
    rehearsals: IdleCache[Rehearsal] = field(default_factory=IdleCache)
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def url(self) -> str:
        """Where people reach it."""
        return self.main.settings().web.public_url or self.address
