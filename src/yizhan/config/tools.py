"""`tools`: who may use what, the sandbox, and the services behind the web tools."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from yizhan.config.section import Name, Section, Url


class SandboxSettings(Section):
    kind: Literal["auto", "bubblewrap", "docker", "none"] = "auto"
    """`auto` takes the first that is installed."""
    network: bool = False
    """With it, commands can reach all that the host can, private addresses too."""
    image: str = Field(default="python:3.13-slim", pattern=r"^[A-Za-z0-9]\S*$")
    """For Docker. Pull it beforehand. It must have `sh` and `timeout`."""
    seconds: float = Field(default=60.0, gt=0, le=240)
    """For one command; at most 240."""
    memory_mb: int = Field(default=1024, ge=32)
    """For each process in bubblewrap, and for the whole container in Docker."""
    processes: int = Field(default=128, ge=8)
    """Processes and threads at once."""
    workspace_mb: int = Field(default=1024, ge=1)
    """For each person's files. It holds with no sandbox too."""


class FolderSettings(Section):
    path: Path
    """A host folder to share. A relative path starts at the home folder, which itself is never shared."""
    writable: bool = False
    """Allows `export_file`."""


class WebSearchSettings(Section):
    provider: Literal["searxng", "tavily"]
    """SearXNG must have its JSON format turned on."""
    base_url: Url | None = None
    """The service's address. SearXNG needs it."""
    api_key: SecretStr | None = None
    """Tavily needs it."""

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.provider == "searxng" and not self.base_url:
            raise ValueError("give base_url, the address of your SearXNG")
        if self.provider == "tavily" and not self.api_key:
            raise ValueError("give api_key, your Tavily key")
        return self


class WeatherSettings(Section):
    base_url: Url = "https://api.open-meteo.com"
    """Open-Meteo's forecast server. Check its terms before commercial use."""
    places_url: Url = "https://geocoding-api.open-meteo.com"
    """Its geocoding server."""


class ImageSettings(Section):
    base_url: Url
    """Any API with OpenAI's `/images/generations` and `/images/edits`."""
    model: str
    """The service's name for its model."""
    api_key: SecretStr | None = None
    """Sent as a bearer token."""


class ToolSettings(Section):
    trusted: tuple[str, ...] = ()
    """Identities, and names from `people.groups`. Owners are always trusted."""
    approvers: tuple[str, ...] = ()
    """Who may approve a risky call besides the owners, written like `trusted`."""
    ask_first: tuple[str, ...] = ()
    """Names or glob patterns of more tools that need approval."""
    disabled: tuple[str, ...] = ()
    """Names or glob patterns of tools that nobody may use."""
    sandbox: SandboxSettings = SandboxSettings()
    """Where commands and code run."""
    folders: dict[Name, FolderSettings] = {}
    """Host folders that files may be imported from, or exported to."""
    allow_private: tuple[str, ...] = ()
    """Private hosts and networks that may be fetched. With any, every fetched page is private to its asker."""
    web_search: WebSearchSettings | None = None
    """The service behind `web_search`."""
    weather: WeatherSettings = WeatherSettings()
    """The service behind `get_weather`."""
    images: ImageSettings | None = None
    """The service behind `generate_image`."""
