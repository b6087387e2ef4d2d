"""`drafts`."""

from typing import Literal

from pydantic import Field

from yizhan.config.people import GroupName
from yizhan.plugin import Section

DraftMode = Literal["direct", "unsure", "always"]


class DraftSettings(Section):
    chats: dict[str, DraftMode] = {}
    """The mode of each channel id or chat id. A chat's own wins."""
    to: GroupName | None = None
    """A group that may review drafts, besides the owners. It is never shown those of a personal account."""
    unsure_below: float = Field(default=0.7, ge=0, le=1)
    """In `unsure` mode, a reply with less confidence than this waits."""
    owner_active: float = Field(default=600.0, ge=0)
    """On a personal account, seconds of silence in a chat after its owner wrote there."""
    silent_when_read: bool = False
    """On a personal account, stay silent in a chat that its owner has read. Only `dingtalk-user` can tell."""
