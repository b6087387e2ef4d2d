"""What a reader left out of a file, which the operator is told."""

from dataclasses import dataclass
from enum import StrEnum

MOST_PLACES = 10


class LeftOut(StrEnum):
    """The values are stored with documents, and the console translates them."""

    PICTURES = "pictures"
    UNREADABLE_PAGES = "unreadable pages"
    SCANNED_PAGES = "scanned pages (they need the ocr extra)"
    HIDDEN_TEXT = "hidden text"
    STRUCK_TEXT = "struck-out text"
    HIDDEN_SHEETS = "hidden sheets"
    HIDDEN_ROWS = "hidden rows"
    HIDDEN_COLUMNS = "hidden columns"
    HIDDEN_SLIDES = "hidden slides"
    WATERMARKS = "watermarks"
    COMMENTS = "comments"
    OBJECTS = "embedded objects"
    FORMULAS = "formulas saved without a result"
    DAMAGED_PARTS = "damaged parts"


@dataclass(frozen=True)
class Omission:
    what: str
    """A value of `LeftOut`."""
    count: int
    places: tuple[str, ...] = ()
    """The first few."""

    def __str__(self) -> str:
        more = "; …" if len(self.places) == MOST_PLACES < self.count else ""
        return f"{self.what}: {self.count:,}" + (f" ({'; '.join(self.places)}{more})" if self.places else "")
