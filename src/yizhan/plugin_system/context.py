"""The kernel's services for one space. A space is one database, with its own indexes and channels."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from aiohttp import ClientSession

from yizhan.agent.answering import Agent
from yizhan.config.home import Home
from yizhan.config.live import LiveConfig
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.model import Model
from yizhan.core.secrets import Secrets
from yizhan.core.sharing import Sharing
from yizhan.db.store import Store
from yizhan.media.media import Media
from yizhan.models.api import ModelApi
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.ingest import MessageIntake
from yizhan.plugin_system.hooks import Hooks
from yizhan.search.index import Index
from yizhan.tools.toolbox import Toolbox

T = TypeVar("T")


@frozen
class Context:
    """Only the fields down to `simulated` are documented. The rest are internal, and may change in any release."""

    name: str
    """The space's."""
    folder: Path
    """For the space's files. A simulation has its own."""
    store: Store
    settings: LiveConfig
    clock: Clock
    http: ClientSession
    simulated: bool
    """Nothing may be sent, and nothing outside `folder` changed."""

    home: Home
    sharing: Sharing
    secrets: Secrets
    channels: ChannelRegistry
    model_apis: Mapping[str, type[ModelApi]]
    """Those that plugins add, for a pool of other models than the config's."""
    pool: Model
    model: Model
    """The pool, metered against this space's budget."""
    index: Index
    media: Media
    toolbox: Toolbox
    agent: Agent
    intake: MessageIntake
    hooks: Hooks
    """Those of the kernel and of every running plugin. During `setup`, only of the plugins loaded so far."""
    running: dict[str, Hooks]
    """What each running plugin added, by its name."""
    failed: dict[str, str]
    """Why each enabled plugin that is not running could not be loaded."""

    def require(self, kind: type[T]) -> T:
        """What a plugin that is named in `requires` provides."""
        if found := self.hooks.provided(kind):
            return found[0]
        raise Problem("No running plugin provides {name}.", next_step="See `yizhan plugin list`.", name=kind.__name__)
