"""`digest`."""

import re
from datetime import time
from typing import Any

from pydantic import field_validator

from yizhan.plugin import Phrase, Section


class DigestSettings(Section):
    at: time | None = None
    """When owners get the daily digest, such as `18:30`, in `timezone`. By default, never."""

    @field_validator("at", mode="before")
    @classmethod
    def _is_a_time_of_day(cls, value: Any) -> Any:
        if value is None or isinstance(value, time):
            return value
        if not isinstance(value, str) or not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d(:00)?", value):
            raise ValueError(Phrase('write a time of day in quotes, such as "18:30"'))
        return value.rjust(len("00:00"), "0")
