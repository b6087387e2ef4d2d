"""`tools`: who may use what, the sandbox, and the services behind the web tools."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from yizhan.config.section import Name, Section, Url


class SandboxSettings(Section):
    kind: Literal["auto", "bubblewrap", "docker", "none"] = "auto"
    network: bool = False
    image: str = Field(default="python:3.13-slim", pattern=r"^[A-Za-z0-9]\S*$")
    """For Docker."""
    seconds: float = Field(default=60.0, gt=0, le=240)
    memory_mb: int = Field(default=1024, ge=32)
    processes: int = Field(default=128, ge=8)
    workspace_mb: int = Field(default=1024, ge=1)
    """For each person's files. It holds with no sandbox too."""


class FolderSettings(Section):
    path: Path
    writable: bool = False


class WebSearchSettings(Section):
    provider: Literal["searxng", "tavily"]
    base_url: Url | None = None
    api_key: SecretStr | None = None

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.provider == "searxng" and not self.base_url:
            raise ValueError("give base_url, the address of your SearXNG")
        if self.provider == "tavily" and not self.api_key:
            raise ValueError("give api_key, your Tavily key")
        return self


class WeatherSettings(Section):
    base_url: Url = "https://api.open-meteo.com"
    places_url: Url = "https://geocoding-api.open-meteo.com"


class ImageSettings(Section):
    base_url: Url
    model: str
    api_key: SecretStr | None = None


class ToolSettings(Section):
    trusted: tuple[str, ...] = ()
    """Identities, and names from `people.groups`. Owners are always trusted."""
    approvers: tuple[str, ...] = ()
    """Who may approve a risky call besides the owners, written like `trusted`."""
    ask_first: tuple[str, ...] = ()
    """Names or glob patterns of more tools that need approval."""
    disabled: tuple[str, ...] = ()
    sandbox: SandboxSettings = SandboxSettings()
    folders: dict[Name, FolderSettings] = {}
    """Host folders that files may be imported from, or exported to."""
    allow_private: tuple[str, ...] = ()
    """Private hosts and networks that pages may be fetched from."""
    web_search: WebSearchSettings | None = None
    weather: WeatherSettings = WeatherSettings()
    images: ImageSettings | None = None
