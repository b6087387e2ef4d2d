"""What word processors' formats share once they are parsed: headings, page headers and link fields."""

import re
from collections.abc import Iterable

from yizhan.documents.lines import chapter_level, may_be_heading
from yizhan.documents.outline import Outline

_BOLD_LEVEL = 20
_HEADING_STYLE = re.compile(r"(?:heading|标题|標題) ?(\d)")
_AROUND_PAGE_NUMBER = re.compile(r"(?:\W|page|of|[第页頁共])*", re.IGNORECASE)
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\s]+)')
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)
_ENCLOSED_FIELD = re.compile(r"\s*eq\s*\\o\s*(?:\\ac)?\s*\((.)[,;](.{1,3})\)", re.IGNORECASE)


class Prose:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._paragraphs = 0

    def add(self, text: str, *, label: str = "", level: int | None = None, bold: bool = False) -> None:
        """`label` is the paragraph's automatic number, and `level` the heading level that its style gives it."""
        if not (text := text.strip()):
            return
        self._paragraphs += 1
        text = labelled(label, text)
        if level is None:
            # Many people never use styles, and make a heading by making it bold.
            level = chapter_level(text) or (_BOLD_LEVEL if bold and may_be_heading(text) else None)
        if level is None:
            self._outline.paragraph(text, fallback=f"paragraph {self._paragraphs}")
        else:
            self._outline.heading(level, text)


def labelled(label: str, text: str) -> str:
    return f"{label.strip()} {text.lstrip()}" if label.strip() and text.strip() else text


def style_level(name: str) -> int | None:
    match = _HEADING_STYLE.fullmatch(name.lower())
    return int(match[1]) if match else 0 if name.lower() == "title" else None


def add_margins(outline: Outline, texts: Iterable[str], where: str) -> None:
    """Page headers or footers, each once. Give them without their page numbers."""
    lines = dict.fromkeys(" ".join(line.split()) for text in texts for line in text.split("\n"))
    if text := "\n".join(line for line in lines if not _AROUND_PAGE_NUMBER.fullmatch(line)):
        outline.row(text, where)


def field_address(code: str) -> str:
    return match[1] if (match := _LINK_FIELD.match(code)) else ""


def field_text(code: str) -> str | None:
    """What stands in place of the field's stored result, if anything does."""
    if match := _ENCLOSED_FIELD.match(code):
        # Chinese forms tick a box by printing one character over another.
        return "☑" if match[2] in "√✓✔" else "☒" if match[2] in "×✗" else f"({match[2]})"
    return "" if _PAGE_FIELD.match(code) else None
