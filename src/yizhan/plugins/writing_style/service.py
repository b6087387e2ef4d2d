"""Gives answers the owner's style: a paragraph in the system prompt, and similar past replies."""

from yizhan.config.settings import CurrentSettings
from yizhan.core.readers import Readers
from yizhan.core.sources import Entry
from yizhan.db.store import Store
from yizhan.plugin import Turn
from yizhan.plugins.writing_style import tables
from yizhan.plugins.writing_style.analysis import StyleTraits, paragraph
from yizhan.plugins.writing_style.config import StyleSettings
from yizhan.plugins.writing_style.tables import Version
from yizhan.search.index import Index
from yizhan.search.query import Query

REREAD_SECONDS = 60
"""A signal may be lost."""


class WritingStyle:
    def __init__(self, store: Store, index: Index, settings: CurrentSettings) -> None:
        self._store, self._index, self._settings = store, index, settings
        self._version: Version | None = None
        self._read_at: float | None = None
        self._listening = False

    async def instruct(self, turn: Turn) -> str:
        version = await self._version_for(turn)
        return paragraph(StyleTraits(**version.traits)) if version else ""

    async def recall(self, turn: Turn) -> list[Entry]:
        # The chat's readers, not the asker's: an example is no reason to answer privately.
        return await self.examples(turn.text, turn.readers) if await self._version_for(turn) else []

    async def examples(self, text: str, readers: Readers, *, until: float | None = None) -> list[Entry]:
        query = Query(
            text, (tables.COLLECTION,), readers, self._settings().section(StyleSettings).examples, until=until
        )
        return [hit.entry for hit in await self._index.search(query)]

    async def _version_for(self, turn: Turn) -> Version | None:
        if not self._listening:
            self._store.signals.listen(tables.CHANGED, self._expire)
            self._listening = True
        if self._read_at is None or turn.now - self._read_at > REREAD_SECONDS:
            self._version = await self._store.read(tables.active)
            self._read_at = turn.now
        if self._version is None:
            return None
        channels = self._settings().section(StyleSettings).channels
        return (
            self._version if turn.chat.channel in (self._version.channels if channels is None else channels) else None
        )

    def _expire(self, _: str) -> None:
        self._read_at = None
