"""A message as tokens: a Latin word, a figure, one Chinese character or one mark each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from yizhan.core.frozen import frozen
from yizhan.core.wording import fold

FIGURE = "#"

_WIDE_COMMA = "﹐"
_TOKEN = re.compile(
    r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}|20[0-9]{2}-[01][0-9](?![0-9])|[0-9]+(?:[.,:/][0-9]+)*"
    r"|(?:africa|america|asia|atlantic|australia|europe|indian|pacific)(?:/[a-z_-]+){1,2}|[ap]\.m\b\.?"
    r"|(?:it|what|that|there|here|he|she|let|where|when|who|how)'s\b|'s\b"
    r"|[a-zß-ɏͰ-ӿ]+(?:'(?!s\b)[a-z]+)?|\n|\S"
)


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    """Folded, and without the apostrophe of a contraction or the dots of "p.m."."""
    start: int
    end: int
    glued: bool
    """No space comes before it."""

    @property
    def is_figure(self) -> bool:
        return "0" <= self.word[:1] <= "9"

    @property
    def is_han(self) -> bool:
        return "\u3400" <= self.word <= "\u9fff" or self.word == "〇"

    @property
    def is_latin(self) -> bool:
        return self.word[:1].isalpha() and self.word < "\u2e80"

    @property
    def is_mark(self) -> bool:
        return not self.word[-1:].isalnum()

    @property
    def key(self) -> str:
        """What rules are indexed by."""
        return FIGURE if self.is_figure else self.word


_NOTHING = Token("", 0, 0, glued=False)


def tokenize(said: str) -> list[Token]:
    # A full-width comma never joins the digits on its two sides.
    found: list[Token] = []
    for match in _TOKEN.finditer(fold(said.replace("，", _WIDE_COMMA))):
        word = "," if match[0] == _WIDE_COMMA else match[0]
        if word[0].isalpha():
            word = word.replace("'", "").replace(".", "")
        found.append(Token(word, match.start(), match.end(), bool(found) and found[-1].end == match.start()))
    return found


@dataclass(eq=False)
class Text:
    said: str
    now: datetime = datetime(2000, 1, 1)  # noqa: DTZ001
    """On the speaker's clock. It matters only for reading times."""
    tokens: list[Token] = field(init=False)
    memo: dict[tuple[object, int], Any] = field(init=False, default_factory=dict)
    """What each symbol matched at each place, so that nothing is parsed twice."""

    def __post_init__(self) -> None:
        self.tokens = tokenize(self.said)

    def __getitem__(self, at: int) -> Token:
        """Beyond either end is an empty mark."""
        return self.tokens[at] if 0 <= at < len(self.tokens) else _NOTHING

    @property
    def whole(self) -> "Span":
        return Span(self, 0, len(self.tokens))


@frozen
class Span:
    text: Text
    start: int
    end: int

    def __len__(self) -> int:
        return max(0, self.end - self.start)

    @property
    def tokens(self) -> list[Token]:
        return self.text.tokens[self.start : self.end]

    @property
    def said(self) -> str:
        """As it was typed."""
        return self.text.said[self.text[self.start].start : self.text[self.end - 1].end] if self else ""

    @property
    def words(self) -> str:
        return fold(self.said)

    @property
    def before(self) -> Token:
        return self.text[self.start - 1]

    @property
    def after(self) -> Token:
        return self.text[self.end]

    def since(self, start: int) -> "Span":
        return Span(self.text, start, self.end)

    def until(self, end: int) -> "Span":
        return Span(self.text, self.start, end)

    def without(self, parts: Iterable["Span"]) -> list["Span"]:
        """What lies around these parts of it."""
        pieces, at = [], self.start
        for part in sorted(parts, key=lambda each: each.start):
            pieces.append(Span(self.text, at, min(part.start, self.end)))
            at = max(at, part.end)
        return [piece for piece in (*pieces, self.since(at)) if piece]


def joined(spans: Iterable[Span]) -> str:
    """Their words as typed, with a space wherever Latin text needs one."""
    said, end = "", -1
    for span in filter(None, spans):
        spaced = said and (said[-1] < "\u2e80" or span.said[0] < "\u2e80") and span.said[0] not in ",.'"
        said += f" {span.said}" if spaced and not (span.start == end and span.tokens[0].glued) else span.said
        end = span.end
    return " ".join(said.split())
