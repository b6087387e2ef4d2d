"""What the routes that try another service have in common."""

from dataclasses import dataclass

from yizhan.core.language import StoredText

REACHES_OUTSIDE = {"x-reaches-outside": True}
"""The `openapi_extra` of a route that calls another service."""


@dataclass(frozen=True)
class Checked:
    found: StoredText
