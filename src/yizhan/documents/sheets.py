"""Spreadsheets: xlsx, xls, ods, CSV and TSV."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from io import BytesIO
from zipfile import ZipFile

from yizhan.core.errors import Problem
from yizhan.documents.containers import OLE_MARK, ZIP_MARK, check_container, damaged, encrypted
from yizhan.documents.delimited import delimited_rows
from yizhan.documents.limits import MIB, ReadLimits
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.documents.outline import Outline
from yizhan.documents.reader import read_rows_in_child
from yizhan.documents.tables import add_table, cell, place

Position = tuple[int, int]

ROWS_LIMITS = ReadLimits(max_bytes=20 * MIB, max_expanded_bytes=200 * MIB, seconds=60)

_MEANINGFUL_FORMAT = re.compile(r'numFmtId="(?:9|10)"|formatCode="(?:[^"]*(?:[%¥￥$€£]|&quot;)|00+")'.encode())
_CURRENCY = re.compile(r"[¥￥$€£]")
_UNIT = re.compile(r'[0#] ?"([^"]+)"$')


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[str]]
    merges: list[tuple[Position, Position]]


def read(data: bytes, outline: Outline) -> None:
    for sheet in _sheets(data):
        grid = [[cell(text) for text in row] for row in sheet.rows]
        for (top, left), (bottom, right) in sheet.merges:
            if top < len(grid) and left < len(grid[top]):
                rows, columns = range(top, min(bottom + 1, len(grid))), range(left, min(right + 1, len(grid[top])))
                place(grid, grid[top][left], rows, columns)
        if any(map(any, sheet.rows)):
            outline.heading(1, sheet.name)
            add_table(outline, grid, partial(_where, sheet.name))


def read_rows(name: str, data: bytes) -> list[list[str]]:
    """The first sheet that has anything in it, with empty rows kept so that row numbers hold.

    Blocks, and raises Problem.
    """
    if FORMATS.get(suffix_of(name)) != "sheets":
        raise Problem(f"{name} is not a spreadsheet.", next_step="Save it as .xlsx or .csv.")
    ROWS_LIMITS.check_size(len(data))
    # One stray cell in a workbook's far corner makes the library ask for more memory than there is, and abort.
    return read_rows_in_child(data, ROWS_LIMITS) if data.startswith((ZIP_MARK, OLE_MARK)) else delimited_rows(data)


def first_rows(data: bytes, limits: ReadLimits) -> list[list[str]]:
    check_container(data, limits)
    return next((sheet.rows for sheet in _sheets(data) if any(map(any, sheet.rows))), [])


def _where(sheet: str, row: int) -> str:
    return f"{sheet}, row {row}" if sheet else f"row {row}"


def _sheets(data: bytes) -> Iterator[Sheet]:
    if not data.startswith((ZIP_MARK, OLE_MARK)):
        yield Sheet("", delimited_rows(data), [])
        return
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        formats = _number_formats(data)
        for about in book.sheets_metadata:
            # Whoever shares a workbook may not know what its hidden sheets hold.
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name)
                rows = [
                    [_shown(value, formats.get((about.name, row, column), "")) for column, value in enumerate(values)]
                    for row, values in enumerate(sheet.to_python(skip_empty_area=False))
                ]
                yield Sheet(about.name, rows, sheet.merged_cell_ranges or [])
    except PasswordError:
        raise encrypted() from None
    except CalamineError as error:
        raise damaged(str(error)) from None


def _number_formats(data: bytes) -> dict[tuple[str, int, int], str]:
    """Only the slower library reads formats, so it runs only when one changes what a number means."""
    if not data.startswith(ZIP_MARK):
        return {}
    with ZipFile(BytesIO(data)) as archive:
        if "xl/styles.xml" not in archive.namelist() or not _MEANINGFUL_FORMAT.search(archive.read("xl/styles.xml")):
            return {}
    from openpyxl import load_workbook

    try:
        sheets = load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets
    except (TypeError, ValueError, KeyError, IndexError):
        # It rejects styles that other office suites write. The values are still good.
        return {}
    formats = {}
    for sheet in sheets:
        sheet.reset_dimensions()
        for row, cells in enumerate(sheet.iter_rows()):
            for column, found in enumerate(cells):
                if isinstance(found.value, int | float) and found.number_format != "General":
                    formats[sheet.title, row, column] = found.number_format
    return formats


def _shown(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format.split(";")[0])
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("seconds").removesuffix(":00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    return str(value).strip()


def _number(value: float, number_format: str) -> str:
    unit = match[1] if (match := _UNIT.search(number_format)) else ""
    if "%" in number_format and "%" not in unit:
        return f"{value * 100:.12g}%"
    digits = str(int(value)) if abs(value) < 1e18 and value == int(value) else f"{value:.15g}"
    if set(number_format) == {"0"}:
        return digits.zfill(len(number_format))
    # A format may scale what it shows, as for thousands, and then its unit is not the stored number's.
    if re.search(r'[!\\]\.|,(?:"|$)|"\."', number_format):
        return digits
    symbol = _CURRENCY.search(number_format.replace("[$", "["))
    return digits + unit if unit else symbol[0] + digits if symbol else digits
