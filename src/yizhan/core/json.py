"""JSON on the path of a message, where pydantic's parser is several times as fast as the standard one."""

import json
from typing import Any

from pydantic_core import from_json, to_json

Json = dict[str, Any]
"""A decoded object."""


def encode(value: object) -> bytes:
    """Compact UTF-8: platforms limit the size of a body, and `\\uXXXX` would double that of Chinese."""
    try:
        return to_json(value)
    except ValueError:
        # It refuses half of a surrogate pair, and deep nesting.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def decode(raw: str | bytes) -> Any:
    """Takes and refuses what `json.loads` does."""
    try:
        return from_json(raw)
    except (ValueError, TypeError):
        return json.loads(raw)
