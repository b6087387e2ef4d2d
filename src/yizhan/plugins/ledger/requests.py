"""What can be asked of the ledger. The grammar and the model's tools both make these."""

from datetime import date
from decimal import Decimal
from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.grammar.amounts import Amount
from yizhan.grammar.dates import Period

LARGEST = Decimal(10**10)
YEARS = range(1970, 2100)
"""Any other is a slip, such as 0026 for 2026."""
ALL_TIME = Period(date.min, date.max)

Shown = Literal["sum", "entries", "largest", "smallest", "daily", "weekly", "monthly", "mean"]
Side = Literal["spent", "earned", "both"]


def is_valid(value: Decimal) -> bool:
    return value.is_finite() and 0 < value < LARGEST and value == round(value, 2)


@frozen
class Record:
    text: str
    value: Decimal
    """Negative for a refund."""
    mark: str
    category: str
    day: date


@frozen
class Total:
    period: Period
    side: Side = "spent"
    about: tuple[str, ...] = ()
    """Categories or items, folded. An entry counts if it is about any of them."""
    without: tuple[str, ...] = ()
    show: Shown = "sum"
    named: bool = True
    """It is surely about the asker's own money, so it is ours even if no entry fits."""


@frozen
class Export:
    period: Period
    format: Literal["csv", "xlsx"] = "xlsx"


@frozen
class Target:
    """Which entry is meant: the latest that fits. With nothing, it is the one just spoken of."""

    words: str = ""
    value: Decimal | None = None
    day: date | None = None
    named: bool = False
    """It was called an entry, so this is ours even if nothing fits."""


@frozen
class Correct:
    target: Target
    amount: Amount | None = None
    category: str = ""
    day: date | None = None
    text: str = ""
    mark: str = ""


@frozen
class Delete:
    target: Target


@frozen
class Refund:
    """All of an entry came back."""

    target: Target


Request = Record | Total | Export | Correct | Delete | Refund
