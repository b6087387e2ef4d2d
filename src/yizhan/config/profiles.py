"""`profiles`."""

from yizhan.config.section import Section


class ProfileSettings(Section):
    pass
