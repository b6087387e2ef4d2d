"""Dates and amounts in a statement's cells. What one cell leaves open, its whole column decides."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Context, Decimal
from typing import Literal

from yizhan.core.wording import fold
from yizhan.grammar.amounts import CURRENCY, currency_code
from yizhan.grammar.tokens import Text
from yizhan.plugins.ledger.requests import YEARS

DateOrder = Literal["", "day-first", "month-first"]

_WIDE = Context(prec=60)
_EXCEL_EPOCH = date(1899, 12, 30)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)|(20\d\d)(\d\d)(\d\d)(?:\d{6})?(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_NAMED = re.compile(r"(?:(\d\d?)[- ]([a-z]{3})[a-z]*\.?|([a-z]{3})[a-z]*\.? (\d\d?))[-, ]+(\d{4}|\d\d)(?!\d)")
_FIGURE = re.compile(r"(\D*?)(\d[\d.,' \u202f]*|[.,]\d+)(\D*)")


def date_orders(cells: Sequence[str]) -> set[DateOrder]:
    """Those that the column allows. Only one is given if it makes no difference."""
    found = [each for cell in cells if (each := _YEAR_LAST.match(cell))]
    if any(int(each[1]) > 12 for each in found):
        return {"day-first"}
    if any(int(each[3]) > 12 for each in found):
        return {"month-first"}
    either = any(int(each[1]) != int(each[3]) and each[2] != "." for each in found)
    return {"day-first", "month-first"} if either else {"day-first"}


def day_in(cell: str, order: DateOrder) -> date | None:
    day = _any_day_in(cell, order)
    return day if day and day.year in YEARS else None


def _any_day_in(cell: str, order: DateOrder) -> date | None:
    with suppress(ValueError):
        if found := _YEAR_FIRST.match(cell):
            return date(*(int(part) for part in found.groups() if part))
        if found := _YEAR_LAST.match(cell):
            day, month = (found[3], found[1]) if order == "month-first" else (found[1], found[3])
            return date(_year(found[4]), int(month), int(day))
        if found := re.fullmatch(r"([345]\d{4})(?:\.\d+)?", cell):
            return _EXCEL_EPOCH + timedelta(int(found[1]))
        if found := _NAMED.match(cell.lower()):
            return date(_year(found[5]), _MONTHS.index(found[2] or found[3]) + 1, int(found[1] or found[4]))
    return None


def _year(digits: str) -> int:
    return int(digits) + 2000 * (len(digits) == 2)


def minute_in(cell: str) -> int:
    """Seconds are left out, as a spreadsheet drops them on saving."""
    if serial := re.fullmatch(r"\d{5}(\.\d+)", cell):
        return round(float(serial[1]) * 86400) // 60
    found = re.search(r"(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?", cell.lower())
    return (int(found[1]) % (12 if found[3] else 24) + 12 * (found[3] == "pm")) * 60 + int(found[2]) if found else 0


def has_decimal_comma(cells: Sequence[str]) -> bool:
    return any(re.search(r",\d\d?\D*$", cell) for cell in cells)


def currency_in(cell: str) -> str:
    """A code, a mark that several currencies share, or nothing."""
    if re.fullmatch(r"[A-Za-z]{3}", cell):
        return currency_code(cell)
    return "元" if cell == "元" else next((found.value for found in CURRENCY.scan(Text(cell[:60]).whole)), "")


def amount_in(cell: str, *, decimal_comma: bool) -> tuple[Decimal, str] | None:
    """With its sign and its currency. A blank cell is zero, and one that is no amount is None."""
    said = fold(cell).replace("−", "-").replace("–", "-").strip()
    if not said.strip("-/ "):
        return Decimal(), ""
    if len(said) > 40 or not (found := _FIGURE.fullmatch(said)):
        return None
    thousands, point = (".", ",") if decimal_comma else (",", ".")
    figure = re.sub(r"[' \u202f]", thousands, found[2].strip())
    if not re.fullmatch(rf"(?:\d*|\d{{1,3}}(?:\{thousands}\d{{2,3}})*\{thousands}\d{{3}})(?:\{point}\d\d?0*)?", figure):
        return None
    if re.search(rf"\{point}\d{{3}}$", figure):
        return None
    around = f"{found[1]} {found[3]}"
    mark = re.sub(r"[-+()'\s]|\b[cd]r\b", "", around)
    if mark and not currency_in(mark):
        return None
    value = Decimal(figure.replace(thousands, "").replace(point, ".")).quantize(Decimal("0.01"), context=_WIDE)
    return -value if is_negative(around) else value, currency_in(mark)


def is_negative(amount: str) -> bool:
    return bool(re.search(r"[-−–(]|\bdr\b", fold(amount)))
