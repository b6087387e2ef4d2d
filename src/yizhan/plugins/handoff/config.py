"""`handoff`."""

from pydantic import Field

from yizhan.config.people import GroupName
from yizhan.plugin import Section


class HandoffSettings(Section):
    to: GroupName | None = None
    """The group, from `people.groups`, that is handed what Yizhan cannot answer."""
    expiry: float = Field(default=7 * 86400.0, gt=0)
    """Seconds until a question that nobody answered is closed."""
    pause: float = Field(default=1800.0, gt=0)
    """Seconds that Yizhan keeps out of a chat that a person has taken."""
