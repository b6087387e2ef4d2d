"""`tools`."""

from yizhan.config.section import Section


class ToolSettings(Section):
    pass
