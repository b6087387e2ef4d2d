"""Word documents, as they read with every tracked change accepted."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from yizhan.documents.lines import chapter_level, may_be_heading, with_address
from yizhan.documents.outline import Outline
from yizhan.documents.tables import EMPTY, Grid, add_numbered_table, cell

Element = Any

_NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "txbxContent", "rt"})
_HEADING_STYLE = re.compile(r"(?:heading|标题|標題) ?(\d)")
_BOLD_LEVEL = 20


def read(data: bytes, outline: Outline) -> None:
    document = docx.Document(BytesIO(data))
    _Walk(document, outline).add(document.element.body)


class _Walk:
    def __init__(self, document: Any, outline: Outline) -> None:
        self._outline = outline
        self._styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
        relations = document.part.rels
        self._links = {key: relation.target_ref for key, relation in relations.items() if relation.is_external}
        self._notes = {
            (_tag(note), note.get(qn("w:id"))): note
            for relation in relations.values()
            if relation.reltype.endswith(("/footnotes", "/endnotes"))
            for note in parse_xml(relation.target_part.blob)
        }
        self._paragraphs = 0

    def add(self, container: Element) -> None:
        for block in _find(container, "p", "tbl"):
            if _tag(block) == "tbl":
                self._table(block)
                continue
            self._paragraph(block)
            for box in _find(block, "txbxContent"):
                self.add(box)

    def _paragraph(self, paragraph: Element) -> None:
        style = _value(paragraph, "w:pPr/w:pStyle")
        text = self._text(paragraph).strip()
        if not text or self._style_name(style).startswith("toc "):
            return
        self._paragraphs += 1
        level = self._level(paragraph, style, text)
        if level is not None:
            self._outline.heading(level, text)
        else:
            self._outline.paragraph(text, fallback=f"paragraph {self._paragraphs}")

    def _level(self, paragraph: Element, style: str | None, text: str) -> int | None:
        level = _value(paragraph, "w:pPr/w:outlineLvl")
        seen = set()
        while level is None and style in self._styles and style not in seen:
            seen.add(style)
            if self._style_name(style) == "title":
                return 0
            if match := _HEADING_STYLE.fullmatch(self._style_name(style)):
                return int(match[1])
            level, style = _value(self._styles[style], "w:pPr/w:outlineLvl"), _value(self._styles[style], "w:basedOn")
        if level is not None and level != "9":
            return int(level) + 1
        # Many people never use styles, and make a heading by making it bold.
        bold = may_be_heading(text) and all(
            _is_on(run, "b") for run in _find(paragraph, "r") if self._text(run).strip()
        )
        return chapter_level(text) or (_BOLD_LEVEL if bold else None)

    def _style_name(self, style: str | None) -> str:
        return (_value(self._styles[style], "w:name") or "").lower() if style in self._styles else ""

    def _text(self, element: Element) -> str:
        tag = _tag(element)
        if tag in _UNSEEN or (tag == "r" and (_is_on(element, "vanish") or _is_on(element, "strike"))):
            return ""
        if tag == "t":
            return element.text or ""
        if tag in ("footnoteReference", "endnoteReference"):
            note = self._notes.pop((tag.removesuffix("Reference"), element.get(qn("w:id"))), None)
            return "" if note is None else f" ({self._text(note).strip()})"
        text = _SIGNS.get(tag) or "".join(map(self._text, element))
        if tag == "hyperlink":
            return with_address(text, self._links.get(element.get(qn("r:id")), ""))
        return text + "\n" if tag == "p" else text

    def _table(self, table: Element) -> None:
        rows = [row for row in _find(table, "tr") if row.find("w:trPr/w:del", _NAMESPACES) is None]
        if all(len(list(_find(row, "tc"))) == 1 for row in rows):
            # A frame around ordinary text.
            self.add(table)
            return
        grid: Grid = []
        for row in rows:
            above = grid[-1] if grid else []
            cells = [EMPTY] * int(_value(row, "w:trPr/w:gridBefore") or 0)
            for box in _find(row, "tc"):
                if _continues(box, "vMerge") and len(cells) < len(above):
                    value = above[len(cells)]
                else:
                    value = cells[-1] if cells and _continues(box, "hMerge") else cell(self._text(box))
                cells += [value] * int(_value(box, "w:tcPr/w:gridSpan") or 1)
            grid.append(cells)
        marked = rows[0].find("w:trPr/w:tblHeader", _NAMESPACES) is not None
        add_numbered_table(self._outline, grid, marked_header=marked)


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _find(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost of these, through content controls and other wrappers."""
    for child in element:
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in _UNSEEN:
            yield from _find(child, *tags)


def _value(element: Element, path: str) -> str | None:
    found = element.find(path, _NAMESPACES)
    return None if found is None else str(found.get(qn("w:val"), ""))


def _is_on(run: Element, name: str) -> bool:
    return _value(run, f"w:rPr/w:{name}") not in (None, "0", "false", "off")


def _continues(box: Element, merge: str) -> bool:
    return _value(box, f"w:tcPr/w:{merge}") not in (None, "restart")
