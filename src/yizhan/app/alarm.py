"""Tells the owners that a database has failed, and notices when it is well again."""

import asyncio
import logging
import math
from contextlib import ExitStack, suppress

from sqlalchemy import func, select

from yizhan.app.damage_notices import DamageNotices, send_notice, stored_chat
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.db.connection import Db
from yizhan.db.database import RESTORE, DatabaseDamaged, DatabaseDown, check_integrity
from yizhan.db.probe import check_recovered
from yizhan.db.schema import all_tables
from yizhan.db.tables import key_value
from yizhan.pipeline.unanswered import DAMAGE_NOTE
from yizhan.plugin_system.context import Context

LOOK_EVERY = 5.0
REPEAT_AFTER = 3600.0
RETRY_AFTER = 30.0
"""When no owner could be reached."""
STUCK_AFTER = 30.0
"""By this long after damage is found, the chats that it spares have been answered."""
RECHECK_DAMAGE_EVERY = 300.0
"""The check reads the whole database."""
DAMAGE_FOUND = "damage:found"
"""Signalled with the cause, because the process that finds it may hold no channel."""
NOTICE = Phrase("Yizhan may not be answering. {failure}")

log = logging.getLogger(__name__)


async def watch_database(space: Context) -> None:
    def on_damage(cause: str) -> None:
        space.store.note_failure(DatabaseDamaged(Phrase(cause), next_step=RESTORE))

    notices = DamageNotices(space)
    with ExitStack() as listening:
        listening.callback(notices.listen())
        listening.callback(space.store.signals.listen(DAMAGE_FOUND, on_damage))
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(notices.run_forever())
            await Alarm(space, notices).run_forever()


class Alarm:
    def __init__(self, space: Context, notices: DamageNotices) -> None:
        self._space, self._store, self._notices = space, space.store, notices
        self._quiet_until: dict[type[DatabaseDown], float] = {}
        """For each kind of failure, so that damage is reported even just after an outage."""

    async def run_forever(self) -> None:
        store, failed, loop = self._store, asyncio.Event(), asyncio.get_running_loop()
        store.on_failure = lambda: loop.call_soon_threadsafe(failed.set)
        while True:
            with suppress(DatabaseDown):
                noted = await store.read(key_value.get, *DAMAGE_NOTE)
                if noted and store.failure is None:
                    await self._recheck_damage()
            if store.failure is None:
                await failed.wait()
            await self._outlast_outage()
            await self._outlast_damage()
            failed.clear()
            log.info("The database takes writes again.")

    async def _outlast_outage(self) -> None:
        if self._store.failure and not isinstance(self._store.failure, DatabaseDamaged):
            log.error("%s", self._store.failure)
        while (failure := self._store.failure) and not isinstance(failure, DatabaseDamaged):
            # A cluster's gateway gives up its channels when it loses the database.
            if not self._store.database.shared:
                await self._tell_owners(failure)
            await asyncio.sleep(LOOK_EVERY)
            with suppress(DatabaseDown):
                await check_recovered(self._store, LOOK_EVERY)

    async def _outlast_damage(self) -> None:
        if not isinstance(damage := self._store.failure, DatabaseDamaged):
            return
        log.error("%s", damage)
        with suppress(DatabaseDown):
            await self._store.write(Db.signal, DAMAGE_FOUND, damage.what.en)
            await self._store.write(key_value.put, *DAMAGE_NOTE, "found")
        clock = self._space.clock
        found_at, sweep_at = clock.now(), clock.elapsed() + STUCK_AFTER
        recheck_at = clock.elapsed() + RECHECK_DAMAGE_EVERY
        while self._store.failure:
            await self._tell_owners(damage)
            await asyncio.sleep(LOOK_EVERY)
            if clock.elapsed() >= sweep_at:
                sweep_at = math.inf
                await self._notices.tell_those_waiting(found_at)
            if clock.elapsed() >= recheck_at:
                recheck_at = clock.elapsed() + RECHECK_DAMAGE_EVERY
                await self._recheck_damage()

    async def _recheck_damage(self) -> None:
        try:
            await self._store.read(_read_everything)
            await self._store.write(key_value.put, *DAMAGE_NOTE, "")
        except DatabaseDown as failure:
            self._store.failure = self._store.failure or failure
        else:
            self._store.failure = None

    async def _tell_owners(self, failure: DatabaseDown) -> None:
        now = self._space.clock.elapsed()
        if now >= self._quiet_until.get(type(failure), now):
            told = await asyncio.gather(*(self._tell(owner, failure) for owner in self._space.settings().people.owners))
            self._quiet_until[type(failure)] = now + (REPEAT_AFTER if any(told) else RETRY_AFTER)

    async def _tell(self, owner: str, failure: DatabaseDown) -> bool:
        space, settings = self._space, self._space.settings()
        if settings.channel(owner.partition(":")[0]) is None:
            return False
        chat = await stored_chat(space, owner)
        language = chat.language or settings.language
        cause = escape(space.secrets.scrub(failure.phrase.say(language)))
        return await send_notice(space, chat, NOTICE.say(language, failure=cause))


def _read_everything(db: Db) -> None:
    check_integrity(db)
    if db.dialect.name == "postgresql":  # It finds a damaged page only by reading it.
        for table in all_tables(db):
            db.value(select(func.count(table.table_valued())))
