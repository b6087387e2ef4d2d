"""`rules` and `screening`."""

from yizhan.config.section import Section


class RuleSettings(Section):
    pass


class ScreeningSettings(Section):
    pass
