"""Web pages, less their menus and scripts."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree, html

from yizhan.documents.containers import too_deep
from yizhan.documents.counters import counter_label, style_like
from yizhan.documents.css import Styles
from yizhan.documents.decoding import decode_text
from yizhan.documents.equations import equation_text
from yizhan.documents.lines import rejoin_all
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.runs import PLAIN, Look, Run, address_after, is_bold, shown, tick_box
from yizhan.documents.tables import Grid, add_numbered_table, cell, place
from yizhan.documents.xml_tree import integer

Element = Any

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK = re.compile(
    r"p|div|section|article|main|header|footer|aside|blockquote|[uod]l|li|d[td]|pre|h[1-6]|table|t[rdh]|caption"
    r"|figure|figcaption|details|summary|address|center|form|fieldset|hr|body"
)
_UNSEEN = frozenset({"head", "title", "script", "style", "noscript", "template", "nav", "rt", "rp", "xml"})
_LEFT_OUT = {"svg": LeftOut.PICTURES, **dict.fromkeys(["iframe", "object", "video", "audio"], LeftOut.OBJECTS)}
_AROUND_CONTENT = re.compile(
    r"nav|navbar|navigation|menu|sidebar|breadcrumbs?|footer|contentinfo|cookie-\w+|headerlink"
)
_TAG_OF_ROLE = {"table": "table", "row": "tr", "cell": "td", "columnheader": "th", "rowheader": "th"}
_WORD_CONDITION = re.compile(r"<!\[(?:if [^\]<]*|endif)\]>")
_LIST_STYLES = {"lower-alpha": "a", "upper-alpha": "A", "lower-roman": "i", "upper-roman": "I", "cjk-ideographic": "一"}
_ADDRESS = re.compile(r" \(https?:\S+\)")
_SPACE = re.compile(r"[ \t\n\f]+")
_BREAK = "\u2028"
_LONGEST_SPAN = 1000
_CAPTION_LEVEL = 7


def read(data: bytes, outline: Outline) -> None:
    add_html(decode_text(data), outline)


def add_html(text: str, outline: Outline, *, fallback: str = "top", linked: Callable[[str], str] | None = None) -> None:
    """`fallback` is the place of what is under no heading, and `linked` gives the style sheet at an address."""
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(_WORD_CONDITION.sub("", text).encode(errors="replace"), parser) if text.strip() else None
    if any(error.level_name == "FATAL" and "depth" in error.message for error in parser.error_log):
        raise too_deep()
    if root is None:
        return
    title = root.findtext("head/title")
    content = next(iter(root.xpath("//main[not(@hidden)]") or root.xpath("//*[@role='main']")), root)
    if title and content.find(".//h1") is None:
        outline.heading(0, title)
    sheets = [linked(address) for address in root.xpath("//link[@rel='stylesheet']/@href")] if linked else []
    styles = Styles(root, sheets)
    for element in root.xpath("//*[@role]"):
        element.tag = _TAG_OF_ROLE.get(element.get("role"), element.tag)
    page = _Page(outline, styles, len(content.text_content()), fallback)
    page.add_content(content, PLAIN)
    page.end_paragraph()


def table_rows(data: bytes) -> list[list[str]]:
    """Business systems export a page of tables, and name it so that a spreadsheet program opens it."""
    root = html.document_fromstring(decode_text(data).encode(), html.HTMLParser(encoding="utf-8"))
    for line_break in root.iter("br"):
        line_break.text = " "
    return [
        [" ".join(box.text_content().split()) for box in row.xpath("td | th") for _ in range(_span(box, "colspan"))]
        for row in root.xpath("//tr[not(.//tr)]")
    ]


class _Page:
    def __init__(self, outline: Outline, styles: Styles, size: int, fallback: str) -> None:
        self._outline, self._styles, self._size, self._fallback = outline, styles, size, fallback
        self._runs: list[Run] = []
        self._inside = 0
        """How many headings, lists and cells are open. Each is one text, whatever blocks it holds."""

    def add_content(self, element: Element, look: Look) -> None:
        self._runs.append((element.text or "", look))
        number = integer(element.get("start"), 1)
        for child in element:
            if (own := self._look(child, look)) is not None:
                start = len(self._runs)
                if child.tag == "li" and element.tag == "ol":
                    number = integer(child.get("value"), number)
                    self._add_item(child, own, self._label(element, number))
                    number += 1
                else:
                    self._add(child, own)
                if child.tag == "a":
                    self._runs += address_after(self._runs[start:], child.get("href", ""))
            if child.tail:
                self._runs.append((child.tail, look))

    def end_paragraph(self) -> None:
        if self._inside:
            self._runs.append((_BREAK, PLAIN))
        elif runs := self._runs:
            self._runs = []
            self._outline.paragraph(_tidy(shown(runs, self._outline)), fallback=self._fallback)

    def _look(self, element: Element, outer: Look) -> Look | None:
        """None for what is not read."""
        if element.tag in _UNSEEN or self._is_furniture(element):
            return None
        look = self._styles.look(element, outer)
        if look.hidden and element.text_content().strip():
            self._outline.leave_out(LeftOut.HIDDEN_ROWS if element.tag == "tr" else LeftOut.HIDDEN_TEXT)
        return None if look.hidden else look

    def _is_furniture(self, element: Element) -> bool:
        """A canteen's page has a "menu" too, so the name is not enough: it must be mostly links, or the footer."""
        names = f"{element.tag} {element.get('role', '')} {element.get('id', '')} {element.get('class', '')}".split()
        if not any(map(_AROUND_CONTENT.fullmatch, names)):
            return False
        size = len("".join(element.text_content().split()))
        links = sum(len("".join(link.text_content().split())) for link in element.iter("a"))
        share = 2 if "contentinfo" in names else 4 if element.tag == "footer" else 0
        return 2 * links >= size or 0 < share * size < self._size

    def _add(self, element: Element, look: Look) -> None:
        if not _BLOCK.fullmatch(element.tag):
            if (text := self._stand_in(element)) is None:
                self.add_content(element, look)
            else:
                self._runs.append((text, look))
            return
        self.end_paragraph()
        if line := element.get("data-source-line"):
            self._fallback = f"line {line}"
        if element.tag == "pre":
            text = shown(self._collected(element, look), self._outline).replace(_BREAK, "\n")
            if self._inside:
                self._runs.append((text.replace("\n", _BREAK), PLAIN))
            else:
                self._outline.paragraph(text, fallback=self._fallback)
        elif self._inside:
            self.add_content(element, look)
        else:
            self._add_block(element, look)
        self.end_paragraph()

    def _add_block(self, element: Element, look: Look) -> None:
        if element.tag in _HEADINGS:
            self._outline.heading(int(element.tag[1]), _ADDRESS.sub("", self._text(element, look)))
        elif element.tag == "table" and _holds_data(element):
            self._add_table(element, look)
        elif element.tag in ("ul", "ol") and next(element.iter("table", *_HEADINGS[:4]), None) is None:
            fallback = self._fallback
            self._outline.paragraph(self._text(element, look), fallback=fallback)
        else:
            self.add_content(element, look)

    def _add_item(self, item: Element, look: Look, label: str) -> None:
        self.end_paragraph()
        if next(item.iter("table", *_HEADINGS[:4]), None) is not None and not self._inside:
            self._runs.append((label, look))
            self.add_content(item, look)
        elif text := self._text(item, look):
            self._runs.append((label + text.replace("\n", _BREAK), PLAIN))
        self.end_paragraph()

    def _label(self, numbered_list: Element, number: int) -> str:
        sample = _LIST_STYLES.get(self._styles.of(numbered_list).get("list-style-type", "").replace("latin", "alpha"))
        return f"{counter_label(number, style_like(sample or numbered_list.get('type', '')))}. "

    def _stand_in(self, element: Element) -> str | None:
        """The text that an element shows in place of its content, if it does."""
        tag, kind = element.tag, element.get("type", "text").lower()
        if tag == "img" and re.search("emoticon|emoji", element.get("class", "")):
            return str(element.get("alt", ""))
        if tag == "img" or tag in _LEFT_OUT:
            self._outline.leave_out(_LEFT_OUT.get(tag, LeftOut.PICTURES))
            return ""
        if tag == "input" and kind in ("checkbox", "radio"):
            return tick_box("checked" in element.attrib)
        if tag == "input":
            return str(element.get("value", "")) if kind in ("text", "number", "date", "email", "tel") else ""
        if tag == "select":
            return ", ".join(element.xpath(".//option[@selected]/text()"))
        return _BREAK if tag == "br" else equation_text(element) if tag == "math" else None

    def _collected(self, element: Element, look: Look) -> list[Run]:
        outer, self._runs = self._runs, []
        self._inside += 1
        self.add_content(element, look)
        self._inside -= 1
        runs, self._runs = self._runs, outer
        return runs

    def _text(self, element: Element, look: Look) -> str:
        return _tidy(shown(self._collected(element, look), self._outline))

    def _shown_parts(self, element: Element, look: Look, *tags: str) -> Iterator[tuple[Element, Look]]:
        for child in element:
            if (own := self._look(child, look)) is not None:
                yield from [(child, own)] if child.tag in tags else self._shown_parts(child, own, *tags)

    def _add_table(self, table: Element, look: Look) -> None:
        grid: Grid = []
        taken: set[tuple[int, int]] = set()
        rows = list(self._shown_parts(table, look, "tr", "caption"))
        for caption in [row for row in rows if row[0].tag == "caption"]:
            self._outline.heading(_CAPTION_LEVEL, self._text(*caption))
        rows = [row for row in rows if row[0].tag == "tr"]
        for top, row in enumerate(rows):
            left = 0
            for box, own in self._shown_parts(*row, "td", "th"):
                while (top, left) in taken:
                    left += 1
                down = range(top, min(top + _span(box, "rowspan"), len(rows)))
                across = range(left, left + _span(box, "colspan"))
                runs = self._collected(box, own)
                if not any(text.strip() for text, _ in runs):
                    # Comparison tables show "yes" and "no" as icons.
                    runs = [
                        (name, own) for name in box.xpath(".//img/@alt | .//*/@aria-label | .//svg/title/text()")[:1]
                    ]
                place(grid, cell(_tidy(shown(runs, self._outline)), stressed=is_bold(runs)), down, across)
                taken.update((y, x) for y in down[1:] for x in across)
                left = across.stop
        marked = bool(table.xpath("thead[normalize-space()] or .//tr[th and not(td) and normalize-space()]"))
        add_numbered_table(self._outline, grid, marked_header=marked)
        self._outline.close_headings(_CAPTION_LEVEL)


def _tidy(text: str) -> str:
    """Line breaks in the source mean nothing, and between Chinese characters not even a space."""
    lines = (_SPACE.sub(" ", rejoin_all(line.split("\n"))).strip() for line in text.split(_BREAK))
    return "\n".join(filter(None, lines))


def _holds_data(table: Element) -> bool:
    """Older pages use tables for layout."""
    nested = next(table.iterdescendants("table", "h1", "h2"), None)
    return nested is None and bool(table.xpath(".//tr[count(td | th) > 1]"))


def _span(box: Element, name: str) -> int:
    return min(max(integer(box.get(name)), 1), _LONGEST_SPAN)
