"""`style` and `digest` and `privacy`."""

from yizhan.config.section import Section


class StyleSettings(Section):
    pass


class DigestSettings(Section):
    pass


class PrivacySettings(Section):
    pass
