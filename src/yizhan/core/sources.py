"""What search holds, and what a reply rests on."""

from dataclasses import dataclass

from yizhan.core.readers import Audience


@dataclass(frozen=True)
class Entry:
    """One searchable piece of text. It never changes: new text is a new entry, and ids are not used twice."""

    id: int
    collection: str
    """`documents`, `history`, `facts` and so on."""
    parent: str
    """What it is part of, and is replaced or deleted with: a document, a chat, a fact."""
    title: str
    """For a passage, the document's name."""
    where: str
    text: str
    audience: Audience
    at: float


@dataclass(frozen=True)
class Hit:
    entry: Entry
    score: float
