"""Excel workbooks since 2007."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from xml.etree.ElementTree import Element

from yizhan.core.language import Phrase
from yizhan.documents.containers import damaged
from yizhan.documents.drawings import Drawings
from yizhan.documents.number_formats import BUILT_IN
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.package import Package
from yizhan.documents.runs import PLAIN, Look, Run, shown
from yizhan.documents.tables import MOST_COLUMNS
from yizhan.documents.worksheet import MOST_ROWS, Area, Position, Sheet
from yizhan.documents.xml_tree import attribute, integer, is_on, is_true

_REFERENCE = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d{1,7})")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)

_Text = str | list[tuple[str, Look | None]]
"""A run with no look of its own takes the cell's."""


def sheets(data: bytes, outline: Outline) -> Iterator[Sheet]:
    package = Package(data)
    root = package.xml(package.main)
    strings: list[_Text] = []
    if (part := package.related(package.main, "sharedStrings")) in package:
        package.xml(part, {"si": lambda item: strings.append(_text(item))})
    styles = _styles(package.optional_xml(package.related(package.main, "styles")))
    # Programs that cannot calculate store 0 for every formula, and ask for all to be worked out on opening.
    uncalculated = is_true(attribute(root, "calcPr", "fullCalcOnLoad"))
    for entry in root.findall("sheets/sheet"):
        sheet = Sheet(entry.get("name", ""), outline, is_true(attribute(root, "workbookPr", "date1904")))
        part = package.target(package.main, entry.get("r:id"))
        if entry.get("state", "visible") != "visible":
            outline.leave_out(LeftOut.HIDDEN_SHEETS, sheet.name)
        elif part not in package:
            outline.leave_out(LeftOut.DAMAGED_PARTS, sheet.name)
        else:
            rows = _Rows(sheet, strings, styles, uncalculated)
            _add_surroundings(sheet, package.xml(part, {"row": rows.add}), package, part)
            yield sheet


def _styles(root: Element) -> dict[str | None, tuple[Look, str]]:
    codes = BUILT_IN | {integer(each.get("numFmtId")): each.get("formatCode", "") for each in root.findall("numFmts/*")}
    fonts = dict(enumerate(map(_look, root.findall("fonts/*"))))
    styles: dict[str | None, tuple[Look, str]] = {}
    for index, each in enumerate(root.findall("cellXfs/*")):
        look = fonts.get(integer(each.get("fontId")), PLAIN)
        look = look._replace(white=look.white and not integer(each.get("fillId")))
        styles[str(index)] = look, codes.get(integer(each.get("numFmtId")), "")
    return styles | {None: styles.get("0", (PLAIN, ""))}


def _look(font: Element) -> Look:
    return Look(
        struck=is_on(attribute(font, "strike")),
        shift={"superscript": 1, "subscript": -1}.get(attribute(font, "vertAlign") or "", 0),
        bold=is_on(attribute(font, "b")),
        font=attribute(font, "name") or attribute(font, "rFont") or "",
        white=any(map(_is_white, font.findall("color"))),
    )


def _is_white(colour: Element) -> bool:
    """The first colour of a theme is the paper's."""
    is_paper = colour.get("theme") == "0" and not colour.get("tint")
    return is_paper or colour.get("rgb", "").upper().endswith("FFFFFF")


def _text(item: Element) -> _Text:
    def unescaped(holder: Element) -> str:
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), holder.findtext("t") or "")

    runs = [(unescaped(run), next(map(_look, run.findall("rPr")), None)) for run in item.findall("r")]
    return [(unescaped(item), None), *runs] if runs else unescaped(item)


