"""`memory`."""

from pydantic import Field

from yizhan.plugin import Section


class MemorySettings(Section):
    quiet_minutes: float = Field(default=5, ge=0, le=1440)
    """Silence before a chat's new messages are indexed and digested. A busy chat waits six times this at most."""
    digest: bool = True
    """Whether a model draws facts and a summary from each batch of up to 80 messages, at one call a batch."""
    fade_days: float = Field(default=60, gt=0)
    """How long an inferred fact lasts if it is heard once and never used."""
