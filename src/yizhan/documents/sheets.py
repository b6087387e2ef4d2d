"""Spreadsheets in every format, as passages or as plain rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import NamedTuple

from yizhan.core.errors import Problem
from yizhan.documents.containers import OLE_MARK, ZIP_MARK, check_container
from yizhan.documents.delimited import delimited_rows
from yizhan.documents.detection import format_of, workbook_format
from yizhan.documents.limits import MIB, ReadLimits
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.documents.outline import Outline
from yizhan.documents.reader import read_sheets_in_child
from yizhan.documents.worksheet import Sheet

ROWS_LIMITS = ReadLimits(max_bytes=20 * MIB, max_expanded_bytes=200 * MIB, seconds=60)


def read(data: bytes, outline: Outline) -> None:
    for sheet in _sheets(data, outline):
        sheet.add_to_outline()


def read_sheets(name: str, data: bytes, *, exact: bool = False) -> dict[str, list[list[str]]]:
    """The rows of each sheet that has any, with empty rows kept so that row numbers hold. Blocks, and raises Problem.

    A sheet is keyed by what goes before a row's number to name it: "April!", or nothing if it is the only one.
    `exact` gives dates and amounts in full, whatever their cells show of them.
    """
    if FORMATS.get(suffix_of(name)) not in ("sheets", "delimited"):
        raise Problem("{name} is not a spreadsheet.", next_step="Save it as .xlsx or .csv.", name=name)
    ROWS_LIMITS.check_size(len(data))
    is_text = not data.startswith((ZIP_MARK, OLE_MARK)) and format_of(".csv", data) == "delimited"
    return {"": delimited_rows(data)} if is_text else read_sheets_in_child(data, ROWS_LIMITS, exact=exact)


class Record(NamedTuple):
    number: str
    cells: dict[str, str]
    overflows: bool
    """It has more cells than the header."""


def records(
    sheets: Mapping[str, Sequence[Sequence[str]]], columns_of: Callable[[str, Sequence[str]], Sequence[str | None]]
) -> list[Record] | None:
    """The rows under the header of every sheet that has one, or None if no sheet has.

    `columns_of` is given a row's number and cells. It names the columns if that row is a header.
    """
    found: list[Record] | None = None
    for sheet, rows in sheets.items():
        numbered = ((f"{sheet}{number}", row) for number, row in enumerate(rows, 1))
        header, names = next(((row, names) for at, row in numbered if (names := columns_of(at, row))), ((), ()))
        if not names:
            continue
        found = found or []
        width = max(at for at, cell in enumerate(header, 1) if cell.strip())
        for at, row in numbered:
            cells = {name: cell.strip() for name, cell in zip(names, row, strict=False) if name}
            if row != header and any(cells.values()):
                found.append(Record(at, cells, any(cell.strip() for cell in row[width:])))
    return found


def rows_by_sheet(data: bytes, limits: ReadLimits, *, exact: bool) -> dict[str, list[list[str]]]:
    check_container(data, limits)
    kind = format_of(".xlsx", data)
    if kind == "html":
        from yizhan.documents.html import table_rows

        return {"": table_rows(data)}
    if kind not in ("sheets", "odf"):
        raise Problem("It is not a spreadsheet inside.", next_step="Save it as .xlsx or .csv.")
    found = {sheet.name: rows for sheet in _sheets(data, Outline(limits)) if (rows := sheet.rows(exact=exact))}
    return {f"{name}!" if len(found) > 1 else "": rows for name, rows in found.items()}


def _sheets(data: bytes, outline: Outline) -> Iterator[Sheet]:
    yield from import_module(f"yizhan.documents.{workbook_format(data)}").sheets(data, outline)
