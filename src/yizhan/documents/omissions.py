"""What a reader left out of a file, which the operator is told."""

from enum import StrEnum

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase, StoredText

MOST_PLACES = 10


class LeftOut(StrEnum):
    """The values are stored with documents, in English."""

    PICTURES = Phrase("pictures").en
    UNREADABLE_PAGES = Phrase("unreadable pages").en
    SCANNED_PAGES = Phrase("scanned pages (they need the ocr extra)").en
    HIDDEN_TEXT = Phrase("hidden text").en
    STRUCK_TEXT = Phrase("struck-out text").en
    HIDDEN_SHEETS = Phrase("hidden sheets").en
    HIDDEN_ROWS = Phrase("hidden rows").en
    HIDDEN_COLUMNS = Phrase("hidden columns").en
    HIDDEN_SLIDES = Phrase("hidden slides").en
    WATERMARKS = Phrase("watermarks").en
    COMMENTS = Phrase("comments").en
    OBJECTS = Phrase("embedded objects").en
    FORMULAS = Phrase("formulas saved without a result").en
    DAMAGED_PARTS = Phrase("damaged parts").en


@frozen
class Omission:
    what: StoredText
    """A value of `LeftOut`."""
    count: int
    places: tuple[str, ...] = ()
    """The first few."""

    def __str__(self) -> str:
        return f"{self.what}: {self.extent}"

    @property
    def extent(self) -> str:
        more = "; …" if len(self.places) == MOST_PLACES < self.count else ""
        return f"{self.count:,}" + (f" ({'; '.join(self.places)}{more})" if self.places else "")
