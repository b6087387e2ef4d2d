"""A passage's place in its document, such as `Fees, table 1, row 3`, which is stored in English."""

import re

from yizhan.core.language import Language, Phrase

_NUMBERED = {
    "p.": Phrase("p. {number}", context="a place"),
    "slide": Phrase("slide {number}", context="a place"),
    "table": Phrase("table {number}", context="a place"),
    "row": Phrase("row {number}", context="a place"),
    "line": Phrase("line {number}", context="a place"),
}
_PART = re.compile(rf"(?:^|(?<=, ))({'|'.join(map(re.escape, _NUMBERED))}) (\d+)(?=, |$)")


def place_in(where: str, language: Language) -> str:
    """Headings and sheets' names stay as their authors wrote them."""
    return _PART.sub(lambda part: _NUMBERED[part[1]].say(language, number=part[2]), where)
