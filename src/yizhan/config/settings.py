"""The whole of config.yaml. Every key is optional."""

from collections.abc import Callable
from functools import cache
from typing import Any, Self, TypeVar, cast
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from yizhan.config.agent import AgentSettings
from yizhan.config.approvals import ApprovalSettings
from yizhan.config.budget import BudgetSettings
from yizhan.config.channels import ChannelSettings
from yizhan.config.chat import ChatSettings
from yizhan.config.home import MAIN_SPACE
from yizhan.config.maintenance import BackupSettings, RetentionSettings
from yizhan.config.media import MediaSettings
from yizhan.config.models import ModelSettings
from yizhan.config.people import PeopleSettings
from yizhan.config.profiles import ProfileSettings
from yizhan.config.search import EmbeddingSettings, SearchSettings
from yizhan.config.section import KnownLanguage, Section
from yizhan.config.tools import ToolSettings
from yizhan.config.web import WebSettings
from yizhan.config.zones import is_zone, machine_zone
from yizhan.core.language import Phrase
from yizhan.core.proxy import is_this_machine
from yizhan.core.readers import Guest

WEB_CHANNEL = "web"
TERMINAL_CHANNEL = "terminal"
TERMINAL_CHAT = f"{TERMINAL_CHANNEL}:operator"
SIM_CHANNEL = "sim"
BUILT_IN_CHANNELS = (WEB_CHANNEL, TERMINAL_CHANNEL, SIM_CHANNEL)


S = TypeVar("S", bound=BaseModel)


class PluginSettings(Section):
    disabled: tuple[str, ...] = ()
    """Names of plugins to switch off. Their data stays. A change needs a restart."""


class Settings(Section):
    timezone: str = Field(default_factory=machine_zone)
    """A name such as `Europe/Berlin`. By default the machine's."""
    language: KnownLanguage = "en"
    """`en`, `zh` or any other that has a catalogue, for a chat whose own language is not known yet."""
    database: SecretStr | None = None
    """A `postgresql://` address. By default, SQLite files in the home folder. A change needs a restart."""
    web: WebSettings = WebSettings()
    """The web server, and signing in to it."""
    models: tuple[ModelSettings, ...] = ()
    """Chat models, in failover order. With none, Yizhan quotes the documents."""
    embedding: EmbeddingSettings = EmbeddingSettings()
    """The model for semantic search."""
    search: SearchSettings = SearchSettings()
    """Reranking and synonyms."""
    media: MediaSettings = MediaSettings()
    """How recordings become text."""
    chat: ChatSettings = ChatSettings()
    """The timing of turns and replies."""
    agent: AgentSettings = AgentSettings()
    """The system prompt, and limits on the model's work."""
    people: PeopleSettings = PeopleSettings()
    """Owners and groups."""
    channels: tuple[ChannelSettings, ...] = ()
    """The accounts on chat platforms."""
    approvals: ApprovalSettings = ApprovalSettings()
    """Drafts and tool calls that wait for a person."""
    budget: BudgetSettings = BudgetSettings()
    """Daily caps on model spending."""
    tools: ToolSettings = ToolSettings()
    """What the model can do, and for whom."""
    profiles: dict[str, ProfileSettings] = {}
    """Personas, and the router's specialists, by name."""
    backup: BackupSettings = BackupSettings()
    """Automatic backups."""
    retention: RetentionSettings = RetentionSettings()
    """How long records are kept."""
    plugins: PluginSettings = PluginSettings()
    """Which features run."""
    plugin_sections: dict[str, Any] = Field(default={}, exclude=True, repr=False)
    """By key, the sections that plugins own. Filled in by the loader, and not a key of the file."""

    def section(self, kind: type[S]) -> S:
        """A plugin's section, by its class."""
        for each in self.plugin_sections.values():
            if type(each) is kind:
                return each
        return cast(S, _default_section(kind))

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def spaces(self) -> list[str]:
        return list(dict.fromkeys([MAIN_SPACE, *(channel.space for channel in self.channels)]))

    @property
    def fixed_at_start(self) -> tuple[object, ...]:
        """What a reload cannot change."""
        return self.database, self.web.host, self.web.port, self.plugins

    @property
    def unpriced_models(self) -> list[str]:
        """The models that may not be called, since a cap on cost could not count what they spend."""
        if all(cap.cost is None for cap in self.budget.caps):
            return []
        unpriced = (model for model in self.models if model.price is None)
        return [model.name for model in unpriced if not is_this_machine(urlsplit(model.base_url).hostname or "")]

    def context_tokens(self, prefer: str | None = None) -> int:
        """The context window of the model that is asked first."""
        first = min(self.models, key=lambda model: model.name != prefer, default=None)
        return first.context_tokens if first else 0

    def channel(self, channel_id: str) -> ChannelSettings | None:
        for channel in self.channels:
            if channel.id == channel_id:
                return channel
        return None

    def guest(self, identity: str) -> Guest | None:
        """The limits on this person, or on their chat, if their channel takes them for a guest."""
        channel_id, _, sender = identity.partition(":")
        channel = self.channel(channel_id)
        return channel.guest(sender) if channel else None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if not is_zone(name):
            raise ValueError(
                Phrase("there is no time zone {name!r}: use a name such as Asia/Shanghai or UTC", name=name)
            )
        return name

    @field_validator("models", mode="before")
    @classmethod
    def _none_means_no_model(cls, value: Any) -> Any:
        return () if value == "none" else value

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        for what, names in (
            (Phrase("channel id"), [*BUILT_IN_CHANNELS, *(channel.id for channel in self.channels)]),
            (Phrase("model name"), [model.name for model in self.models]),
        ):
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(
                        Phrase("the {what:phrase} {name!r} is already taken: choose another", what=what, name=name)
                    )
        return self


@cache
def _default_section(kind: type[BaseModel]) -> BaseModel:
    return kind()


CurrentSettings = Callable[[], Settings]
"""Call it at each use, and a reloaded config takes effect with no further work."""
