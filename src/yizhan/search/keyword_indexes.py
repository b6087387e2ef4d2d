"""Every collection's keyword index, as the event loop sees it: blocking work goes to threads, and locks are awaited."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote

from yizhan.db.store import Store
from yizhan.search.locks import POLL_SECONDS

if TYPE_CHECKING:
    from yizhan.search.keywords import Keywords, KeywordView

T = TypeVar("T")

MOST_UNWRITTEN = 1000
"""Beyond this many changes, a search waits for them to be written to the files."""


class KeywordIndexes:
    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder
        self._keywords: dict[str, Keywords] = {}
        self._writing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._searchers = ThreadPoolExecutor(2, "search")
        self._writers = ThreadPoolExecutor(2, "search-writer")

    async def use(self, positions: Mapping[str, int], work: Callable[[], T]) -> T:
        """Run `work` on a worker thread, where it can `view` these collections as of these positions in their logs."""
        from yizhan.search.keyword_files import IndexDamaged

        with contextlib.suppress(IndexDamaged):
            return await self._use(positions, work)
        return await self._use(positions, work)

    def view(self, collection: str, position: int) -> contextlib.AbstractContextManager["KeywordView"]:
        return self._keywords[collection].view(position)

    async def write_up_to(self, collection: str, position: int) -> None:
        keywords = self._of(collection)

        def write_some() -> None:
            if not keywords.has_written(position):
                keywords.write_some(position)

        while not keywords.has_written(position):
            await self._write(collection, write_some)

    async def rewrite(self, collection: str) -> None:
        while not await self._write(collection, self._of(collection).rewrite):
            continue

    async def close(self) -> None:
        for pool in (self._searchers, self._writers):
            await asyncio.to_thread(pool.shutdown, cancel_futures=True)

    async def _use(self, positions: Mapping[str, int], work: Callable[[], T]) -> T:
        for collection, position in positions.items():
            await self.write_up_to(collection, position - MOST_UNWRITTEN)
        return await asyncio.get_running_loop().run_in_executor(self._searchers, work)

    async def _write(self, collection: str, work: Callable[[], None]) -> bool:
        """False, after a pause, when another process is writing."""
        async with self._writing[collection]:
            with contextlib.suppress(TimeoutError):
                await asyncio.get_running_loop().run_in_executor(self._writers, work)
                return True
        await asyncio.sleep(POLL_SECONDS)
        return False

    def _of(self, collection: str) -> "Keywords":
        if collection not in self._keywords:
            from yizhan.search.keywords import Keywords

            self._keywords[collection] = Keywords(self._store, collection, self._folder / quote(collection, safe=""))
        return self._keywords[collection]
