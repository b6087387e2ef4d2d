"""`skills`."""

from pathlib import Path

from yizhan.plugin import Section


class SkillSettings(Section):
    folder: Path = Path("skills")
    """Holds a folder for each installed skill. A relative path starts at the home folder."""
