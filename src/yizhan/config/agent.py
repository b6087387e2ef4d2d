"""`agent`: the model-and-tools loop."""

from typing import Literal

from pydantic import Field

from yizhan.config.section import Section


class AgentSettings(Section):
    mode: Literal["single", "router"] = "single"
    """With `router`, a first model call picks a specialist from the profiles."""
    prompt: str = ""
    """Added to the system prompt."""
    max_rounds: int = Field(default=200, ge=1)
    """Rounds of tool calls for one request. A subtask or an agent node gets five times as many."""
    guest_rounds: int = Field(default=8, ge=1)
    """The same for a bot, and for someone who is neither trusted nor in `people.groups`, if they write in a group or
    are let in only by `allow: ["*"]`."""
    deadline: float = Field(default=3600.0, gt=0)
    """Seconds for one request, counted afresh after a restart or an approval. Five times that for a subtask."""
    history_tokens: int = Field(default=12_000, ge=200)
    """A conversation's older part is summarised once it passes this, or half the model's context."""
