"""Tells the caller of an import, and every console, how far it has got."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.db.store import Store
from yizhan.documents.outline import OnPage
from yizhan.plugins.knowledge.tables import readings
from yizhan.plugins.knowledge.tables.readings import Reading

PUBLISH_SECONDS = 1.0


@frozen
class Progress:
    reading: Reading
    files_read: int = 0
    files: int = 1


OnProgress = Callable[[Progress], None]


@asynccontextmanager
async def reporting(store: Store, clock: Clock, start: Progress, tell: OnProgress | None) -> AsyncIterator[OnPage]:
    """Surrounds the reading and storing of one file. A quick one is never written to the database."""
    reading, finished = start.reading, asyncio.Event()

    def on_page(pages_read: int, pages: int) -> None:
        nonlocal reading
        reading = replace(reading, pages_read=pages_read, pages=pages)
        if tell:
            tell(replace(start, reading=reading))

    async def publish() -> None:
        published = False
        while not finished.is_set():
            try:
                await asyncio.wait_for(finished.wait(), PUBLISH_SECONDS)
            except TimeoutError:
                await store.write(readings.put, reading, clock.now())
                published = True
        if published:
            await store.write(readings.finish, reading.source, clock.now())

    on_page(0, 0)
    publishing = asyncio.create_task(publish())
    try:
        yield on_page
    finally:
        finished.set()
        await publishing
