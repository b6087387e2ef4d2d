"""Tells the owners that a database has failed. The outbox is in that database, so this sends past it."""

import asyncio
import contextlib
import logging
import time

from yizhan.core.errors import describe
from yizhan.core.events import Reply
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.db.database import DatabaseDown
from yizhan.db.probe import check_recovered
from yizhan.identity.tables import chats
from yizhan.pipeline.outbox import reply_key
from yizhan.plugin_system.context import Context

LOOK_EVERY = 5.0
REPEAT_AFTER = 3600.0
SEND_SECONDS = 30.0
NOTICE = Phrase("Yizhan may not be answering. {failure}")

log = logging.getLogger(__name__)


async def watch_database(space: Context) -> None:
    store, failed, quiet_until = space.store, asyncio.Event(), 0.0
    loop = asyncio.get_running_loop()
    store.on_failure = lambda: loop.call_soon_threadsafe(failed.set)
    while True:
        if store.failure is None:
            await failed.wait()
        if failure := store.failure:
            log.error("%s", failure)
            # A cluster's gateway gives up its channels when it loses the database.
            if time.monotonic() >= quiet_until and not store.database.shared:
                quiet_until = time.monotonic() + REPEAT_AFTER
                await asyncio.gather(*(_tell(space, owner, failure) for owner in space.settings().people.owners))
        while store.failure:
            await asyncio.sleep(LOOK_EVERY)
            with contextlib.suppress(DatabaseDown):
                await check_recovered(store, LOOK_EVERY)
        failed.clear()
        log.info("The database takes writes again.")


async def _tell(space: Context, owner: str, failure: DatabaseDown) -> None:
    channel_id, _, user = owner.partition(":")
    if space.settings().channel(channel_id) is None or (channel := space.channels.get(channel_id)) is None:
        return
    language, route = space.settings().language, None
    with contextlib.suppress(DatabaseDown):
        chat = await space.store.read(chats.get, owner)
        language, route = chat.language or language, chat.route
    text = NOTICE.say(language, failure=escape(space.secrets.scrub(str(failure))))
    try:
        async with asyncio.timeout(SEND_SECONDS):
            await channel.send(Reply(reply_key(owner, f"alarm:{space.clock.now()}"), user, text, route=route or {}))
    except Exception as error:  # noqa: BLE001 (a channel is supervised here)
        log.warning("%s could not be told of it: %s", owner, describe(error))