class _Rows:
    def __init__(
        self, sheet: Sheet, strings: list[_Text], styles: dict[str | None, tuple[Look, str]], uncalculated: bool
    ) -> None:
        self._sheet, self._strings, self._styles, self._uncalculated = sheet, strings, styles, uncalculated
        self._row = -1

    def add(self, element: Element) -> None:
        if not element.attrib and not len(element) and element.text:
            return  # The row that a control is anchored to.
        self._row = row = min(max(integer(element.get("r"), self._row + 2), 1), MOST_ROWS) - 1
        if is_true(element.get("hidden")) or element.get("ht") == "0":
            self._sheet.hidden_rows.add(row)
        column = -1
        for box in element:
            reference = box.get("r")
            column = _column(reference.rstrip("0123456789")) if reference else column + 1
            if len(box):
                self._cell(box, (row, column))

    def _cell(self, box: Element, at: Position) -> None:
        sheet, kind, value = self._sheet, box.get("t", "n"), box.findtext("v")
        look, code = self._styles.get(box.get("s"), (PLAIN, ""))
        formula = box.findtext("f")
        if formula and (link := _LINK_FORMULA.match(formula)):
            sheet.links[at] = link[1]
        if (inline := box.find("is")) is not None:
            self._put(at, _text(inline), look, code)
        elif not value or (value == "0" and formula is not None and self._uncalculated):
            if formula is not None and kind != "str":
                sheet.outline.leave_out(LeftOut.FORMULAS, sheet.where(at[0]))
        elif kind == "s":
            if not 0 <= integer(value, -1) < len(self._strings):
                raise damaged(Phrase("the text of {where} is missing", where=sheet.where(at[0])))
            self._put(at, self._strings[int(value)], look, code)
        elif kind == "n":
            sheet.put_number(at, value, look, code)
        elif kind == "d":
            sheet.put_text(at, value.replace("T", " ").removesuffix("Z").removesuffix(" 00:00:00"), look, code)
        else:
            sheet.put_text(at, str(is_true(value)).upper() if kind == "b" else value, look, code)

    def _put(self, at: Position, text: _Text, look: Look, code: str) -> None:
        if not isinstance(text, str):
            runs: list[Run] = [(part, own or look) for part, own in text]
            text, look = shown(runs, self._sheet.outline, self._sheet.where(at[0])), Look(bold=look.bold)
        self._sheet.put_text(at, text, look, code)


def _add_surroundings(sheet: Sheet, root: Element, package: Package, part: str) -> None:
    for each in root.findall("cols/col"):
        if is_true(each.get("hidden")) or each.get("width") in ("0", "0.0"):
            first, last = max(integer(each.get("min")), 1), min(integer(each.get("max")), MOST_COLUMNS)
            sheet.hidden_columns.update(range(first - 1, last))
    tables = [package.optional_xml(table) for table in package.all_related(part, "table")]
    if tables or any(root.find(tag) is not None for tag in ("conditionalFormatting", "picture", "extLst")):
        sheet.white.clear()  # These can colour a cell that has no fill of its own.
    filtering = is_true(attribute(root, "sheetPr", "filterMode"))
    for each in (each for holder in (root, *tables) for each in holder.findall("autoFilter")):
        if filtering or each.find("filterColumn/*") is not None:
            sheet.hidden_rows.difference_update(_area(each.get("ref", ""))[0])
    sheet.merges += [_area(each.get("ref", "")) for each in root.findall("mergeCells/*")]
    for each in root.findall("hyperlinks/*"):
        rows, columns = _area(each.get("ref", ""))
        fragment = f"#{each.get('location')}" if each.get("location") else ""
        sheet.links[rows.start, columns.start] = package.target(part, each.get("r:id")) + fragment
    for where in sheet.margins:
        sheet.put_margin(where, root.findtext(f"headerFooter/odd{where.title()}") or "")
    for drawing in package.all_related(part, "drawing"):
        for anchor in package.optional_xml(drawing):
            where = sheet.where(integer(anchor.findtext("from/row")))
            sheet.drawings.append(partial(Drawings(package, drawing, sheet.outline, where).add, anchor))
    comments = package.optional_xml(package.related(part, "comments")).findall("commentList/*")
    sheet.outline.leave_out(LeftOut.COMMENTS, sheet.name, len(comments))
    sheet.outline.leave_out(LeftOut.OBJECTS, sheet.name, len(root.findall("oleObjects/*") + root.findall(".//control")))


def _area(reference: str) -> Area:
    corners = [(min(int(row), MOST_ROWS) - 1, _column(letters)) for letters, row in _REFERENCE.findall(reference)]
    (top, left), (bottom, right) = (corners[0], corners[-1]) if corners else ((-1, -1), (-2, -2))
    return range(top, bottom + 1), range(left, right + 1)


@lru_cache(MOST_COLUMNS)
def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper()[:3]:
        number = number * 26 + ord(letter) - 64
    return min(max(number, 1), MOST_COLUMNS) - 1
