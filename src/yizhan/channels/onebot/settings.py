"""The keys of a `onebot` channel."""

from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.language import Phrase

DEFAULT_URLS = {"forward": "ws://127.0.0.1:3001", "post": "http://127.0.0.1:3000"}


class OneBotSettings(ChannelSettings):
    mode: Literal["forward", "reverse", "post"] = "forward"
    """Yizhan connects to OneBot (`forward`), OneBot connects to Yizhan (`reverse`), or both use HTTP (`post`)."""
    token: SecretStr = Field(min_length=1)
    """Required: without one, whoever can reach either end can pose as any QQ user."""
    url: Url | None = None
    """OneBot's WebSocket (`ws://127.0.0.1:3001`), or in `post` mode its HTTP API (`http://127.0.0.1:3000`)."""
    host: str = Field(default="127.0.0.1", min_length=1)
    """Where Yizhan listens in `reverse` mode. The link is not encrypted, so keep it on a private network."""
    port: int = Field(default=8081, ge=1, le=65535)
    """The port that Yizhan listens on in `reverse` mode."""
    secret: SecretStr | None = Field(default=None, min_length=1)
    """What signs events in `post` mode, if it is not the token."""

    @property
    def address(self) -> str:
        return f"ws://{self.host}:{self.port}" if self.mode == "reverse" else self.url or DEFAULT_URLS[self.mode]

    @model_validator(mode="after")
    def _keys_suit_the_mode(self) -> Self:
        if self.mode == "reverse" and self.url:
            raise ValueError(Phrase("in reverse mode OneBot connects to us: set `host` and `port` instead of `url`"))
        if self.mode == "post" and not self.address.startswith("http"):
            raise ValueError(Phrase("in post mode `url` is OneBot's HTTP API, such as http://127.0.0.1:3000"))
        return self
