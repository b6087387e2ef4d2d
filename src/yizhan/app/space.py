"""A space is one database with its own indexes, and everything that works on them. Parts are built on first use."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import ClientSession

from yizhan.agent.answering import Agent
from yizhan.agent.loop import AgentLoop
from yizhan.app import wiring
from yizhan.config.home import Home
from yizhan.config.live import LiveConfig
from yizhan.core.clock import Clock
from yizhan.core.model import Model
from yizhan.core.secrets import Secrets
from yizhan.db.store import Store
from yizhan.pipeline.budget.metering import MeteredModel
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.ingest import MessageIntake
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.search.index import Index
from yizhan.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from yizhan.media.media import Media

INDEX_FOLDER = "index"


@dataclass
class Space:
    name: str
    home: Home
    """Where the operator's own files are. Write data under `folder` instead, which a simulation replaces."""
    folder: Path
    store: Store
    settings: LiveConfig
    clock: Clock
    http: ClientSession
    secrets: Secrets
    links: ChannelRegistry
    pool: Model
    simulated: bool
    """Nothing may be sent, and nothing outside `folder` changed."""

    @cached_property
    def model(self) -> Model:
        return MeteredModel(self.pool, self.store, self.settings, self.clock)

    @cached_property
    def index(self) -> Index:
        models = self.home.path / "models"
        return Index(self.store, self.folder / INDEX_FOLDER, self.settings, self.http, models_folder=models)

    @cached_property
    def answers(self) -> KnowledgeAnswers:
        return KnowledgeAnswers(self.index, self.store, self.settings)

    @cached_property
    def media(self) -> "Media":
        from yizhan.media.media import Media

        return Media(self.store, self.model, self.settings, self.http, self.clock)

    @cached_property
    def toolbox(self) -> Toolbox:
        from yizhan.app.wiring.tools import build_toolbox

        return build_toolbox(self)

    @cached_property
    def loop(self) -> AgentLoop:
        return AgentLoop(self.model, self.toolbox, self.settings)

    @cached_property
    def agent(self) -> Agent:
        return Agent(self.loop, self.store, lambda: self.features)

    @cached_property
    def features(self) -> Feature:
        return wiring.build_all(self)

    @cached_property
    def arrivals(self) -> MessageIntake:
        return MessageIntake(self.store, self.settings, self.clock, self.features)

    async def close(self) -> None:
        for close in self.features.closers if "features" in vars(self) else ():
            await close()
        if "media" in vars(self):
            await self.media.close()
        await self.index.close()
        await self.store.close()
