"""`memory`."""

from yizhan.config.section import Section


class MemorySettings(Section):
    pass
