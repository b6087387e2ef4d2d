"""`handoff` and `drafts`."""

from yizhan.config.section import Section


class HandoffSettings(Section):
    pass


class DraftSettings(Section):
    pass
