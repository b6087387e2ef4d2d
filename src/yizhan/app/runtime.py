"""What one process has open: the config, an HTTP session, the models, the channels and the spaces."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import aiohttp

from yizhan.agent.answering import Agent
from yizhan.agent.loop import AgentLoop
from yizhan.app.channels import ChannelManager
from yizhan.app.http import new_session
from yizhan.app.plugins import load_plugins, model_apis
from yizhan.channels.registry import channel_type
from yizhan.config.home import INDEX_FOLDER, MAIN_SPACE, Home
from yizhan.config.live import LiveConfig
from yizhan.core.clock import Clock, SystemClock
from yizhan.core.errors import Problem
from yizhan.core.model import Model
from yizhan.core.secrets import Secrets
from yizhan.core.sharing import Sharing
from yizhan.db.store import Store
from yizhan.db.tables import key_value
from yizhan.media.media import Media
from yizhan.models.pool import ModelPool
from yizhan.pipeline.budget.metering import MeteredModel
from yizhan.pipeline.ingest import MessageIntake
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.discovery import InstalledPlugins, config_sections, installed_plugins
from yizhan.plugin_system.hooks import Hooks
from yizhan.plugin_system.storage import schemas_of
from yizhan.search.index import Index
from yizhan.tools.catalogue import Catalogue
from yizhan.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from yizhan.cluster.files import SharedFiles


class Runtime:
    def __init__(
        self,
        home: Home,
        settings: LiveConfig,
        secrets: Secrets,
        http: aiohttp.ClientSession,
        clock: Clock,
        scratch: Path | None,
        plugins: InstalledPlugins,
    ) -> None:
        self.plugins = plugins
        self.home, self.settings, self.secrets, self.http, self.clock = home, settings, secrets, http, clock
        self._model_apis = model_apis(plugins, settings().plugins.disabled)
        self.pool = ModelPool(settings, http, clock, self._model_apis)
        self.stand_in: Model | None = None
        """Called in place of the config's models, by spaces that are opened after it is set."""
        self.channels = ChannelManager(settings, self.space, http, clock, secrets)
        self.spaces: dict[str, Context] = {}
        self._scratch = scratch
        self._database = None if scratch else settings().database
        self._opening = asyncio.Lock()

    @cached_property
    def shared_files(self) -> "SharedFiles | None":
        """None unless this is a machine of a cluster."""
        if not self._database:
            return None
        from yizhan.db.postgres import Postgres  # noqa: I001 (it says so if the extra is missing)
        from yizhan.cluster.files import SharedFiles

        database = Postgres(self.home.space_folder(MAIN_SPACE), self._database.get_secret_value(), MAIN_SPACE)
        return SharedFiles(database, self.home, self.settings)

    async def take_shared_config(self) -> None:
        """Before any space is opened. A new machine needs only `database` in its own."""
        if self.shared_files:
            await asyncio.to_thread(self.shared_files.sync_config)
            if self.settings.reload(starting=True):
                self._model_apis = model_apis(self.plugins, self.settings().plugins.disabled)
                self.pool = ModelPool(self.settings, self.http, self.clock, self._model_apis)

    async def space(self, name: str = MAIN_SPACE) -> Context:
        async with self._opening:
            if name not in self.spaces:
                self.spaces[name] = await self._open(name)
        return self.spaces[name]

    async def _open(self, name: str) -> Context:
        if name not in (known := self.settings().spaces) and not self._scratch:
            raise Problem(
                "There is no space {name!r}.",
                next_step="Use one of: {known}; or give a channel `space: {name}` in the config.",
                name=name,
                known=", ".join(known),
            )
        folder = (Home(self._scratch) if self._scratch else self.home).space_folder(name)
        url = self._database.get_secret_value() if self._database else None
        unreadable: dict[str, Exception] = {}
        store = await Store.open(folder, url, name, schemas_of(self.plugins, unreadable))
        store.not_upgraded |= unreadable
        if zone := await store.read(key_value.get, *key_value.DEFAULT_ZONE):
            self.settings.set_default_zone(zone)
        context = self._context(name, folder, store)
        try:
            await load_plugins(context, self.plugins)
        except BaseException:
            await _close(context)
            raise
        return context

    def _context(self, name: str, folder: Path, store: Store) -> Context:
        settings, clock, simulated, hooks = self.settings, self.clock, self._scratch is not None, Hooks()
        pool = self.stand_in or self.pool
        model = MeteredModel(pool, store, settings, clock)
        index = Index(store, folder / INDEX_FOLDER, settings, self.http, models_folder=self.home.path / "models")
        toolbox = Toolbox(Catalogue(hooks, settings, store, index), store, settings, clock, self.secrets, simulated)
        return Context(
            name=name,
            folder=folder,
            store=store,
            settings=settings,
            clock=clock,
            http=self.http,
            simulated=simulated,
            home=self.home,
            sharing=self.shared_files or Sharing(),
            secrets=self.secrets,
            channels=self.channels,
            pool=pool,
            model_apis=self._model_apis,
            model=model,
            index=index,
            media=Media(store, model, settings, self.http, clock),
            toolbox=toolbox,
            agent=Agent(AgentLoop(model, toolbox, settings, hooks), store, hooks),
            intake=MessageIntake(store, settings, clock, hooks),
            hooks=hooks,
            running={},
            failed={},
        )


async def _close(context: Context) -> None:
    for close in (*context.hooks.closers, context.media.close, context.index.close, context.store.close):
        await close()
    context.sharing.close()


def load_config(home: Home, secrets: Secrets, plugins: InstalledPlugins | None = None) -> LiveConfig:
    sections = config_sections(installed_plugins() if plugins is None else plugins)
    return LiveConfig(home.config_file, lambda name: channel_type(name).settings, sections, secrets)


@asynccontextmanager
async def open_runtime(
    home: Home,
    secrets: Secrets,
    *,
    clock: Clock | None = None,
    settings: LiveConfig | None = None,
    scratch: Path | None = None,
    plugins: InstalledPlugins | None = None,
) -> AsyncIterator[Runtime]:
    """Starts nothing. With `scratch`, spaces are kept there rather than in the home, and are simulated."""
    plugins = installed_plugins() if plugins is None else plugins
    settings = settings or load_config(home, secrets, plugins)
    home.create()
    async with new_session() as http:
        runtime = Runtime(home, settings, secrets, http, clock or SystemClock(), scratch, plugins)
        try:
            yield runtime
        finally:
            await runtime.channels.stop()
            for space in runtime.spaces.values():
                await _close(space)
