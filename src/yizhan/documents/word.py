"""Word documents, as they read with every tracked change accepted."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from yizhan.documents.drawings import Drawings
from yizhan.documents.equations import equation_text
from yizhan.documents.formats import read_embedded
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.package import Package
from yizhan.documents.prose import Prose, add_margins, field_address, field_text, labelled
from yizhan.documents.runs import PLAIN, Look, Run, address_after, is_bold, shown, tick_box
from yizhan.documents.tables import EMPTY, MOST_COLUMNS, Cell, Grid, add_numbered_table, cell
from yizhan.documents.word_styles import Numbering, Styles
from yizhan.documents.xml_tree import attribute, integer, is_on, outermost

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"})
_FLOATING = frozenset({"drawing", "pict", "object"})
_MARGINS = ("header", "footer")
_NO_FILL = (None, "", "auto", "FFFFFF", "ffffff")


def read(data: bytes, outline: Outline) -> None:
    package = Package(data)
    root = package.xml(package.main)
    walk = _Walk(package, outline, _on_bare_paper(package, root))
    walk.add(root)
    outline.close_headings(0)
    for where in _MARGINS:
        add_margins(outline, [walk.margin(part) for part in _margins(package, root, where)], where)


def _margins(package: Package, root: Element, kind: str) -> list[str]:
    """A document keeps the header of its first page, and of even pages, after they are switched off."""
    even = attribute(package.optional_xml(package.related(package.main, "settings")), "evenAndOddHeaders")
    parts = []
    for section in root.iter("sectPr"):
        used = {"first": is_on(attribute(section, "titlePg")), "even": is_on(even)}
        references = [each for each in section.findall(f"{kind}Reference") if used.get(each.get("type", ""), True)]
        parts += [package.target(package.main, each.get("r:id")) for each in references]
    return list(dict.fromkeys(parts))


def _on_bare_paper(package: Package, root: Element) -> set[Element]:
    """The paragraphs that no table, page colour or floating shape can lie behind."""
    parts = [root, *(package.optional_xml(part) for kind in _MARGINS for part in _margins(package, root, kind))]
    if any(next(part.iter(tag), None) is not None for part in parts for tag in ("background", "anchor", "pict")):
        return set()
    return set(root.findall("body/p"))


@dataclass
class _Field:
    start: int
    code: str = ""


class _Walk:
    def __init__(self, package: Package, outline: Outline, unshaded: set[Element]) -> None:
        self._unshaded = unshaded
        self._package, self._outline, self._prose = package, outline, Prose(outline)
        self._part = main = package.main
        self._styles = Styles(package.optional_xml(package.related(main, "styles")))
        self._numbering = Numbering(package.optional_xml(package.related(main, "numbering")), self._styles)
        self._notes = {
            (note.tag, note.get("id")): (part, note)
            for part in (package.related(main, "footnotes"), package.related(main, "endnotes"))
            for note in package.optional_xml(part)
        }
        self._fields: list[_Field] = []
        self._floating: list[Element] = []

    def add(self, container: Element) -> None:
        for block in outermost(container, "p", "tbl", "altChunk"):
            if block.tag == "tbl":
                self._table(block)
            elif block.tag == "altChunk":
                read_embedded(self._package, self._package.target(self._part, block.get("r:id")), self._outline)
            elif not self._styles.is_contents_entry(block):
                label, runs = self._label(block), self._runs(block)
                if block in self._unshaded and any(look.white for _, look in runs) and not self._is_shaded(block):
                    runs = [(text, look._replace(hidden=look.hidden or look.white)) for text, look in runs]
                level = self._styles.heading_level(block)
                self._prose.add(shown(runs, self._outline), label=label, level=level, bold=is_bold(runs))
            for box in self._text_boxes():
                self.add(box)

    def _is_shaded(self, paragraph: Element) -> bool:
        named = [style for each in paragraph.iter("rStyle") for style in self._styles.chain(each.get("val"))]
        holders = [paragraph, *self._styles.of(paragraph), *named]
        return any(each.tag in ("shd", "highlight") for holder in holders for each in holder.iter())

    def margin(self, part: str) -> str:
        return self._text_in(part, self._package.optional_xml(part))

    def _text_in(self, part: str, container: Element) -> str:
        outer, self._part = self._part, part
        text = self._flattened(container)[0]
        self._part = outer
        return text

    def _flattened(self, container: Element) -> tuple[str, bool]:
        """The text of a cell, note or header, and whether it is all bold."""
        lines, every_run = [], []
        waiting, self._floating = self._floating, []
        for block in outermost(container, "p", "tr"):
            if block.tag == "p":
                label, runs = self._label(block), self._runs(block)
                lines.append(labelled(label, shown(runs, self._outline)))
                lines += [self._flattened(box)[0] for box in self._text_boxes()]
                every_run += runs
            elif self._is_shown(block):
                lines.append(" | ".join(filter(None, (self._flattened(box)[0] for box in outermost(block, "tc")))))
        self._floating = waiting
        return "\n".join(lines).strip(), is_bold(every_run)

    def _text_boxes(self) -> Iterator[Element]:
        """Of the paragraph just read. Its charts and pictures are dealt with on the way."""
        floating, self._floating = self._floating, []
        drawings = Drawings(self._package, self._part, self._outline)
        for drawing in floating:
            if attribute(drawing, "*/docPr", "hidden") in ("1", "true"):
                self._outline.leave_out(LeftOut.HIDDEN_TEXT)
            elif drawing.tag == "object":
                self._outline.leave_out(LeftOut.OBJECTS)
            else:
                for each in outermost(drawing, "txbxContent", "pic", "imagedata", "chart", "relIds"):
                    if each.tag == "txbxContent":
                        yield each
                    else:
                        drawings.add(each)

    def _label(self, paragraph: Element) -> str:
        mark = paragraph.find("pPr/rPr")
        if mark is not None and (mark.find("del") is not None or mark.find("moveFrom") is not None):
            return ""
        hidden = self._styles.run_look(self._styles.paragraph_look(paragraph), mark).hidden
        return "" if hidden else self._numbering.next_label(paragraph)

    def _runs(self, paragraph: Element) -> list[Run]:
        runs: list[Run] = []
        outer, self._fields = self._fields, []
        self._collect(paragraph, self._styles.paragraph_look(paragraph), runs)
        self._fields = outer
        return runs

    def _collect(self, parent: Element, look: Look, runs: list[Run]) -> None:
        for element in parent:
            tag, start = element.tag, len(runs)
            if tag == "t":
                runs.append((element.text or "", look))
            elif tag == "r":
                self._collect(element, self._styles.run_look(look, element.find("rPr")), runs)
            elif tag in ("fldChar", "instrText"):
                self._field(element, look, runs)
            elif tag not in _UNSEEN and not self._special(element, look, runs):
                self._collect(element, look, runs)
                if tag == "hyperlink":
                    runs += address_after(runs[start:], self._package.target(self._part, element.get("r:id")))
                elif tag == "fldSimple":
                    _end_field(_Field(start, element.get("instr", "")), look, runs)

    def _special(self, element: Element, look: Look, runs: list[Run]) -> bool:
        """False for a mere wrapper around runs."""
        tag = element.tag
        if tag in _SIGNS:
            runs.append((_SIGNS[tag], look))
        elif tag == "sym":
            runs.append((chr(int(element.get("char", "20"), 16)), look._replace(font=element.get("font", ""))))
        elif tag == "oMath":
            runs.append((equation_text(element), look))
        elif tag in ("footnoteReference", "endnoteReference"):
            if note := self._notes.pop((tag.removesuffix("Reference"), element.get("id")), None):
                runs.append((f" ({self._text_in(*note)})", Look(look.hidden, look.struck)))
        elif tag == "commentReference":
            self._outline.leave_out(LeftOut.COMMENTS)
        elif tag in _FLOATING:
            if look.hidden:
                self._outline.leave_out(LeftOut.HIDDEN_TEXT)
            else:
                self._floating.append(element)
        else:
            # An unfilled control shows a prompt, such as "Choose an item".
            return tag == "sdt" and is_on(attribute(element, "sdtPr/showingPlcHdr"))
        return True

    def _field(self, element: Element, look: Look, runs: list[Run]) -> None:
        kind = element.get("fldCharType")
        if kind == "begin":
            self._fields.append(_Field(len(runs)))
            runs.append((_form_value(element), look._replace(font="")))
        elif self._fields and kind == "end":
            _end_field(self._fields.pop(), look, runs)
        elif self._fields and element.tag == "instrText":
            self._fields[-1].code += element.text or ""

    def _is_shown(self, row: Element) -> bool:
        if hidden := is_on(attribute(row, "trPr/hidden")):
            self._outline.leave_out(LeftOut.HIDDEN_ROWS)
        return not hidden and row.find("trPr/del") is None

    def _table(self, table: Element) -> None:
        rows = list(filter(self._is_shown, outermost(table, "tr")))
        boxes = [list(outermost(row, "tc")) for row in rows]
        if all(len(row) <= 1 for row in boxes):
            # A frame around ordinary text.
            for row in rows:
                self.add(row)
            return
        grid: Grid = []
        for row, row_boxes in zip(rows, boxes, strict=True):
            above = grid[-1] if grid else []
            cells = [EMPTY] * min(integer(attribute(row, "trPr/gridBefore")), MOST_COLUMNS)
            for box in row_boxes:
                if _continues(box, "vMerge") and len(cells) < len(above):
                    value = above[len(cells)]
                else:
                    value = cells[-1] if cells and _continues(box, "hMerge") else self._cell(box)
                cells += [value] * min(max(integer(attribute(box, "tcPr/gridSpan")), 1), MOST_COLUMNS)
            grid.append(cells)
        add_numbered_table(self._outline, grid, marked_header=is_on(attribute(rows[0], "trPr/tblHeader")))

    def _cell(self, box: Element) -> Cell:
        text, bold = self._flattened(box)
        return cell(text, stressed=bold or attribute(box, "tcPr/shd", "fill") not in _NO_FILL)


def _end_field(field: _Field, look: Look, runs: list[Run]) -> None:
    if (text := field_text(field.code)) is not None:
        runs[field.start :] = [(text, PLAIN._replace(hidden=look.hidden, struck=look.struck))]
    runs += address_after(runs[field.start :], field_address(field.code))


def _form_value(start: Element) -> str:
    if (box := start.find("ffData/checkBox")) is not None:
        checked = attribute(box, "checked")
        return tick_box(is_on(attribute(box, "default") if checked is None else checked))
    choices = [entry.get("val", "") for entry in start.findall("ffData/ddList/listEntry")]
    return "".join(choices[integer(attribute(start, "ffData/ddList/result")) :][:1])


def _continues(box: Element, merge: str) -> bool:
    return attribute(box, f"tcPr/{merge}") not in (None, "restart")
