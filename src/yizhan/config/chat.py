"""`chat`: the timing of turns and replies, in seconds."""

from pydantic import Field

from yizhan.config.section import Section


class ChatSettings(Section):
    merge_window: float = Field(default=1.0, ge=0)
    """How long to wait for the rest of a burst."""
    merge_limit: float = Field(default=8.0, ge=0)
    """A burst that goes on delays its turn no longer than this."""
    model_wait: float = Field(default=120.0, ge=0)
    """How long a turn waits while every model is down, before it answers without one."""
    reply_expiry: float = Field(default=6 * 3600.0, gt=0)
    """A reply that is still unsent after this long becomes a dead letter."""
    drain: float = Field(default=20.0, ge=0)
    """How long a shutdown waits for work in progress."""
