"""`backup` and `retention`."""

from pathlib import Path

from pydantic import Field

from yizhan.config.section import Section


class BackupSettings(Section):
    every_hours: float | None = Field(default=24, ge=0.1, le=8784)
    """How often a server backs up, starting an hour after its first start. `null` is only on request."""
    keep: int = Field(default=7, ge=1)
    """How many stay in the folder, those made by `yizhan backup` included."""
    max_gb: float | None = Field(default=None, gt=0)
    """Their total size. By default a quarter of the space that would be free without them. The newest stays."""
    folder: Path = Path("backups")
    """A relative path starts at the home folder. Choose another disk."""


class RetentionSettings(Section):
    """In days. None keeps them for ever."""

    traces: float | None = Field(default=90, ge=1)
    """Days for which `/why` works on a turn, and an ended workflow run is kept. `null` is for ever."""
    spending: float | None = Field(default=400, ge=32)
    """Days for the record of model calls. At least 32, since a monthly total needs its whole month."""
    audit: float | None = Field(default=400, ge=1)
    """Days for the audit log."""
