"""OpenDocument texts, presentations and spreadsheets, as LibreOffice saves them."""

import re
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from yizhan.core.language import Phrase
from yizhan.documents.containers import damaged
from yizhan.documents.odf_text import SHAPES, OpenDocument
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.prose import Prose, add_margins
from yizhan.documents.reading_order import Box, in_reading_order
from yizhan.documents.runs import Look, is_bold, shown
from yizhan.documents.tables import MOST_COLUMNS, Grid, add_numbered_table, add_table, cell, place
from yizhan.documents.worksheet import MOST_ROWS, Position, Sheet
from yizhan.documents.xml_tree import integer, outermost

_LENGTH = re.compile(r"(-?\d+(?:\.\d+)?)(cm|mm|in|pt)")
_MILLIMETRES = {"cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72}
_WHOLE_DATE = re.compile(r"\d+\D+\d+\D+\d")
_CELLS = ("table-cell", "covered-table-cell")


def read(data: bytes, outline: Outline) -> None:
    document = OpenDocument(data, outline)
    body = document.content.find("body/*")
    if body is None:
        raise damaged(Phrase("it has no content"))
    if body.tag == "spreadsheet":
        for sheet in _sheets(document, outline):
            sheet.add_to_outline()
    elif body.tag == "text":
        _add_text(document, body, Prose(outline), outline)
        outline.close_headings(0)
        for where in ("header", "footer"):
            parts = [part for part in document.masters.findall("master-styles/*/*") if part.tag.startswith(where)]
            add_margins(outline, [document.text(part)[0] for part in parts if part.get("display") != "false"], where)
    else:
        for number, page in enumerate(body.findall("page"), 1):
            outline.close_headings(1)
            _add_slide(document, page, f"slide {number}", outline)
        outline.close_headings(1)
        add_margins(outline, [each.text or "" for each in body.findall("footer-decl")], "footer")


def _add_text(document: OpenDocument, container: Element, prose: Prose, outline: Outline) -> None:
    for block, label in document.blocks(container):
        if block.tag == "table" and block.find(".//table-row/table-cell[2]") is not None:
            add_numbered_table(
                outline, _grid(document, block), marked_header=block.find("table-header-rows") is not None
            )
        elif block.tag in ("p", "h"):
            runs = document.runs(block)
            level = integer(block.get("outline-level"), 1) if block.tag == "h" else None
            level = 0 if block.get("style-name") == "Title" else level
            prose.add(shown(runs, outline), label=label, level=level, bold=is_bold(runs))
        else:
            document.floating.append(block)
        floating, document.floating = document.floating, []
        for shape in floating:
            if not document.add_object(shape, ""):
                _add_text(document, shape, prose, outline)


def _repeated(elements: Iterator[Element], name: str, most: int) -> Iterator[tuple[range, Element]]:
    start = 0
    for element in elements:
        stop = min(start + max(integer(element.get(name)), 1), most)
        yield range(start, stop), element
        start = stop


def _rows(table: Element) -> Iterator[tuple[range, Element]]:
    return _repeated(outermost(table, "table-row"), "number-rows-repeated", MOST_ROWS)


def _cells(row: Element) -> Iterator[tuple[range, Element]]:
    boxes = _repeated(outermost(row, *_CELLS), "number-columns-repeated", MOST_COLUMNS)
    return ((columns, box) for columns, box in boxes if box.tag == "table-cell")


def _area(box: Element, row: int, column: int) -> tuple[range, range]:
    down, across = (max(integer(box.get(f"number-{kind}-spanned")), 1) for kind in ("rows", "columns"))
    return range(row, row + down), range(column, min(column + across, MOST_COLUMNS))


def _grid(document: OpenDocument, table: Element, where: str = "") -> Grid:
    rows = list(outermost(table, "table-row"))
    grid: Grid = []
    for top, row in enumerate(rows):
        for columns, box in _cells(row):
            text, bold = document.text(box, where=where)
            for left in columns if text else ():
                down, across = _area(box, top, left)
                place(grid, cell(text, stressed=bold), down[: len(rows) - top], across)
    return grid


def _add_slide(document: OpenDocument, page: Element, where: str, outline: Outline) -> None:
    if document.settings(page.get("style-name")).get("visibility") == "hidden":
        outline.leave_out(LeftOut.HIDDEN_SLIDES, where)
        return
    shapes = [shape for shape in _shapes(page) if shape.get("class") not in ("page-number", "date-time")]
    for shape in sorted(shapes, key=lambda shape: shape.get("class") != "title"):
        if document.add_object(shape, where):
            continue
        if (table := shape.find("table")) is not None:
            add_table(outline, _grid(document, table, where), lambda row: f"{where}, row {row}")
        elif shape.get("class") == "title":
            outline.heading(1, _shape_text(document, shape, where), where)
        else:
            outline.paragraph(_shape_text(document, shape, where), where)
    for notes in page.findall("notes/frame[@class='notes']"):
        outline.paragraph(_shape_text(document, notes, where), f"{where}, notes")
    outline.leave_out(LeftOut.COMMENTS, where, len(page.findall("annotation")))


def _shape_text(document: OpenDocument, shape: Element, where: str) -> str:
    return document.text(shape, document.look(shape.get("style-name")), where)[0]


def _shapes(group: Element) -> Iterator[Element]:
    def length(shape: Element, name: str) -> float:
        return float(found[1]) * _MILLIMETRES[found[2]] if (found := _LENGTH.match(shape.get(name, ""))) else 0

    boxes = []
    for shape in (child for child in group if child.tag in SHAPES):
        placed = [each for each in shape.iter() if each.get("x")] if shape.tag == "g" else []
        left, top = (min(length(each, name) for each in placed or [shape]) for name in "xy")
        right = max(length(each, "x") + length(each, "width") for each in placed or [shape])
        bottom = max(length(each, "y") + length(each, "height") for each in placed or [shape])
        if any(text.strip() for text in shape.itertext()):
            boxes.append(Box(left, top, right - left, bottom - top, shape))
        elif shape.tag == "frame":
            yield shape
    for shape in in_reading_order(boxes):
        yield from _shapes(shape) if shape.tag == "g" else [shape]


def sheets(data: bytes, outline: Outline) -> Iterator[Sheet]:
    return _sheets(OpenDocument(data, outline), outline)


def _sheets(document: OpenDocument, outline: Outline) -> Iterator[Sheet]:
    for table in document.content.findall("body/spreadsheet/table"):
        sheet = Sheet(table.get("name", ""), outline)
        if document.settings(table.get("style-name")).get("display") == "false":
            outline.leave_out(LeftOut.HIDDEN_SHEETS, sheet.name)
            continue
        column_styles: dict[int, str | None] = {}
        for columns, each in _repeated(iter(table.iter("table-column")), "number-columns-repeated", MOST_COLUMNS):
            sheet.hidden_columns.update(columns if each.get("visibility") == "collapse" else ())
            column_styles |= dict.fromkeys(columns, each.get("default-cell-style-name"))
        _take_shapes(document, table.find("shapes"), sheet, sheet.name)
        for rows, row in _rows(table):
            sheet.hidden_rows.update(rows if row.get("visibility") == "collapse" else ())
            for columns, box in _cells(row):
                if columns and rows and (len(box) or box.get("value") or box.get("formula")):
                    style = box.get("style-name") or row.get("default-cell-style-name") or column_styles.get(columns[0])
                    text, look = _cell(document, box, document.look(style), sheet, (rows[0], columns[0]))
                    for at in ((y, x) for y in rows for x in columns) if text else ():
                        sheet.put_text(at, text, look)
        yield sheet


def _take_shapes(document: OpenDocument, holder: Element | None, sheet: Sheet, where: str) -> None:
    def add(shape: Element) -> None:
        if not document.add_object(shape, where):
            sheet.outline.paragraph(_shape_text(document, shape, where), where)

    if holder is not None and (shapes := [child for child in holder if child.tag in SHAPES]):
        holder[:] = [child for child in holder if child.tag not in SHAPES]
        sheet.drawings += [partial(add, shape) for shape in shapes]


def _cell(document: OpenDocument, box: Element, look: Look, sheet: Sheet, at: Position) -> tuple[str, Look]:
    """The file holds each value as it was last shown."""
    where = sheet.where(at[0])
    _take_shapes(document, box, sheet, where)
    if box.get("number-rows-spanned") or box.get("number-columns-spanned"):
        sheet.merges.append(_area(box, *at))
    text, bold = document.text(box, look._replace(shift=0), where)
    if box.find("p") is None:
        text = "" if look.struck else box.get("value", "")
        if box.get("formula") and not box.get("value-type"):
            sheet.outline.leave_out(LeftOut.FORMULAS, where)
    if (date := box.get("date-value")) and _WHOLE_DATE.search(text):
        text = date[:16].replace("T", " ").removesuffix(" 00:00") if ":" in text else date[:10]
    return text, Look(bold=bold)
