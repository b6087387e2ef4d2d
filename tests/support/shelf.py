"""A store and its index, with short ways to fill and ask them."""

import asyncio

from yizhan.config.settings import Settings
from yizhan.core.readers import ANYONE, EVERYONE
from yizhan.search.index import Index, Query
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry

WITHOUT_MODELS = {"embedding": {"model": "none"}, "search": {"reranker": {"model": "none"}}}


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


class Shelf:
    def __init__(self, store, home, http):
        self.store, self.home, self.http = store, home, http
        self.folder = home / "index"
        self._upkeep = None
        self.configure()
        self.index = self.open()

    def configure(self, **config):
        self.settings = Settings.model_validate(WITHOUT_MODELS | config)

    def open(self):
        return Index(self.store, self.folder, lambda: self.settings, self.http, models_folder=self.home / "models")

    async def restart(self):
        await self.index.close()
        self.index = self.open()

    def keep_up(self):
        self._upkeep = asyncio.create_task(self.index.run_forever())

    async def close(self):
        if self._upkeep:
            self._upkeep.cancel()
            await asyncio.wait([self._upkeep])
        await self.index.close()

    async def add(self, *texts, parent="handbook", audience=EVERYONE, at=0.0, context="", collection="documents"):
        new = [NewEntry(parent, "p. 1", text, audience, at, context) for text in texts]
        return await self.store.write(entries.add, collection, parent, new)

    async def hits(self, text, readers=ANYONE, k=5, collections=("documents",), **filters):
        return await self.index.search(Query(text, collections, readers, k, **filters))

    async def find(self, text, *args, **options):
        return [hit.entry.text for hit in await self.hits(text, *args, **options)]
