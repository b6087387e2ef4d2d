"""`handoff` and `drafts`."""

from typing import Literal

from pydantic import Field

from yizhan.config.section import Section

DraftMode = Literal["direct", "unsure", "always"]


class HandoffSettings(Section):
    to: str | None = None
    """The group, from `people.groups`, that is handed what Yizhan cannot answer."""
    expiry: float = Field(default=7 * 86400.0, gt=0)
    """Seconds until a question that nobody answered is closed."""
    pause: float = Field(default=1800.0, gt=0)
    """Seconds that Yizhan keeps out of a chat that a person has taken."""


class DraftSettings(Section):
    chats: dict[str, DraftMode] = {}
    """By channel id, or by chat id, which wins."""
    to: str | None = None
    """A group that may review drafts, besides the owners. It is never shown those of a personal account."""
    unsure_below: float = Field(default=0.7, ge=0, le=1)
    owner_active: float = Field(default=600.0, ge=0)
    """On a personal account, seconds of silence in a chat after its owner wrote there."""
    silent_when_read: bool = False
