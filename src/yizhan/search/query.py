"""What is asked of the index."""

from yizhan.core.frozen import frozen
from yizhan.core.readers import Readers
from yizhan.core.sources import Entry


@frozen
class Query:
    text: str
    collections: tuple[str, ...]
    readers: Readers
    k: int
    parents: tuple[str, ...] | None = None
    """None is any parent."""
    since: float | None = None
    until: float | None = None
    """Both ends are included."""

    def admits(self, entry: Entry) -> bool:
        return (
            self.readers.may_see(entry.audience)
            and (self.parents is None or entry.parent in self.parents)
            and (self.since is None or entry.at >= self.since)
            and (self.until is None or entry.at <= self.until)
        )
