"""`skills`."""

from yizhan.config.section import Section


class SkillSettings(Section):
    pass
