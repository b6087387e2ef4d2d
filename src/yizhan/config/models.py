"""`models`: chat models, in failover order."""

from pydantic import Field, SecretStr

from yizhan.config.section import Section, Url


class ModelSettings(Section):
    name: str = "main"
    base_url: Url
    model: str
    api_keys: tuple[SecretStr, ...] = ()
    max_concurrency: int = Field(default=64, ge=1)
    context_tokens: int = Field(default=32_000, ge=512)
    vision: bool = False
