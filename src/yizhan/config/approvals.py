"""`approvals`."""

from pydantic import Field

from yizhan.config.section import Section


class ApprovalSettings(Section):
    expiry: float = Field(default=24 * 3600.0, gt=0)
    """Seconds until an approval that nobody decided lapses."""
