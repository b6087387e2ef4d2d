"""Markdown as a flat list of blocks. Each knows what it is inside, so any slice of the list is a document too."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from yizhan.core.frozen import frozen

_PARAGRAPH = re.compile(r"(\n*)([^\n]+(?:\n[^\n]+)*)")


class Mark(NamedTuple):
    kind: str
    """`strong`, `em`, `s`, `code` or `link`."""
    address: str = ""


class Span(NamedTuple):
    text: str
    marks: tuple[Mark, ...] = ()
    """Outermost first."""


Spans = tuple[Span, ...]


class Container(NamedTuple):
    kind: Literal["quote", "item", "table"]
    number: int
    """Tells it from its neighbours."""
    marker: str = ""
    header: tuple[Spans, ...] = ()


@frozen
class Block:
    kind: Literal["text", "heading", "code", "rule", "row"]
    spans: Spans = ()
    inside: tuple[Container, ...] = ()
    """Outermost first."""
    label: str = ""
    """A heading's hashes, or the language of code."""
    cells: tuple[Spans, ...] = ()
    blank_lines: int = 0
    """Before it, in the source."""

    @property
    def text(self) -> str:
        return text_of(self.spans)


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def row_as_text(cells: Iterable[Spans]) -> Spans:
    """A table's row as a line of text."""
    return tuple(span for cell in cells for span in (Span(" | "), *cell))[1:]


def paragraphs(text: str) -> list[Block]:
    return [Block("text", (Span(body),), blank_lines=max(len(gap) - 1, 0)) for gap, body in _PARAGRAPH.findall(text)]
