"""The text inside OpenDocument files of every kind: its styles, paragraphs and lists."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from yizhan.documents.containers import ZIP_MARK, encrypted
from yizhan.documents.counters import counter_label, style_like
from yizhan.documents.equations import equation_text
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.package import Package, resolve
from yizhan.documents.prose import labelled
from yizhan.documents.runs import PLAIN, Look, Run, address_after, is_bold, shown, tick_box
from yizhan.documents.tables import add_chart
from yizhan.documents.xml_tree import attribute, integer, outermost, parse_xml

SHAPES = ("frame", "custom-shape", "rect", "ellipse", "g", "caption", "line", "connector")

_SIGNS = {"s": " ", "tab": "\t", "line-break": "\n"}
_UNSEEN = frozenset(
    {"page-number", "page-count", "ruby-text", "note-citation", "number", "script", "tracked-changes", "desc"}
    | {"table-of-content", "annotation-end", "binary-data"}
)
_SPACE = re.compile(r"[ \t\r\n]+")
_DEEPEST_LIST = 10


class OpenDocument:
    def __init__(self, data: bytes, outline: Outline) -> None:
        self._outline = outline
        self._package = package = Package(data) if data.startswith(ZIP_MARK) else None
        if package and package.optional_xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
            raise encrypted()
        self.content = package.xml("content.xml") if package else parse_xml(data)
        self.masters = package.optional_xml("styles.xml") if package else self.content
        defined = [
            each
            for root in (self.masters, self.content)
            for holder in ("styles", "automatic-styles")
            for each in root.findall(f"{holder}/*")
        ]
        self._styles = {each.get("name"): each for each in defined if each.tag == "style"}
        self._list_styles = {each.get("name"): each for each in defined if each.tag == "list-style"}
        self._outline_style = next((each for each in defined if each.tag == "outline-style"), None)
        self._boxes = {each.get("id"): each for each in self.content.iter("checkbox")}
        self._settings: dict[str | None, dict[str, str]] = {}
        self._lists: dict[str | None, list[int]] = {}
        self._chapters: list[int] = []
        self.floating: list[Element] = []
        """The shapes met in paragraphs, for whoever reads the paragraphs to take."""

    def settings(self, name: str | None) -> dict[str, str]:
        """All that a style sets or inherits."""
        if name not in self._settings:
            self._settings[name] = {}
            if name and (style := self._styles.get(name)) is not None:
                own = {key: value for properties in style for key, value in properties.items()}
                self._settings[name] = self.settings(style.get("parent-style-name")) | own
        return self._settings[name]

    def look(self, name: str | None, outer: Look = PLAIN) -> Look:
        if not (given := self.settings(name)):
            return outer
        position = given.get("text-position", "").partition(" ")[0]
        lines = [given[key] for key in ("text-line-through-style", "text-line-through-type") if key in given]
        shift = -1 if position.startswith(("sub", "-")) else int(position.strip("0%") != "")
        return Look(
            hidden=outer.hidden or given.get("display") == "none",
            struck="none" not in lines if lines else outer.struck,
            shift=shift if position else outer.shift,
            bold=given["font-weight"] == "bold" if "font-weight" in given else outer.bold,
            font=given.get("font-name", outer.font).removesuffix("1"),
        )

    def blocks(self, container: Element, where: str = "") -> Iterator[tuple[Element, str]]:
        """The paragraphs, tables and shapes that show, each with its automatic number."""
        for child in container:
            if child.tag == "h":
                yield child, self._chapter_label(child)
            elif child.tag in ("p", "table", *SHAPES):
                yield child, ""
            elif child.tag == "list":
                name, earlier = child.get("style-name"), child.get("continue-list")
                continues = earlier or child.get("continue-numbering") == "true"
                counts = self._lists.get(earlier or name, []) if continues else []
                self._lists[name] = self._lists[child.get("id", name)] = counts
                yield from self._items(child, self._list_styles.get(name), counts, 0)
            elif child.tag == "annotation":
                self._outline.leave_out(LeftOut.COMMENTS, where)
            elif child.get("display") == "none" or child.get("is-hidden") == "true":
                self._outline.leave_out(LeftOut.HIDDEN_TEXT, where)
            elif child.tag not in _UNSEEN:
                yield from self.blocks(child, where)

    def _items(
        self, items: Element, style: Element | None, counts: list[int], depth: int
    ) -> Iterator[tuple[Element, str]]:
        for item in items:
            label = ""
            if item.tag == "list-item" and len(item) and item[0].tag != "list":
                label = _next_label(style, counts, depth, item.get("start-value"))
            for child in item:
                if child.tag == "list":
                    yield from self._items(child, style, counts, depth + 1)
                elif child.tag in ("p", "h"):
                    yield child, label
                    label = ""

    def _chapter_label(self, heading: Element) -> str:
        depth = integer(heading.get("outline-level"), 1) - 1
        numbered = heading.get("is-list-header") != "true"
        return _next_label(self._outline_style, self._chapters, depth, heading.get("start-value")) if numbered else ""

    def runs(self, paragraph: Element, outer: Look = PLAIN, where: str = "") -> list[Run]:
        look = self.look(paragraph.get("style-name"), outer)
        runs = [(_SPACE.sub(" ", paragraph.text or ""), look)]
        for child in paragraph:
            runs += self._inline(child, look, where)
            runs.append((_SPACE.sub(" ", child.tail or ""), look))
        hidden = attribute(paragraph, "hidden-paragraph", "is-hidden") == "true"
        return [(text, Look(hidden=True)) for text, _ in runs] if hidden else runs

    def _inline(self, element: Element, look: Look, where: str) -> list[Run]:
        tag = element.tag
        if tag in _SIGNS:
            return [(_SIGNS[tag], look)]
        if tag == "note":
            return [(f" ({self.text(element, where=where)[0]})", Look(look.hidden, look.struck))]
        if tag == "hidden-text" and element.get("is-hidden") != "false":
            return [(element.text or element.get("string-value", ""), Look(hidden=True))]
        if tag == "control" and (box := self._boxes.get(element.get("control"))) is not None:
            return [(f"{tick_box(box.get('current-state') == 'checked')} {box.get('label', '')}", look)]
        if tag.startswith("fieldmark") and element.get("type", "").endswith("FORMCHECKBOX"):
            return [(tick_box(element.find("param[@name='Checkbox_Checked'][@value='true']") is not None), look)]
        if tag in SHAPES and (formula := self._object(element)).tag == "math":
            return [(equation_text(formula), look)]
        if tag == "annotation":
            self._outline.leave_out(LeftOut.COMMENTS, where)
        elif tag in SHAPES:
            self.floating += [] if look.hidden else [element]
        elif tag not in _UNSEEN:
            runs = self.runs(element, look, where)
            return runs + address_after(runs, element.get("href", ""))
        return []

    def text(self, container: Element, look: Look = PLAIN, where: str = "") -> tuple[str, bool]:
        """All that is in a cell, note or shape, and whether it is bold."""
        lines, every_run = [], []
        waiting, self.floating = self.floating, []
        for block, label in self.blocks(container, where):
            if block.tag in ("p", "h"):
                every_run += (runs := self.runs(block, look, where))
                lines.append(labelled(label, shown(runs, self._outline, where)))
            else:
                self.floating.append(block)
            floating, self.floating = self.floating, []
            lines += [self.text(shape, where=where)[0] for shape in floating if not self.add_object(shape, where)]
        self.floating = waiting
        return "\n".join(filter(None, map(str.strip, lines))), is_bold(every_run)

    def add_object(self, shape: Element, where: str) -> bool:
        """Deals with a chart, a picture or a hidden shape. False for any other."""
        if shape.tag != "table" and shape.get("display") in ("none", "printer"):
            self._outline.leave_out(LeftOut.HIDDEN_TEXT, where)
        elif (chart := self._object(shape).find("body/chart/chart")) is not None:
            self._add_chart(chart, where)
        elif shape.find("object") is not None or shape.find("object-ole") is not None:
            self._outline.leave_out(LeftOut.OBJECTS, where)
        elif shape.find("image") is not None and shape.find("table") is None:
            self._outline.leave_out(LeftOut.PICTURES, where)
        else:
            return False
        return True

    def _object(self, shape: Element) -> Element:
        if self._package and (address := attribute(shape, "object", "href")):
            return self._package.optional_xml(resolve("", f"{address}/content.xml"))
        return next(iter(shape.findall("object/document") + shape.findall("object/math")), Element(""))

    def _add_chart(self, chart: Element, where: str) -> None:
        table = [
            [(box.findtext("p") or "").replace("NaN", "") for box in row.findall("table-cell")]
            for row in chart.iter("table-row")
            if row.find("table-cell") is not None
        ]
        rows = [(row[0], list(zip(table[0][1:], row[1:], strict=False))) for row in table[1:]]
        titles = ["".join(title.itertext()).strip() for title in outermost(chart, "title")]
        add_chart(self._outline, titles, rows, where)


def _next_label(style: Element | None, counts: list[int], depth: int, start: str | None) -> str:
    depth = min(max(depth, 0), _DEEPEST_LIST)
    levels = {integer(each.get("level")) - 1: each.attrib for each in ([] if style is None else style)}
    level = levels.get(depth, {})
    counts += [integer(levels.get(n, {}).get("start-value"), 1) - (n == depth) for n in range(len(counts), depth + 1)]
    counts[depth:] = [integer(start, counts[depth] + 1)]
    if not level.get("num-format"):
        return ""
    shown_levels = range(max(depth + 1 - integer(level.get("display-levels"), 1), 0), depth + 1)
    samples = {n: levels.get(n, {}).get("num-format") for n in shown_levels}
    number = ".".join(counter_label(counts[n], style_like(sample)) for n, sample in samples.items() if sample)
    return level.get("num-prefix", "") + number + level.get("num-suffix", "")
