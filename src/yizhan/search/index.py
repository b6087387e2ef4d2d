"""The search engine's front: finds entries, and keeps its indexes in step with the database."""

import asyncio
import contextlib
import logging
import shutil
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from yizhan.config.settings import CurrentSettings
from yizhan.core.errors import describe
from yizhan.core.frozen import frozen
from yizhan.core.sources import Hit
from yizhan.db.store import Store
from yizhan.search.keyword_indexes import KeywordIndexes
from yizhan.search.models import OptionalModel, Reranker, open_embedder, open_reranker
from yizhan.search.query import Query
from yizhan.search.searcher import Searcher
from yizhan.search.semantic import SemanticSearch
from yizhan.search.tables import entries
from yizhan.search.tables.entries import Head
from yizhan.search.terms import phrasings

if TYPE_CHECKING:
    from aiohttp import ClientSession

__all__ = ["Index", "IndexStatus", "Query", "Searcher", "copy_index"]

T = TypeVar("T")

LONGEST_QUERY = 2000
WRITE_AFTER = 200
"""Changes that may wait in memory before the upkeep writes them to the files."""
AFTER_FAILURE_SECONDS = 30

log = logging.getLogger(__name__)


@frozen
class IndexStatus:
    entries: dict[str, int]
    """How many each collection has."""
    unembedded: int
    """Changes that the embedding model has yet to go through."""
    problems: tuple[str, ...]
    """Why this process is doing without a model that the config names."""


