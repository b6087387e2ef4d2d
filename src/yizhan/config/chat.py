"""`chat`: the timing of turns and replies, in seconds."""

from pydantic import Field

from yizhan.config.section import Section


class ChatSettings(Section):
    merge_window: float = Field(default=1.0, ge=0)
    """The debounce: seconds to wait for the rest of a burst of messages. 0 starts a turn at once."""
    merge_limit: float = Field(default=8.0, ge=0)
    """The most seconds by which a burst that goes on delays its turn."""
    model_wait: float = Field(default=120.0, ge=0)
    """Seconds that a turn waits while every model is down or silent, before it answers without one."""
    reply_expiry: float = Field(default=6 * 3600.0, gt=0)
    """Seconds after which an unsent reply becomes a dead letter."""
    drain: float = Field(default=20.0, ge=0)
    """Seconds that a shutdown waits for answers in progress. The rest resume at the next start."""
