"""CSV and TSV, whatever the separator."""

import csv
import re
from collections import Counter
from io import StringIO
from itertools import islice

from yizhan.core.errors import Problem
from yizhan.documents.decoding import decode_text
from yizhan.documents.outline import Outline
from yizhan.documents.tables import add_table, cell

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_KEPT_AS_TEXT = re.compile(r'="(.*)"')
_PADDING = re.compile(r"\t+(?=,)|(?<=,)\t+")
"""Exports put a tab beside a long number, so that a spreadsheet keeps it as text."""
_SAMPLE = 65536


def read(data: bytes, outline: Outline) -> None:
    text = decode_text(data)
    outline.expect(len(text))
    add_table(outline, [[cell(value) for value in row] for row in _rows(text)], lambda row: f"row {row}")


def delimited_rows(data: bytes) -> list[list[str]]:
    return _rows(decode_text(data))


def _rows(text: str) -> list[list[str]]:
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        sample = _PADDING.sub("", text[:_SAMPLE])
        separator = max("\t;,|，", key=lambda candidate: _fit(sample, candidate))
    lines = StringIO(text + "\n\n").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        start = 0
        for row in reader:
            if reader.line_num > start + 1:
                # A stray quotation mark takes in the rows down to the next one, which then stands in mid-field.
                record = [re.sub(r'" +', '"', line) for line in lines[start : reader.line_num]]
                list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            rows.append([_value(field) for field in row])
            start = reader.line_num
    except csv.Error:
        raise _unclosed_quote(len(rows) + 1) from None
    while rows and not any(rows[-1]):
        rows.pop()
    return rows


def _fit(sample: str, separator: str) -> tuple[float, bool]:
    """The right separator gives most rows the same number of fields."""
    rows = islice(csv.reader(StringIO(sample), delimiter=separator, skipinitialspace=True), 200)
    counts = Counter(len(row) for row in rows if len(row) > 1)
    if not counts or (separator == "，" and counts.most_common(1)[0][1] < len(sample.split("\n")[:200]) - 2):
        return 0, separator == ","
    return counts.most_common(1)[0][1] + counts.total() / 2, False


def _value(field: str) -> str:
    field = field.strip()
    return match[1] if (match := _KEPT_AS_TEXT.fullmatch(field)) else field


def _unclosed_quote(row: int) -> Problem:
    return Problem("A quotation mark in row {row} is never closed.", next_step="Close it or remove it.", row=row)
