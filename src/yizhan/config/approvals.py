"""`approvals`."""

from yizhan.config.section import Section


class ApprovalSettings(Section):
    pass
