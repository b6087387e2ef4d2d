"""What search holds, and what a reply rests on."""

from collections.abc import Iterable, Mapping

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import Audience, Readers


@frozen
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
    link: str = ""
    """The web address of the original, for a citation."""


@frozen
class Hit:
    entry: Entry
    score: float


@frozen
class Provenance:
    """All that went into a piece of our own text, so that it can be withdrawn when any of that is."""

    entries: frozenset[int] = frozenset()
    audiences: frozenset[Audience] = frozenset()
    """Those of anything that is not an entry, such as a tool's result."""

    def __or__(self, other: "Provenance") -> "Provenance":
        return Provenance(self.entries | other.entries, self.audiences | other.audiences)

    @classmethod
    def of(cls, many: Iterable["Provenance"]) -> "Provenance":
        if not (every := [each for each in many if each is not _NOTHING]):
            return _NOTHING
        return cls(frozenset().union(*(g.entries for g in every)), frozenset().union(*(g.audiences for g in every)))

    def is_visible_to(self, readers: Readers, current: Mapping[int, Audience]) -> bool:
        """`current` gives the audience of each entry that still exists."""
        if self is _NOTHING:
            return True
        entries_hold = all(entry in current and readers.may_see(current[entry]) for entry in self.entries)
        return entries_hold and readers.may_see_all(self.audiences)

    def to_json(self) -> Json | None:
        if not self.entries and not self.audiences:
            return None
        return {"entries": sorted(self.entries), "audiences": sorted(map(sorted, self.audiences))}

    @classmethod
    def from_json(cls, stored: Json | None) -> "Provenance":
        if stored is None:
            return _NOTHING
        return cls(frozenset(stored["entries"]), frozenset(map(frozenset, stored["audiences"])))


_NOTHING = Provenance()
"""Most of a conversation rests on nothing, and all of it is checked again at each turn."""
