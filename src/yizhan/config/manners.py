"""`manners`."""

from yizhan.config.section import Section


class MannersSettings(Section):
    pass
