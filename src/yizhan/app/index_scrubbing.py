"""Takes deleted words out of the search indexes: this home's, and those of every other home of a cluster."""

import asyncio
from uuid import uuid4

from yizhan.db.connection import Db
from yizhan.db.tables import key_value
from yizhan.pipeline.scrubbing import NOTES
from yizhan.plugin_system.context import Context
from yizhan.search.tables import entries

SCRUBBED = "indexes-scrubbed"
"""The name of the signal, and of the stamp that the database and each home keep of their latest scrub."""


async def scrub_indexes(space: Context) -> None:
    stamp = uuid4().hex

    def tell_others(db: Db) -> None:
        key_value.put(db, NOTES, SCRUBBED, stamp)
        db.signal(SCRUBBED)

    await _scrub_here(space, stamp)
    if space.store.database.shared:
        await space.store.write(tell_others)


async def follow_scrubs(space: Context) -> None:
    """A machine that was down catches up when it starts."""
    told, file = asyncio.Event(), space.folder / SCRUBBED
    stop_listening = space.store.signals.watch(SCRUBBED, told.set)
    try:
        while True:
            told.clear()
            stamp = await space.store.read(key_value.get, NOTES, SCRUBBED)
            if stamp and stamp != await asyncio.to_thread(lambda: file.exists() and file.read_text()):
                await _scrub_here(space, stamp)
            await told.wait()
    finally:
        stop_listening()


async def _scrub_here(space: Context, stamp: str) -> None:
    for collection in await space.store.read(entries.heads):
        if collection != entries.DOCUMENTS:
            await space.index.scrub(collection)
    if space.store.database.shared:
        await asyncio.to_thread((space.folder / SCRUBBED).write_text, stamp)
