"""The keys that every channel has. Each type of channel adds its own in a subclass."""

from pydantic import Field

from yizhan.config.home import MAIN_SPACE
from yizhan.config.section import Name, Section


class ChannelSettings(Section):
    id: Name
    type: str
    enabled: bool = True
    allow: tuple[str, ...] = ()
    """Platform ids of people or groups, or "*". Owners are always let in."""
    sends_per_second: float | None = Field(default=None, ge=0)
    """None keeps the platform's own pace, and 0 lifts all pacing."""
    space: Name = MAIN_SPACE
