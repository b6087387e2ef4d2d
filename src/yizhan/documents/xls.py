"""Excel workbooks up to 2003, which WPS also saves as .et."""

import struct
from collections.abc import Iterator
from functools import partial
from io import StringIO
from itertools import pairwise
from typing import Any

import xlrd

from yizhan.documents import xlsx
from yizhan.documents.containers import encrypted, ole_file
from yizhan.documents.libreoffice import converted
from yizhan.documents.number_formats import BUILT_IN
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.runs import PLAIN, Look, shown
from yizhan.documents.worksheet import Sheet

_BOF, _EOF, _BOUNDSHEET, _FILTERMODE, _OBJ, _TXO, _CONTINUE = 0x809, 0x0A, 0x85, 0x9B, 0x5D, 0x1B6, 0x3C
_MARGINS = {0x14: "header", 0x15: "footer"}
_LEFT_OUT = {5: LeftOut.OBJECTS, 8: LeftOut.PICTURES, 11: LeftOut.OBJECTS, 25: LeftOut.COMMENTS}
"""By the kind of object: a chart, a picture, a tick box and a comment."""


def sheets(data: bytes, outline: Outline) -> Iterator[Sheet]:
    container = ole_file(data)
    stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    try:
        book = xlrd.open_workbook(file_contents=stream, formatting_info=True, ragged_rows=True, logfile=StringIO())
    except (xlrd.XLRDError, xlrd.formula.FormulaError, AssertionError, struct.error, LookupError, ValueError) as error:
        if "encrypted" in str(error):
            raise encrypted() from None
        # The library is stricter than the programs that write these files.
        yield from xlsx.sheets(converted(data, ".xlsx", outline.limits), outline)
        return
    fonts = {index: _look(font) for index, font in enumerate(book.font_list)}
    styles = {n: (fonts.get(xf.font_index, PLAIN), _code(book, xf.format_key)) for n, xf in enumerate(book.xf_list)}
    starts = [body for kind, body in _records(stream, 0) if kind == _BOUNDSHEET and body[5:6] == b"\0"]
    for index, page in enumerate(book.sheets()):
        if page.visibility:
            outline.leave_out(LeftOut.HIDDEN_SHEETS, page.name)
            continue
        sheet = Sheet(page.name, outline, bool(book.datemode))
        _add_cells(sheet, page, fonts, styles)
        sheet.merges += [(range(top, bottom), range(left, right)) for top, bottom, left, right in page.merged_cells]
        sheet.links = {at: link.url_or_path for at, link in page.hyperlink_map.items() if link.type == "url"}
        sheet.hidden_rows = {row for row, about in page.rowinfo_map.items() if about.hidden}
        sheet.hidden_columns = {column for column, about in page.colinfo_map.items() if about.hidden or not about.width}
        if book.biff_version >= 80 and index < len(starts):
            _add_surroundings(sheet, _records(stream, struct.unpack_from("<L", starts[index])[0]), book, index, fonts)
        yield sheet


def _look(font: Any) -> Look:
    shift = {1: 1, 2: -1}.get(font.escapement, 0)
    return Look(struck=bool(font.struck_out), shift=shift, bold=font.weight > 500, font=font.name)


def _code(book: Any, key: int) -> str:
    """The library fills in dollars and American dates for the formats that a file gives by number."""
    code = getattr(book.format_map.get(key), "format_str", None)
    return BUILT_IN.get(key, "") if code in (None, xlrd.formatting.std_format_strings.get(key)) else str(code)


def _add_cells(sheet: Sheet, page: Any, fonts: dict[int, Look], styles: dict[int, tuple[Look, str]]) -> None:
    for row in range(page.nrows):
        for column, (kind, value) in enumerate(zip(page.row_types(row), page.row_values(row), strict=True)):
            if value == "":
                continue
            at = row, column
            look, code = styles.get(page.cell_xf_index(row, column), (PLAIN, ""))
            if kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                sheet.put_number(at, value, look, code)
            elif kind != xlrd.XL_CELL_TEXT:
                text = (
                    str(bool(value)).upper() if kind == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code.get(value)
                )
                sheet.put_text(at, text or "", look, code)
            elif changes := page.rich_text_runlist_map.get(at):
                looks = [(0, look), *((start, fonts.get(font, PLAIN)) for start, font in changes)]
                sheet.put_text(at, _rich_text(value, looks, sheet.outline, sheet.where(row)), code=code)
            else:
                sheet.put_text(at, value, look, code)


def _rich_text(text: str, looks: list[tuple[int, Look]], outline: Outline, where: str) -> str:
    runs = [(text[start:end], look) for (start, look), (end, _) in pairwise([*looks, (len(text), PLAIN)])]
    return shown(runs, outline, where)


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """Of the workbook or the sheet that starts here, without those of the charts in it."""
    depth = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        depth += (kind == _BOF) - (kind == _EOF)
        if depth < 1:
            return
        if depth == 1:
            yield kind, stream[position + 4 : position + 4 + size]
        position += 4 + size


def _add_surroundings(
    sheet: Sheet, records: Iterator[tuple[int, bytes]], book: Any, index: int, fonts: dict[int, Look]
) -> None:
    """What the library passes over: filters, text boxes, and the page's header and footer."""
    last_object = 0
    for kind, body in records:
        if kind == _FILTERMODE:
            for name in book.name_map.get("_filterdatabase", []):
                if name.scope == index and name.result and name.result.kind == xlrd.oREF:
                    sheet.hidden_rows.difference_update(range(*name.result.value[0].coords[2:4]))
        elif kind in _MARGINS and body:
            sheet.put_margin(_MARGINS[kind], _string(body[2:]))
        elif kind == _OBJ and (last_object := int.from_bytes(body[4:6], "little")) in _LEFT_OUT:
            sheet.outline.leave_out(_LEFT_OUT[last_object], sheet.name)
        elif kind == _TXO and last_object not in _LEFT_OUT and (length := int.from_bytes(body[10:12], "little")):
            text = ""
            while len(text) < length and (following := next(records, (0, b"")))[0] == _CONTINUE:
                text += _string(following[1])
            changes = next(records, (0, b""))[1]
            starts = struct.iter_unpack("<HH4x", changes[: len(changes) // 8 * 8])
            looks = [(0, PLAIN), *((start, fonts.get(font, PLAIN)) for start, font in starts)]
            where = f"{sheet.name}, text box"
            sheet.drawings.append(
                partial(sheet.outline.paragraph, _rich_text(text, looks, sheet.outline, where), where)
            )


def _string(body: bytes) -> str:
    return body[1:].decode("utf-16-le" if body[:1] == b"\1" else "latin-1", "replace")
