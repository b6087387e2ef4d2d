"""Excel 2003's XML workbooks, which business systems export as .xls."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from yizhan.documents.decoding import decode_text
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.runs import PLAIN, Look, Run, shown
from yizhan.documents.tables import MOST_COLUMNS
from yizhan.documents.worksheet import MOST_ROWS, Position, Sheet
from yizhan.documents.xml_tree import attribute, integer, is_true, parse_xml

_NAMED_FORMATS = {
    "General Number": "",
    "Percent": "0.00%",
    "Fixed": "0.00",
    "Scientific": "0.00E+00",
    "Euro Currency": '"€"#,##0.00',
    "Yes/No": '"Yes";"Yes";"No"',
    "True/False": '"True";"True";"False"',
    "On/Off": '"On";"On";"Off"',
    "General Date": "yyyy-mm-dd h:mm",
    **dict.fromkeys(["Standard", "Currency"], "#,##0.00"),
    **dict.fromkeys(["Short Date", "Medium Date", "Long Date"], "yyyy-mm-dd"),
    **dict.fromkeys(["Short Time", "Medium Time", "Long Time"], "h:mm:ss"),
}
_MARKS = {"S": PLAIN._replace(struck=True), "Sup": PLAIN._replace(shift=1), "Sub": PLAIN._replace(shift=-1)}

_Styles = dict[str | None, tuple[Look, str]]


def sheets(data: bytes, outline: Outline) -> Iterator[Sheet]:
    root = parse_xml(decode_text(data).lstrip())
    styles: _Styles = {}
    for style in root.findall("Styles/Style"):
        look, code = styles.get(style.get("Parent"), (PLAIN, ""))
        if (font := style.find("Font")) is not None:
            struck, bold = is_true(font.get("StrikeThrough")), is_true(font.get("Bold"))
            look = Look(struck=struck, bold=bold, font=font.get("FontName", ""))
        code = attribute(style, "NumberFormat", "Format") or code
        styles[style.get("ID", "")] = look, _NAMED_FORMATS.get(code, code)
    for page in root.findall("Worksheet"):
        sheet = Sheet(page.get("Name", ""), outline)
        if "Hidden" in (page.findtext("WorksheetOptions/Visible") or ""):
            outline.leave_out(LeftOut.HIDDEN_SHEETS, sheet.name)
            continue
        _add_table(sheet, page, styles)
        if page.find("AutoFilter/*") is not None:
            rows = [int(row) for row in re.findall(r"R(\d{1,7})", attribute(page, "AutoFilter", "Range") or "")] or [0]
            sheet.hidden_rows.difference_update(range(rows[0], rows[-1]))
        for where in sheet.margins:
            sheet.put_margin(where, attribute(page, f"WorksheetOptions/PageSetup/{where.title()}", "Data") or "")
        yield sheet


def _numbered(elements: list[Element], span: str, most: int) -> Iterator[tuple[range, Element]]:
    following = 0
    for element in elements:
        start = min(max(integer(element.get("Index"), following + 1), 1), most) - 1
        following = min(start + 1 + max(integer(element.get(span)), 0), most)
        yield range(start, following), element


def _add_table(sheet: Sheet, page: Element, styles: _Styles) -> None:
    column_styles: dict[int, str | None] = {}
    for columns, each in _numbered(page.findall("Table/Column"), "Span", MOST_COLUMNS):
        sheet.hidden_columns.update(columns if is_true(each.get("Hidden")) else ())
        column_styles |= dict.fromkeys(columns, each.get("StyleID"))
    for rows, row in _numbered(page.findall("Table/Row"), "Span", MOST_ROWS):
        if is_true(row.get("Hidden")):
            sheet.hidden_rows.add(rows.start)
        for columns, box in _numbered(row.findall("Cell"), "MergeAcross", MOST_COLUMNS):
            down = range(rows.start, rows.start + 1 + integer(box.get("MergeDown")))
            if len(columns) > 1 or down.stop > rows.start + 1:
                sheet.merges.append((down, columns))
            style = box.get("StyleID") or row.get("StyleID") or column_styles.get(columns.start)
            _add_cell(sheet, (rows.start, columns.start), box, *styles.get(style, (PLAIN, "")))


def _add_cell(sheet: Sheet, at: Position, box: Element, look: Look, code: str) -> None:
    if box.find("Comment") is not None:
        sheet.outline.leave_out(LeftOut.COMMENTS, sheet.where(at[0]))
    if address := box.get("HRef"):
        sheet.links[at] = address
    if (value := box.find("Data")) is None:
        if box.get("Formula"):
            sheet.outline.leave_out(LeftOut.FORMULAS, sheet.where(at[0]))
        return
    kind, text = value.get("Type"), value.text or ""
    if kind == "Number":
        sheet.put_number(at, text, look, code)
    elif kind == "DateTime" and text:
        days = (datetime.fromisoformat(text[:19]) - datetime.fromisoformat("1899-12-30")) / timedelta(days=1)
        sheet.put_number(at, days - (days < 61), look, code or "yyyy-mm-dd h:mm")
    elif len(value):
        sheet.put_text(at, shown(_runs(value, PLAIN), sheet.outline, sheet.where(at[0])), code=code)
    else:
        sheet.put_text(at, str(is_true(text)).upper() if kind == "Boolean" else text, look, code)


def _runs(element: Element, look: Look) -> Iterator[Run]:
    mark = _MARKS.get(element.tag, PLAIN)
    look = Look(struck=look.struck or mark.struck, shift=mark.shift or look.shift, font=element.get("Face", look.font))
    yield element.text or "", look
    for child in element:
        yield from _runs(child, look)
        yield child.tail or "", look
