"""What one process has open: the config, an HTTP session, the models, the channels and the spaces."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp

from yizhan.app.channels import ChannelManager
from yizhan.app.http import new_session
from yizhan.app.space import Space
from yizhan.channels.registry import channel_type
from yizhan.config.home import MAIN_SPACE, Home
from yizhan.config.live import LiveConfig
from yizhan.core.clock import Clock, SystemClock
from yizhan.core.errors import Problem
from yizhan.core.secrets import Secrets
from yizhan.db.store import Store
from yizhan.db.tables import key_value
from yizhan.models.pool import ModelPool


class Runtime:
    def __init__(
        self,
        home: Home,
        settings: LiveConfig,
        secrets: Secrets,
        http: aiohttp.ClientSession,
        clock: Clock,
        scratch: Path | None,
    ) -> None:
        self.home, self.settings, self.secrets, self.http, self.clock = home, settings, secrets, http, clock
        self.pool = ModelPool(settings, http, clock)
        self.channels = ChannelManager(settings, self.space, http, clock, secrets)
        self.spaces: dict[str, Space] = {}
        self._scratch = scratch
        self._database = None if scratch else settings().database
        self._opening = asyncio.Lock()

    async def space(self, name: str = MAIN_SPACE) -> Space:
        async with self._opening:
            if name not in self.spaces:
                self.spaces[name] = await self._open(name)
        return self.spaces[name]

    async def _open(self, name: str) -> Space:
        if name not in (known := self.settings().spaces) and not self._scratch:
            raise Problem(
                f"There is no space {name!r}.",
                next_step=f"Use one of: {', '.join(known)}; or give a channel `space: {name}` in the config.",
            )
        folder = (Home(self._scratch) if self._scratch else self.home).space_folder(name)
        store = await Store.open(folder, self._database.get_secret_value() if self._database else None, name)
        if zone := await store.read(key_value.get, *key_value.DEFAULT_ZONE):
            self.settings.set_default_zone(zone)
        return Space(
            name=name,
            home=self.home,
            folder=folder,
            store=store,
            settings=self.settings,
            clock=self.clock,
            http=self.http,
            secrets=self.secrets,
            links=self.channels,
            pool=self.pool,
            simulated=self._scratch is not None,
        )


def load_config(home: Home, secrets: Secrets) -> LiveConfig:
    return LiveConfig(home.config_file, lambda name: channel_type(name).settings, secrets)


@asynccontextmanager
async def open_runtime(
    home: Home,
    secrets: Secrets,
    *,
    clock: Clock | None = None,
    settings: LiveConfig | None = None,
    scratch: Path | None = None,
) -> AsyncIterator[Runtime]:
    """Starts nothing. With `scratch`, spaces are kept there rather than in the home, and are simulated."""
    settings = settings or load_config(home, secrets)
    home.create()
    async with new_session() as http:
        runtime = Runtime(home, settings, secrets, http, clock or SystemClock(), scratch)
        try:
            yield runtime
        finally:
            await runtime.channels.stop()
            for space in runtime.spaces.values():
                await space.close()
