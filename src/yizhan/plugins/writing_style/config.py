"""`style`."""

from pydantic import Field

from yizhan.config.section import Name
from yizhan.plugin import Section


class StyleSettings(Section):
    channels: tuple[Name, ...] | None = None
    """Where answers take the owner's style. By default, the channels that it was learned from."""
    examples: int = Field(default=3, ge=0, le=10)
    """Past replies shown to the model with each message, 0 to 10."""
