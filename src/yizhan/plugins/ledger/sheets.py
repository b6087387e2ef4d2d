"""The ledger as a file. An item such as `=1+1` stays text in a spreadsheet."""

import csv
import io
from collections.abc import Sequence

from yizhan.core.wording import fold, pattern
from yizhan.plugins.ledger.categories import INCOME
from yizhan.plugins.ledger.tables import LedgerEntry

HEADINGS = ("date", "type", "category", "item", "amount", "currency")


def to_csv(entries: Sequence[LedgerEntry]) -> bytes:
    text = io.StringIO()
    rows = (_row(entry, "'" * fold(entry.item).lstrip().startswith(tuple("=+-@")) + entry.item) for entry in entries)
    csv.writer(text).writerows([HEADINGS, *rows])
    # Excel takes a file with no byte-order mark for the local code page.
    return text.getvalue().encode("utf-8-sig")


def to_xlsx(entries: Sequence[LedgerEntry]) -> bytes:
    from openpyxl import Workbook

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.append(HEADINGS)
    for number, entry in enumerate(entries, 2):
        sheet.append(_row(entry, pattern("[\0-\x1f\ufffe\uffff]").sub(" ", entry.item)))
        sheet.cell(number, HEADINGS.index("item") + 1).data_type = "s"
    sheet.column_dimensions["A"].width, sheet.column_dimensions["D"].width = 12, 30
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _row(entry: LedgerEntry, item: str) -> list[object]:
    kind = "income" if entry.category == INCOME else "expense"
    return [entry.day, kind, entry.category, item, entry.amount, entry.currency]
