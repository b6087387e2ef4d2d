"""What a file's name says about it."""

from pathlib import PurePath

_CLUTTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "@eadir", "system volume information"})


def is_passed_over(path: PurePath | str) -> bool:
    """Lock files, hidden files and what is in hidden folders. Give the path from the folder being read."""
    parts = [part for part in PurePath(path).parts if part != ".."]
    return any(
        part.startswith((".", "~$")) or part.endswith(("~", ".tmp")) or part.lower() in _CLUTTER for part in parts
    )
