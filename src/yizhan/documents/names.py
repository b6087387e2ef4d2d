"""What a file's name says about it."""

from pathlib import PurePath

_EXTENSIONS = {
    "pdf": ".pdf",
    "word": ".docx .docm .dotx .dotm .doc .dot .wps",
    "slides": ".pptx .pptm .ppsx .potx .ppt .pps .dps",
    "sheets": ".xlsx .xlsm .xltx .xlsb .xls .et .ods",
    "delimited": ".csv .tsv",
    "odf": ".odt .odp .odg .fodt .fodp .fods",
    "rtf": ".rtf",
    "markdown": ".md .markdown",
    "plain": ".txt .text .log .rst",
    "json_text": ".json .jsonl .ndjson .yaml .yml",
    "html": ".html .htm .xhtml",
    "mail": ".eml .mht .mhtml",
    "outlook": ".msg",
    "epub": ".epub",
    "ocr": ".png .jpg .jpeg .webp .gif .bmp .tif .tiff",
    "archive": ".zip",
}
FORMATS = {suffix: name for name, suffixes in _EXTENSIONS.items() for suffix in suffixes.split()} | {"": "plain"}
"""The module of this package that usually reads each extension."""

_PAGE_ASSETS = (".css", ".min.js", ".ico", ".woff", ".woff2", ".ttf", ".eot")
_CLUTTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "@eadir", "system volume information"})


def suffix_of(name: str) -> str:
    return PurePath(name).suffix.lower().strip()


def is_ignored(path: PurePath | str) -> bool:
    """Lock files, hidden files and what is in hidden folders. Give the path from the folder being read."""
    parts = [part.lower() for part in PurePath(path).parts if part != ".."]
    return any(
        part.startswith((".", "~$")) or part.endswith(("~", ".tmp", *_PAGE_ASSETS)) or part in _CLUTTER
        for part in parts
    )
