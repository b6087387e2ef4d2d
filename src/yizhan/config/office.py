"""`office`."""

from yizhan.config.section import Section


class OfficeSettings(Section):
    pass
