"""`backup` and `retention`."""

from pathlib import Path

from pydantic import Field

from yizhan.config.section import Section


class BackupSettings(Section):
    every_hours: float | None = Field(default=24, ge=0.1, le=8784)
    """None makes backups only on request."""
    keep: int = Field(default=7, ge=1)
    max_gb: float | None = Field(default=None, gt=0)
    """For all of them together. None is a quarter of the space that would be free without them."""
    folder: Path = Path("backups")
    """From the home."""


class RetentionSettings(Section):
    """In days. None keeps them for ever."""

    traces: float | None = Field(default=90, ge=1)
    spending: float | None = Field(default=400, ge=32)
    """A monthly budget needs its whole month."""
    audit: float | None = Field(default=400, ge=1)