class Index:
    def __init__(
        self,
        store: Store,
        folder: Path,
        settings: CurrentSettings,
        http: "ClientSession",
        *,
        models_folder: Path,
    ) -> None:
        """`folder` is for the index alone. Downloaded models go in `models_folder`, which spaces can share."""
        self._store = store
        self._settings = settings
        self._to_write, self._to_embed, self._to_cluster = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._keywords = KeywordIndexes(store, folder)
        self.embedder = OptionalModel(
            "embedding model",
            lambda: settings().embedding,
            partial(open_embedder, http=http),
            models_folder,
            http,
            self._to_embed.set,
        )
        self.reranker: OptionalModel[Reranker] = OptionalModel(
            "reranker",
            lambda: settings().search.reranker_beside(settings().embedding),
            partial(open_reranker, http=http),
            models_folder,
            http,
        )
        self._meaning = SemanticSearch(store, folder, self.embedder, settings)

    async def search(self, query: Query) -> list[Hit]:
        """The best `k` that the readers may see, best first, of all that any process has committed by now.

        Their order fuses keywords and meaning; their scores are `match_score`, and need not fall.
        Polite filler is dropped and synonyms are tried. There is no need to `catch_up` first,
        though an entry is found only by its words until it has been embedded.
        """
        if query.k < 1:
            return []
        return await self.searching(query.text, query.collections, lambda searcher: searcher.hits(query)) or []

    async def searching(self, text: str, collections: Iterable[str], work: Callable[[Searcher], T]) -> T | None:
        """Runs `work` on a worker thread, where it can search for this text and go on with what it finds.

        One trip to a thread costs as much as a search. None if the text is blank, or the collections are empty.
        """
        positions = await self._positions(collections)
        if not positions or not (text := text.strip()[:LONGEST_QUERY]):
            return None
        embedded = await self._meaning.embed_question(text)

        def run() -> T:
            by_meaning = (self._meaning.vectors(embedded.model), embedded.vectors[0]) if embedded else None
            return work(Searcher(self._store, self._keywords, positions, self.phrasings(text), by_meaning))

        return await self._keywords.use(positions, run)

    def phrasings(self, question: str) -> list[str]:
        """The question, then the same in other words from `search.synonyms`."""
        return phrasings(question, self._settings().search.synonyms)

    async def weights(self, collection: str, terms: Iterable[str]) -> dict[str, float]:
        """Each term's inverse document frequency: always above 0, and highest for a term that no entry has."""
        positions = await self._positions([collection])
        searcher = Searcher(self._store, self._keywords, positions)
        return await self._keywords.use(positions, partial(searcher.weights, collection, list(terms)))

    async def similarities(self, text: str, candidates: Sequence[str]) -> list[float] | None:
        """The cosine of a question's embedding with each candidate's. None while there is no embedder.

        Every candidate is embedded afresh, and models differ in which cosine means "related": compare, don't threshold.
        """
        return await self._meaning.similarities(text, candidates)

    async def catch_up(self) -> None:
        """Index and embed all that is committed. This waits for the models, even for their download."""
        for collection, head in (await self._heads()).items():
            await self._keywords.write_up_to(collection, head.position)
        targets = await self._positions()
        while await self._meaning.embed_some(targets):
            continue
        await self._meaning.update_files()
        await self._fetch_reranker()

    async def wait_for_indexing(self) -> None:
        """Call it after each batch of an import: the database can run ahead of the index, and searches would wait."""
        for collection, position in (await self._positions()).items():
            if position > WRITE_AFTER:
                await self._keywords.write_up_to(collection, position - WRITE_AFTER)

    async def scrub(self, collection: str) -> None:
        """Take removed entries' words and vectors out of the index files. It costs as much as indexing them all."""
        if collection in await self._heads():
            await self._keywords.rewrite(collection)
            await self._meaning.files.scrub(collection)

    async def status(self) -> IndexStatus:
        done = await self._meaning.progress()
        targets = await self._positions() if self.embedder.source else {}
        return IndexStatus(
            {name: head.size for name, head in (await self._heads()).items()},
            sum(max(0, position - done.get(name, 0)) for name, position in targets.items()),
            tuple(filter(None, (self.embedder.problem, self.reranker.problem))),
        )

    def wake(self) -> None:
        """Have `run_forever` look for work, as after the config is reloaded."""
        self._to_write.set()
        self._to_embed.set()

    async def run_forever(self) -> None:
        stop_listening = self._store.signals.watch(entries.TOPIC, self.wake)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(_keep_up(self.wait_for_indexing, self._to_write))
                group.create_task(_keep_up(self._embed_some, self._to_embed))
                group.create_task(_keep_up(self._meaning.update_files, self._to_cluster))
        finally:
            stop_listening()

    async def close(self) -> None:
        """After `run_forever` is cancelled, and before the store is closed."""
        self.embedder.close()
        self.reranker.close()
        await self._meaning.files.close()
        await self._keywords.close()

    async def _embed_some(self) -> float | None:
        if self.embedder.source and await self._meaning.embed_some(await self._positions()):
            self._to_cluster.set()
            return 0
        await self._fetch_reranker()
        return self.embedder.retry_in or self.reranker.retry_in

    async def _fetch_reranker(self) -> None:
        """Only documents are reranked, so a home with none does not download it."""
        if self.reranker.source and await self._positions([entries.DOCUMENTS]):
            await self.reranker.fetch()

    async def _heads(self) -> dict[str, Head]:
        return await self._store.read_inline(entries.heads)

    async def _positions(self, collections: Iterable[str] | None = None) -> dict[str, int]:
        """Where the logs end, of those collections that have entries."""
        heads = await self._heads()
        names = heads if collections is None else collections
        return {name: heads[name].position for name in names if name in heads and heads[name].size}


def copy_index(source_folder: Path, target_folder: Path) -> None:
    """Copy an index that may be in use, then copy its database. Blocks.

    Whatever a writer changes in mid-copy is found wanting when the copy is opened, and rebuilt.
    """
    with contextlib.suppress(shutil.Error, FileNotFoundError):
        passing = shutil.ignore_patterns("*.lock", "*.unfinished")
        shutil.copytree(source_folder, target_folder, ignore=passing, dirs_exist_ok=True)


async def _keep_up(step: Callable[[], Awaitable[float | None]], woken: asyncio.Event) -> None:
    """A step returns the seconds until the next is due, or None when only a change calls for one."""
    while True:
        woken.clear()
        try:
            pause = await step()
        except Exception as error:  # noqa: BLE001 (the upkeep is supervised here)
            log.error("The search index could not be brought up to date: %s", describe(error))
            await asyncio.sleep(AFTER_FAILURE_SECONDS)
            continue
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await woken.wait()
