"""What reading a file gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    text: str
    """Plain text in the document's own characters, since answers are quoted from it."""
    where: str
    """The page, slide, heading, line, or sheet and row."""
    headings: tuple[str, ...] = ()
    """Outermost first. They are not repeated in `text`."""


@dataclass(frozen=True)
class Document:
    name: str
    passages: tuple[Passage, ...]


@dataclass(frozen=True)
class Failure:
    name: str
    problem: str
    """The cause and the remedy."""
