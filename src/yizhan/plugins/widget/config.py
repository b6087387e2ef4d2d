"""The config keys of a widget, which is listed under `channels`."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr, model_validator
from yarl import URL

from yizhan.config.channels import ChannelSettings
from yizhan.config.settings import Settings
from yizhan.core.language import Phrase
from yizhan.core.readers import GUEST_COMMANDS, GUEST_TOOLS, Guest
from yizhan.core.validation import explained

COMMANDS = GUEST_COMMANDS | {"erase", "approve", "reject"}


def _origin(text: str) -> str:
    """As a browser writes it. It goes into a header, so nothing else may pass."""
    url = URL(text.strip())
    plain = url.scheme in ("http", "https") and re.fullmatch(r"[a-z0-9.-]+", url.raw_host or "")
    if not plain or url.path != "/" or url.query_string or url.user:
        raise ValueError(Phrase("write a site's address with no path and no *, such as https://www.example.com"))
    return str(url.origin())


class WidgetSettings(ChannelSettings):
    allow: tuple[str, ...] = ("*",)
    """The visitors who are let in."""
    origins: tuple[Annotated[str, AfterValidator(_origin)], ...] = ()
    """The sites that may show it, each with its scheme. `example.com` and `www.example.com` are two."""
    title: str = Field(default="", max_length=60)
    """The heading of its window."""
    greeting: str = Field(default="", max_length=1000)
    """What a visitor reads first."""
    color: str = Field(
        default="#b83e27", pattern=explained(r"^#[0-9A-Fa-f]{6}$", Phrase("write a colour, such as #b83e27"))
    )
    """Of its button and heading."""
    anonymous: bool = True
    """`false` admits only visitors with a token, so the link for guests stops working."""
    secret: SecretStr | None = Field(default=None, min_length=32)
    """What the site signs its visitors' tokens with: 32 characters or more."""
    tools: tuple[str, ...] = ()
    """Names or glob patterns of tools that visitors may use. One for owners or trusted people stays so."""
    per_minute: int = Field(default=10, ge=1)
    """Messages from one visitor. One network address gets five times as many."""
    daily_tokens: int = Field(default=500_000, ge=0)
    """The daily cap for all visitors together."""
    daily_cost: float | None = Field(default=None, ge=0)
    """The same in money, which counts only models with a `price`."""

    def guest(self, sender: str) -> Guest:
        return Guest(COMMANDS, (*GUEST_TOOLS, *self.tools), self.daily_tokens, self.daily_cost)

    @model_validator(mode="after")
    def _lets_someone_in(self) -> "WidgetSettings":
        if not (self.anonymous or self.secret):
            raise ValueError(Phrase("with no anonymous visitors, give the `secret` that your site signs tokens with"))
        return self


def widgets_in(settings: Settings) -> list[WidgetSettings]:
    return [each for each in settings.channels if isinstance(each, WidgetSettings)]
