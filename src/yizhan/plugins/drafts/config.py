"""`drafts`."""

from typing import Literal

from pydantic import Field

from yizhan.config.people import GroupName
from yizhan.plugin import Section

DraftMode = Literal["direct", "unsure", "always"]


class DraftSettings(Section):
    chats: dict[str, DraftMode] = {}
    """By channel id, or by chat id, which wins."""
    to: GroupName | None = None
    """A group that may review drafts, besides the owners. It is never shown those of a personal account."""
    unsure_below: float = Field(default=0.7, ge=0, le=1)
    owner_active: float = Field(default=600.0, ge=0)
    """On a personal account, seconds of silence in a chat after its owner wrote there."""
    silent_when_read: bool = False
