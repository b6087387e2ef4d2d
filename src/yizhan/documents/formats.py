"""Picks the reader for a file, and says why when there is none."""

from importlib import import_module

from yizhan.core.errors import Problem
from yizhan.documents.containers import OLE_MARK, ZIP_MARK, check_container, damaged
from yizhan.documents.limits import ReadLimits
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.documents.outline import Outline
from yizhan.documents.passage import Passage

_SAVE_AS = {
    **dict.fromkeys([".doc", ".wps", ".rtf", ".odt", ".pages", ".docm"], "Save it as .docx or PDF."),
    **dict.fromkeys([".ppt", ".dps", ".odp", ".key"], "Save it as .pptx or PDF."),
    **dict.fromkeys([".et", ".numbers"], "Save it as .xlsx."),
    **dict.fromkeys([".rar", ".7z", ".tar", ".gz", ".tgz"], "Unpack it, or pack it as .zip."),
    **dict.fromkeys([".heic", ".heif", ".svg"], "Save it as JPEG or PNG."),
}


def check_supported(name: str) -> None:
    if (suffix := suffix_of(name)) not in FORMATS:
        remedy = _SAVE_AS.get(suffix, "Save it as PDF, .docx, .pptx, .xlsx, HTML or text.")
        raise Problem(f"{suffix} files are not supported.", next_step=remedy)


def passages_of(name: str, data: bytes, limits: ReadLimits) -> tuple[Passage, ...]:
    if not data:
        raise Problem("The file is empty.", next_step="Check that it was saved in full, or remove it.")
    check_container(data, limits)
    outline = Outline()
    # Each format's libraries are imported only once such a file turns up.
    import_module(f"yizhan.documents.{_format_of(suffix_of(name), data)}").read(data, outline)
    if not (passages := outline.passages()):
        raise Problem("The file has no text in it.", next_step="If its words are in pictures, save it as PDF.")
    return passages


def _format_of(suffix: str, data: bytes) -> str:
    named = FORMATS[suffix]
    if data.startswith(b"%PDF-"):
        return "pdf"
    if named in ("word", "slides") and not data.startswith(ZIP_MARK):
        if data.startswith(OLE_MARK):
            what = f"It is an old Office file that was renamed to {suffix}."
            raise Problem(what, next_step=f"Open it and save it as {suffix}.")
        raise damaged(f"it is not a {suffix} file inside")
    # Business systems export web pages and call them spreadsheets.
    if suffix == ".xls" and data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return "html"
    if suffix in (".xlsx", ".xlsm", ".ods") and not data.startswith((ZIP_MARK, OLE_MARK)):
        raise damaged(f"it is not a {suffix} file inside")
    return named
