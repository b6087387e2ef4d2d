"""What a file is. Its content decides, and its name only where the content is plain text."""

import re

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.documents.containers import OLE_MARK, ZIP_MARK, damaged, ole_file
from yizhan.documents.names import FORMATS
from yizhan.documents.package import Package

CONVERTED = {"old word": ".docx", "old slides": ".pptx", "old sheets": ".xlsx"}
"""The formats that LibreOffice reads for us, and what it saves each as."""

_SAVE_AS = {
    ".pages": Phrase("Save it as .docx or PDF."),
    ".key": Phrase("Save it as .pptx or PDF."),
    ".numbers": Phrase("Save it as .xlsx."),
    **dict.fromkeys([".rar", ".7z", ".tar", ".gz", ".tgz"], Phrase("Unpack it, or pack it as .zip.")),
    **dict.fromkeys([".heic", ".heif", ".svg"], Phrase("Save it as JPEG or PNG.")),
}
_BACKUPS = (".bak", ".old", ".orig", ".wbk", ".xlk", ".asd")
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", re.DOTALL)
_MAIN_PARTS = {"word/": "word", "ppt/": "slides", "xl/workbook.bin": "old sheets", "xl/": "sheets"}
_STREAMS = {
    "WordDocument": "old word",
    "PowerPoint Document": "old slides",
    "Workbook": "sheets",
    "Book": "sheets",
    "__properties_version1.0": "outlook",
}
_MARKUP = {
    re.compile(rb"<(?:\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet"): "sheets",
    re.compile(rb"<(?:pkg:package|w:wordDocument)\b"): "flat word",
    re.compile(rb"<office:document\b"): "odf",
    re.compile(rb"<(?:!doctype html|html|head|body|table|meta)\b", re.IGNORECASE): "html",
}
_MIME = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?:mime-version|content-type|received|message-id):", re.IGNORECASE)
_TEXT = ("plain", "markdown", "delimited", "json_text", "html", "mail")
_HEAD = 8192


def check_supported(suffix: str) -> None:
    """Before a file is loaded. A backup is sound inside, but says what no longer holds."""
    if suffix in _SAVE_AS or suffix in _BACKUPS:
        raise _unsupported(suffix)


def _unsupported(suffix: str) -> Problem:
    remedy = _SAVE_AS.get(suffix, Phrase("Save it as PDF, .docx, .pptx, .xlsx, HTML or text."))
    return Problem(Phrase("{suffix} files are not supported.", suffix=suffix), next_step=remedy)


def format_of(suffix: str, data: bytes) -> str:
    """The module that reads it, or else a key of `CONVERTED`, "flat word" or "archive"."""
    named = FORMATS.get(suffix)
    if found := _by_signature(suffix, data) or _by_markup(suffix, data):
        return found
    if named is None:
        raise _unsupported(suffix)
    if not data.startswith((ZIP_MARK, OLE_MARK)):
        if named in (*_TEXT, "pdf", "ocr", "archive"):
            return named
        # Business systems export text, and name it so that an office program opens it.
        if suffix in (".xls", ".doc"):
            return "delimited" if suffix == ".xls" else "plain"
    raise damaged(Phrase("it is not a {suffix} file inside", suffix=suffix or "known kind of"))


def workbook_format(data: bytes) -> str:
    if data.startswith(ZIP_MARK):
        return "xlsx" if Package(data).main else "odf"
    return "xls" if data.startswith(OLE_MARK) else "xml_workbook"


def _by_signature(suffix: str, data: bytes) -> str | None:
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(ZIP_MARK):
        return _zipped(Package(data)) or ("archive" if suffix in (".zip", "") else None)
    if data.startswith(OLE_MARK):
        container = ole_file(data)
        # Microsoft Works used .wps too.
        works = "old word" if suffix == ".wps" else None
        return next((name for stream, name in _STREAMS.items() if container.exists(stream)), works)
    return "ocr" if _PICTURE.match(data) and suffix in FORMATS else None


def _zipped(package: Package) -> str | None:
    if "_rels/.rels" in package:
        return next((name for start, name in _MAIN_PARTS.items() if package.main.lower().startswith(start)), None)
    if "content.xml" in package and ("mimetype" in package or "META-INF/manifest.xml" in package):
        return "odf"
    return "epub" if "META-INF/container.xml" in package else None


def _by_markup(suffix: str, data: bytes) -> str | None:
    head = data[:_HEAD].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    named = FORMATS.get(suffix)
    if head.startswith(b"{\\rtf"):
        return "rtf"
    if named == "markdown":
        return None
    if head.startswith(b"<"):
        found = next((name for mark, name in _MARKUP.items() if mark.search(head)), None)
        if found == "html":
            return found if named else None
        return found or ("html" if suffix in (".xls", ".doc") else None)
    return "mail" if named and (named not in _TEXT or not suffix) and _MIME.match(head) else None
