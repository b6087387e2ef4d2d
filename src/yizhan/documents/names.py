"""What a file's name says about it."""

from pathlib import PurePath

FORMATS = {
    ".pdf": "pdf",
    ".docx": "word",
    ".pptx": "slides",
    ".zip": "archive",
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"], "sheets"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".txt", ".text", ".log", ".rst", ".json", ".yaml", ".yml", ""], "plain"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"], "ocr"),
}
"""The module of this package that reads each extension."""

_CLUTTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "@eadir", "system volume information"})


def suffix_of(name: str) -> str:
    return PurePath(name).suffix.lower().strip()


def is_ignored(path: PurePath | str) -> bool:
    """Lock files, hidden files and what is in hidden folders. Give the path from the folder being read."""
    parts = [part.lower() for part in PurePath(path).parts if part != ".."]
    return any(part.startswith((".", "~$")) or part.endswith(("~", ".tmp")) or part in _CLUTTER for part in parts)
