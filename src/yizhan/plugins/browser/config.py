"""`browser`."""

from pydantic import Field

from yizhan.plugin import Section


class BrowserSettings(Section):
    program: str | None = None
    """The path of Chromium, Chrome or Edge. By default the one on PATH, or else Playwright's own."""
    sandbox: bool = True
    """Chromium's own. It cannot be used as root, nor in some containers."""
    max_sessions: int = Field(default=4, ge=1)
    """People at once, in each process."""
    idle_minutes: float = Field(default=30, gt=0)
    """An unused session is closed after this. Chromium ends with the last one."""
