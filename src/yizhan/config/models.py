"""`models`: chat models, in failover order."""

from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, SecretStr, field_validator

from yizhan.config.section import Section, Url
from yizhan.core.language import Phrase

DEFAULT_TIMEOUT = 90.0

Quirk = Literal[
    "always_reasoning",
    "no_reasoning",
    "thought_signatures",
    "stream_only",
    "no_stream",
    "no_stream_usage",
    "no_tools",
    "no_json_mode",
    "max_completion_tokens",
    "short_call_ids",
    "blank_call_text",
    "no_user_after_tool",
]


class Price(Section):
    """For a million tokens, in one currency for all models."""

    input: float = Field(ge=0)
    """For a million prompt tokens."""
    output: float = Field(ge=0)
    """For a million tokens of answer."""
    cached_input: float | None = Field(default=None, ge=0)
    """For a million prompt tokens read from the provider's cache."""
    cache_write: float | None = Field(default=None, ge=0)
    """For a million prompt tokens written to the provider's cache."""


class ModelSettings(Section):
    name: str = "main"
    """Its name in traces and profiles."""
    base_url: Url
    """The provider's address. For `chat` and `responses`, include `/v1` if the provider has it."""
    model: str
    """The provider's name for the model."""
    api: str = "chat"
    """chat, responses, anthropic, ollama, or one that a plugin adds."""
    api_keys: tuple[SecretStr, ...] = ()
    """One key or a list."""
    max_concurrency: int = Field(default=64, ge=1)
    """Calls at once, by all the processes of a cluster together."""
    context_tokens: int = Field(default=32_000, ge=512)
    """The model's context window. A fallback with a smaller one gets a shorter prompt."""
    vision: bool = False
    """The model reads images."""
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0)
    """Seconds for which the model may produce nothing. A stream that keeps producing may last 15 minutes."""
    price: Price | None = None
    """Use one currency for all models, and 0 for a free one. Without it, cost shows as not known."""
    quirks: tuple[Quirk, ...] = ()
    """Workarounds for a server that departs from its API. Most are found by themselves."""
    extra_body: dict[str, JsonValue] = {}
    """Added to every request, such as `temperature`. No sampling parameter is sent otherwise."""

    @field_validator("base_url")
    @classmethod
    def _can_be_connected_to(cls, url: str) -> str:
        parts = urlsplit(url)
        try:
            valid = parts.scheme.startswith("http") and parts.port != 0 and (parts.hostname or "").encode("idna")
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                Phrase("write an http(s) address with a valid host and port, such as http://localhost:11434/v1")
            )
        return url

    @field_validator("api_keys", mode="before")
    @classmethod
    def _one_key_needs_no_list(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @field_validator("api_keys")
    @classmethod
    def _keys_fit_a_header(cls, keys: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
        stripped = [key.get_secret_value().strip() for key in keys]
        if not all(key.isascii() and key.isprintable() for key in stripped):
            raise ValueError(Phrase("a key holds a line break or a character that is not ASCII: copy it again"))
        return tuple(SecretStr(key) for key in dict.fromkeys(stripped) if key)

    @field_validator("extra_body")
    @classmethod
    def _leaves_our_fields_alone(cls, body: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in body.keys() & {"model", "messages", "input", "tools", "stream"}:
            raise ValueError(
                Phrase(
                    "Yizhan sets {name!r} itself: remove it (`quirks` turns streaming and tools on or off)", name=name
                )
            )
        return body
