"""`flows`."""

from yizhan.config.section import Section


class FlowSettings(Section):
    pass
