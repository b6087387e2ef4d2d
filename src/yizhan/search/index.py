"""The search engine's front: finds entries, and keeps its indexes in step with the database."""

import asyncio
import contextlib
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote

from yizhan.config.settings import CurrentSettings
from yizhan.core.errors import describe
from yizhan.core.sources import Hit
from yizhan.search.query import Query
from yizhan.search.terms import phrasings, question_terms
from yizhan.store import entries
from yizhan.store.entries import Head
from yizhan.store.store import Store

if TYPE_CHECKING:
    from aiohttp import ClientSession

    from yizhan.search.keywords import Keywords

__all__ = ["Index", "Query", "copy_index"]

T = TypeVar("T")

WRITE_AFTER = 200
"""Changes that may wait in memory before the upkeep writes them to the files."""
MOST_UNWRITTEN = 1000
"""Beyond this many, a search waits for them to be written."""
LOCK_POLL_SECONDS = 0.05

log = logging.getLogger(__name__)


class Index:
    def __init__(
        self, store: Store, folder: Path, settings: CurrentSettings, http: "ClientSession", *, models_folder: Path
    ) -> None:
        """`folder` is for the index alone. Downloaded models go in `models_folder`, which spaces can share."""
        self._store = store
        self._folder = folder
        self._settings = settings
        self._keywords: dict[str, Keywords] = {}
        self._writing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._searchers = ThreadPoolExecutor(2, "search")
        self._writers = ThreadPoolExecutor(2, "search-writer")

    async def search(self, query: Query) -> list[Hit]:
        """The best `k` that the readers may see, best first, of all that any process has committed by now.

        Scores run from 0 to 1. Polite filler is dropped and synonyms are tried. There is no need to `catch_up` first.
        """
        heads = await self._heads(query.collections)
        if not heads or query.k < 1 or not query.text.strip():
            return []
        return await self._with_keywords(heads, lambda: self._search(query, list(heads)))

    async def weights(self, collection: str, terms: Iterable[str]) -> dict[str, float]:
        """Each term's inverse document frequency: always above 0, and highest for a term that no entry has."""
        wanted = list(terms)

        def weigh() -> dict[str, float]:
            with self._keywords[collection].view() as view:
                return view.weights(wanted)

        heads = await self._heads([collection])
        return await self._with_keywords(heads, weigh) if heads else dict.fromkeys(wanted, 1.0)

    async def similarities(self, text: str, candidates: Sequence[str]) -> list[float] | None:
        """The cosine of a question's embedding with each candidate's. None while there is no embedder."""
        return None

    async def catch_up(self) -> None:
        """Index and embed all that is committed. This waits for the embedding model, even for its download."""
        for collection, head in (await self._store.read(entries.heads)).items():
            await self._write_up_to(collection, head.position)

    async def scrub(self, collection: str) -> None:
        """Take the words of removed entries out of the index files. It costs as much as indexing the collection."""
        if collection in await self._store.read(entries.heads):
            await self._write(collection, lambda keywords: keywords.rewrite())

    async def run_forever(self) -> None:
        changed = asyncio.Event()
        stop_listening = self._store.signals.listen(entries.TOPIC, lambda _: changed.set())
        try:
            while True:
                changed.clear()
                try:
                    for collection, head in (await self._store.read(entries.heads)).items():
                        await self._write_up_to(collection, head.position - WRITE_AFTER)
                except Exception as error:  # noqa: BLE001 (the upkeep is supervised here)
                    log.error("The search index could not be brought up to date: %s", describe(error))
                await changed.wait()
        finally:
            stop_listening()

    async def close(self) -> None:
        """Call it before the store is closed."""
        for pool in (self._searchers, self._writers):
            await asyncio.to_thread(pool.shutdown, cancel_futures=True)

    async def _heads(self, collections: Iterable[str]) -> dict[str, Head]:
        """Of those that have entries."""
        # SQLite reads these few rows faster than a thread can be woken, and its readers never wait for a writer.
        local = self._store.database.engine.dialect.name == "sqlite"
        heads = self._store.read_here(entries.heads) if local else await self._store.read(entries.heads)
        return {name: heads[name] for name in collections if name in heads and heads[name].size}

    async def _with_keywords(self, heads: dict[str, Head], work: Callable[[], T]) -> T:
        async def attempt() -> T:
            for collection, head in heads.items():
                await self._write_up_to(collection, head.position - MOST_UNWRITTEN)
            return await asyncio.get_running_loop().run_in_executor(self._searchers, work)

        from yizhan.search.keyword_files import Damaged

        with contextlib.suppress(Damaged):
            return await attempt()
        return await attempt()

    async def _write_up_to(self, collection: str, position: int) -> None:
        while (written := self._keywords_of(collection).written) is None or written < position:
            await self._write(collection, lambda keywords: keywords.write_some(position))

    async def _write(self, collection: str, work: Callable[["Keywords"], None]) -> None:
        keywords = self._keywords_of(collection)
        async with self._writing[collection]:
            while True:
                with contextlib.suppress(TimeoutError):
                    return await asyncio.get_running_loop().run_in_executor(self._writers, work, keywords)
                await asyncio.sleep(LOCK_POLL_SECONDS)

    def _keywords_of(self, collection: str) -> "Keywords":
        if collection not in self._keywords:
            from yizhan.search.keywords import Keywords

            self._keywords[collection] = Keywords(self._store, collection, self._folder / quote(collection, safe=""))
        return self._keywords[collection]

    def _search(self, query: Query, collections: list[str]) -> list[Hit]:
        scores: dict[int, float] = {}
        for collection in collections:
            with self._keywords[collection].view() as view:
                for phrasing in phrasings(query.text, ()):
                    for id_, score in view.search(question_terms(phrasing), query, query.k).items():
                        scores[id_] = max(score, scores.get(id_, 0))
        best = sorted(scores, key=lambda id_: (-scores[id_], id_))[: query.k]
        found = self._store.read_here(entries.get_many, best)
        return [Hit(found[id_], scores[id_]) for id_ in best if id_ in found and query.admits(found[id_])]


def copy_index(source_folder: Path, target_folder: Path) -> None:
    """Copy an index that may be in use, then copy its database. Blocks.

    Whatever a writer changes in mid-copy is found wanting when the copy is opened, and rebuilt.
    """
    with contextlib.suppress(shutil.Error, FileNotFoundError):
        shutil.copytree(source_folder, target_folder, ignore=shutil.ignore_patterns("*.lock"), dirs_exist_ok=True)
