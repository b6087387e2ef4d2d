"""What reading a file gives."""

from collections.abc import Iterable

from yizhan.core.frozen import frozen
from yizhan.core.language import StoredText
from yizhan.documents.omissions import Omission


@frozen
class Passage:
    text: str
    """Plain text in the document's own characters, since answers are quoted from it."""
    where: str
    """The page, slide, heading, line, or sheet and row."""
    headings: tuple[str, ...] = ()
    """Outermost first. They are not repeated in `text`."""


@frozen
class Document:
    name: str
    passages: tuple[Passage, ...]
    omissions: tuple[Omission, ...] = ()


@frozen
class Failure:
    name: str
    problem: StoredText
    """The cause and the remedy."""


@frozen
class Incomplete:
    """A file, or a member of a zip, with parts that are in no passage."""

    name: str
    omissions: tuple[Omission, ...]


def as_markdown(passages: Iterable[Passage]) -> str:
    """The passages as one text under their headings, for a model to read."""
    parts: list[str] = []
    shown: tuple[str, ...] = ()
    for passage in passages:
        for depth, heading in enumerate(passage.headings, 1):
            if passage.headings[:depth] != shown[:depth]:
                parts.append(f"{'#' * min(depth, 6)} {heading}")
        shown = passage.headings
        parts.append(passage.text)
    return "\n\n".join(parts)
