"""Web pages, less their menus and scripts."""

import re
from typing import Any

from lxml import etree, html

from yizhan.documents.decoding import decode_text
from yizhan.documents.lines import rejoin, with_address
from yizhan.documents.outline import Outline
from yizhan.documents.tables import Grid, add_numbered_table, cell, place

Element = Any

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK = re.compile(
    r"p|div|section|article|main|header|footer|aside|blockquote|[uod]l|li|d[td]|pre|h[1-6]|table|t[rdh]|caption"
    r"|figure|figcaption|details|summary|address|center|form|fieldset|hr|body"
)
_UNSEEN = re.compile(r"head|script|style|noscript|template|svg|iframe|select|nav|del|s|strike|rt")
_AROUND_CONTENT = re.compile(
    r"nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|contentinfo|cookie-\w+|headerlink"
)
_HIDDEN = re.compile(r"display\s*:\s*none")
_SPACE = re.compile(r"[ \t\n\f]+")
_BREAK = "\u2028"
_LONGEST_SPAN = 1000
_CAPTION_LEVEL = 7


def read(data: bytes, outline: Outline) -> None:
    add_html(decode_text(data), outline)


def add_html(text: str, outline: Outline) -> None:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if root is None:
        return
    title = root.findtext("head/title")
    content = next(iter(root.xpath("//main[not(@hidden)] | //*[@role='main']")), root)
    _prune(content)
    if title and content.find(".//h1") is None:
        outline.heading(0, title)
    _add(content, outline)


def _prune(content: Element) -> None:
    size = len(content.text_content())
    for element in list(content.iterdescendants()):
        names = f"{element.tag} {element.get('role', '')} {element.get('id', '')} {element.get('class', '')}".split()
        unseen = (
            _UNSEEN.fullmatch(element.tag) or "hidden" in element.attrib or _HIDDEN.search(element.get("style", ""))
        )
        if unseen or (any(map(_AROUND_CONTENT.fullmatch, names)) and _is_furniture(element, size)):
            element.drop_tree()


def _is_furniture(element: Element, page_size: int) -> bool:
    """A canteen's page has a "menu" too, so the name alone is not enough: it must be mostly links, or the footer."""
    size = len("".join(element.text_content().split()))
    links = sum(len("".join(link.text_content().split())) for link in element.iter("a"))
    return 2 * links >= size or (element.tag == "footer" and 4 * size < page_size)


def _add(element: Element, outline: Outline) -> None:
    if element.tag in _HEADINGS:
        outline.heading(int(element.tag[1]), element.text_content())
    elif element.tag == "pre":
        outline.paragraph(element.text_content(), fallback="top")
    elif element.tag == "table" and _holds_data(element):
        _add_table(element, outline)
    elif element.tag in ("ul", "ol") and not element.xpath(".//table | .//h1 | .//h2 | .//h3 | .//h4"):
        outline.paragraph(_tidy(_inline(element)), fallback="top")
    else:
        run = element.text or ""
        for child in element:
            if any(_BLOCK.fullmatch(inner.tag) for inner in child.iter()):
                outline.paragraph(_tidy(run), fallback="top")
                _add(child, outline)
                run = child.tail or ""
            else:
                run += _inline(child) + (child.tail or "")
        outline.paragraph(_tidy(run), fallback="top")


def _inline(element: Element) -> str:
    if element.tag == "br":
        return _BREAK
    text = element.text or ""
    for number, child in enumerate(element, 1):
        part = _inline(child)
        if element.tag == "ol" and child.tag == "li":
            part = f"{_BREAK}{number}. {part.lstrip()}"
        text += part + (child.tail or "")
    if element.tag == "a":
        return with_address(text, element.get("href", ""))
    return f"{_BREAK}{text}{_BREAK}" if _BLOCK.fullmatch(element.tag) else text


def _tidy(text: str) -> str:
    """Line breaks in the source mean nothing, and between Chinese characters not even a space."""
    lines = []
    for line in text.split(_BREAK):
        joined = ""
        for piece in line.split("\n"):
            joined = rejoin(joined, piece)
        lines.append(_SPACE.sub(" ", joined).strip())
    return "\n".join(filter(None, lines))


def _holds_data(table: Element) -> bool:
    """Older pages use tables for layout."""
    return not table.xpath(".//table | .//h1 | .//h2") and bool(table.xpath(".//tr[count(td | th) > 1]"))


def _add_table(table: Element, outline: Outline) -> None:
    grid: Grid = []
    taken: set[tuple[int, int]] = set()
    rows = list(table.iter("tr"))
    for top, row in enumerate(rows):
        left = 0
        for box in row.iter("td", "th"):
            while (top, left) in taken:
                left += 1
            down = range(top, min(top + _span(box, "rowspan"), len(rows)))
            across = range(left, left + _span(box, "colspan"))
            place(grid, cell(_tidy(_inline(box))), down, across)
            taken.update((y, x) for y in down for x in across)
    if (caption := table.find("caption")) is not None:
        outline.heading(_CAPTION_LEVEL, caption.text_content())
    add_numbered_table(outline, grid, marked_header=bool(table.xpath("thead | .//tr[th and not(td)]")))
    outline.close_headings(_CAPTION_LEVEL)


def _span(box: Element, name: str) -> int:
    value = box.get(name, "").strip()
    return min(max(int(value), 1), _LONGEST_SPAN) if value.isdecimal() else 1
