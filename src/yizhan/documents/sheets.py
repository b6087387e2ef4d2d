"""Spreadsheets in every format, as passages or as plain rows."""

from collections.abc import Iterator
from importlib import import_module

from yizhan.core.errors import Problem
from yizhan.documents.containers import OLE_MARK, ZIP_MARK, check_container
from yizhan.documents.delimited import delimited_rows
from yizhan.documents.detection import format_of, workbook_format
from yizhan.documents.limits import MIB, ReadLimits
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.documents.outline import Outline
from yizhan.documents.reader import read_rows_in_child
from yizhan.documents.worksheet import Sheet

ROWS_LIMITS = ReadLimits(max_bytes=20 * MIB, max_expanded_bytes=200 * MIB, seconds=60)


def read(data: bytes, outline: Outline) -> None:
    for sheet in _sheets(data, outline):
        sheet.add_to_outline()


def read_rows(name: str, data: bytes) -> list[list[str]]:
    """The first sheet that has anything in it, with empty rows kept so that row numbers hold.

    Blocks, and raises Problem.
    """
    if FORMATS.get(suffix_of(name)) not in ("sheets", "delimited"):
        raise Problem("{name} is not a spreadsheet.", next_step="Save it as .xlsx or .csv.", name=name)
    ROWS_LIMITS.check_size(len(data))
    return read_rows_in_child(data, ROWS_LIMITS) if data.startswith((ZIP_MARK, OLE_MARK)) else delimited_rows(data)


def first_rows(data: bytes, limits: ReadLimits) -> list[list[str]]:
    check_container(data, limits)
    if format_of(".xlsx", data) not in ("sheets", "odf"):
        raise Problem("It is not a spreadsheet inside.", next_step="Save it as .xlsx or .csv.")
    return next(filter(None, map(Sheet.rows, _sheets(data, Outline(limits)))), [])


def _sheets(data: bytes, outline: Outline) -> Iterator[Sheet]:
    yield from import_module(f"yizhan.documents.{workbook_format(data)}").sheets(data, outline)
