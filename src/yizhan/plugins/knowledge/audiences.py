"""Gives passages the readers that apply to them, and quarantines the copies that this uncovers."""

from collections.abc import Mapping, Sequence

from yizhan.core.audiences import covers
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.store import Store
from yizhan.plugin import Db
from yizhan.plugins.knowledge import passage_writer, quarantine
from yizhan.plugins.knowledge.reports import RestrictedCopy
from yizhan.plugins.knowledge.tables import documents
from yizhan.plugins.knowledge.tables.documents import Quarantine
from yizhan.search.index import Index


class Audiences:
    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index

    async def apply(self, top: str) -> list[RestrictedCopy]:
        """Comes before any reading, so that a restriction holds at once, and for files that then cannot be reached."""
        narrowed, widened = await self._store.read(_mislabelled, top)
        for source in narrowed:
            await passage_writer.relabel(self._store, self._index, source)
        found = await quarantine.copies_of(self._store, set(narrowed)) if narrowed else []
        copies = await self.quarantine(found)
        if widened:
            copies += await self.quarantine(await quarantine.copies_among(self._store, set(widened)))
        for source in widened:
            await passage_writer.relabel(self._store, self._index, source)
        return copies

    async def quarantine_copies_of(self, tops: Sequence[str]) -> list[RestrictedCopy]:
        sources = {each.source for top in tops for each in await self._store.read(documents.within, top)}
        return await self.quarantine(await quarantine.copies_of(self._store, sources)) if sources else []

    async def quarantine(self, found: Sequence[Quarantine]) -> list[RestrictedCopy]:
        for each in found:
            await self._store.write(documents.quarantine, each)
            for document in await self._store.read(documents.within, each.source):
                await passage_writer.relabel(self._store, self._index, document.source)
        return [RestrictedCopy(each.source, each.original) for each in found]


def set_audiences(db: Db, audiences: Mapping[str, Audience]) -> list[str]:
    """Returns the sources that this newly restricts."""
    given = documents.audience_rules(db).given
    for source, audience in audiences.items():
        documents.set_root(db, source, audience=audience)
    return [source for source, audience in audiences.items() if audience not in (EVERYONE, given.get(source))]


def _mislabelled(db: Db, top: str) -> tuple[list[str], list[str]]:
    """The documents that only lose readers, and those that may gain some."""
    rules = documents.audience_rules(db)
    stale = [each for each in documents.within(db, top) if each.audience != rules.audience(each.source)]
    narrowed = {each.source: covers(each.audience, rules.audience(each.source)) for each in stale}
    return [source for source in narrowed if narrowed[source]], [source for source in narrowed if not narrowed[source]]
