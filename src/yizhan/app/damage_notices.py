"""Tells people that a damaged database has kept them from an answer. It reads what it can, and writes nothing."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select

from yizhan.app.relay import RemoteChannel
from yizhan.config.settings import BUILT_IN_CHANNELS
from yizhan.core.language import Phrase
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDown
from yizhan.identity.tables import chats
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.access_policy import admit
from yizhan.pipeline.channel_registry import speaks_as_person
from yizhan.pipeline.delivery import Delivery
from yizhan.pipeline.tables import messages
from yizhan.pipeline.unanswered import TOPIC, Unanswered
from yizhan.plugin_system.context import Context

REPEAT_AFTER = 600.0
NOTICE = Phrase("Something went wrong on my side, so I may not be able to answer. Please ask again later.")


async def stored_chat(space: Context, chat: str) -> Chat:
    """Taken for a direct chat if it cannot be read."""
    with suppress(DatabaseDown):
        return await space.store.read(chats.get, chat)
    return Chat(chat, is_group=False)


async def send_notice(space: Context, chat: Chat, text: str) -> bool:
    """Every process hears of damage, and the one that holds the channel sends."""
    if isinstance(space.channels.get(chat.channel), RemoteChannel):
        return False
    [delivery] = space.hooks.provided(Delivery)
    return await delivery.send_unrecorded(chat, text)


class DamageNotices:
    def __init__(self, space: Context) -> None:
        self._space = space
        self._queue: asyncio.Queue[Unanswered] = asyncio.Queue()
        self._quiet_until: dict[str, float] = {}

    def listen(self) -> Callable[[], None]:
        return self._space.store.signals.listen(
            TOPIC, lambda said: self._queue.put_nowait(Unanswered(**json.loads(said)))
        )

    async def tell_those_waiting(self, since: float) -> None:
        """For when the jobs themselves cannot be read, and so no turn fails."""
        with suppress(DatabaseDown):
            for chat in await self._space.store.read(_chats_waiting, since):
                self._queue.put_nowait(Unanswered(chat))

    async def run_forever(self) -> None:
        async with asyncio.TaskGroup() as sends:
            while True:
                sends.create_task(self._tell(await self._queue.get()))

    async def _tell(self, unanswered: Unanswered) -> None:
        space, chat = self._space, await stored_chat(self._space, unanswered.chat)
        if not (unanswered.sender or unanswered.had_reply):
            unanswered = await self._with_sender(unanswered, chat)
        now = space.clock.elapsed()
        if now < self._quiet_until.get(chat.id, now) or not self._may_tell(unanswered, chat):
            return
        self._quiet_until[chat.id] = now + REPEAT_AFTER
        is_group = unanswered.sender != chat.id if unanswered.sender else chat.is_group
        chat = replace(chat, is_group=is_group, route=unanswered.route or chat.route)
        if not await send_notice(space, chat, NOTICE.say(chat.language or space.settings().language)):
            del self._quiet_until[chat.id]

    async def _with_sender(self, unanswered: Unanswered, chat: Chat) -> Unanswered:
        try:
            waiting = await self._space.store.read(messages.waiting, chat.id)
        except DatabaseDown:
            return replace(unanswered, sender="" if chat.is_group else chat.id)
        to_us = (each for each in reversed(waiting) if each.sender == chat.id or each.mentioned)
        asked = next((each for each in to_us if not (each.from_bot or each.injected)), None)
        return replace(unanswered, sender=asked.sender, route=asked.route) if asked else unanswered

    def _may_tell(self, unanswered: Unanswered, chat: Chat) -> bool:
        """A stranger gets no word, as ever. The lists in the database may be unreadable, so the config decides."""
        settings, sender = self._space.settings(), unanswered.sender
        if speaks_as_person(settings, self._space.channels, chat.id) or not (sender or unanswered.had_reply):
            return False
        # A chat has a language once it has been answered.
        if unanswered.had_reply or chat.channel in BUILT_IN_CHANNELS or (chat.language and sender == chat.id):
            return True
        person = Person(sender, "", frozenset([sender]), frozenset(), sender in settings.people.owners, settings.zone)
        channel = settings.channel(chat.channel)
        return channel is not None and admit(person, chat.id, channel.allow) is None


def _chats_waiting(db: Db, since: float) -> list[str]:
    columns = messages.messages.c
    return [
        row.chat
        for row in db.all(select(columns.chat).where(columns.state == "waiting", columns.at <= since).distinct())
    ]
