"""What the routes that try another service have in common."""

from yizhan.core.frozen import frozen
from yizhan.core.language import StoredText

REACHES_OUTSIDE = {"x-reaches-outside": True}
"""The `openapi_extra` of a route that calls another service."""


@frozen
class Checked:
    found: StoredText
