"""`style`, `digest` and `privacy`."""

import re
from datetime import time
from typing import Any, Literal

from pydantic import Field, field_validator

from yizhan.config.section import Name, Section

Masked = Literal["phone", "id", "card"]


class StyleSettings(Section):
    channels: tuple[Name, ...] | None = None
    """Where answers take the owner's style. None is the channels that it was learned from."""
    examples: int = Field(default=3, ge=0, le=10)


class DigestSettings(Section):
    at: time | None = None
    """In the config's time zone. None sends no digest."""

    @field_validator("at", mode="before")
    @classmethod
    def _is_a_time_of_day(cls, value: Any) -> Any:
        if value is None or isinstance(value, time):
            return value
        if not isinstance(value, str) or not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d(:00)?", value):
            raise ValueError('write a time of day in quotes, such as "18:30"')
        return value.rjust(len("00:00"), "0")


class PrivacySettings(Section):
    mask: tuple[Masked, ...] = ()
