"""`knowledge`."""

from pydantic import Field

from yizhan.plugin import Section


class KnowledgeSettings(Section):
    watch_seconds: float = Field(default=60, ge=1)
    """The time between looks at a watched folder."""
    allow_private: tuple[str, ...] = ()
    """Host names, addresses and networks that `kb add URL` and website sources may reach though they are private."""
