"""What was said while there was no session to resume."""

import json
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from yizhan.channels.catch_up import patiently
from yizhan.channels.checking import skip_malformed
from yizhan.channels.discord.api import PLATFORM, Api, DiscordError
from yizhan.channels.discord.inbound import Inbound, last_snowflake_at
from yizhan.core.channel import Inbox
from yizhan.core.events import Event

NOTE = "direct_chats"
MOST_DIRECT_CHATS = 500
PAGE = 100

log = logging.getLogger(__name__)


class History:
    def __init__(self, api: Api, inbound: Inbound, inbox: Inbox) -> None:
        self._api, self._inbound, self._inbox = api, inbound, inbox
        self._direct_chats: list[str] | None = None

    async def notes_for(self, events: Sequence[Event]) -> dict[str, str]:
        """A bot cannot list its direct chats, so the latest are kept in a note."""
        known = await self._known()
        channels = {event.route["channel"] for event in events if event.route and not event.group}
        if channels <= set(known[-MOST_DIRECT_CHATS // 2 :]):
            return {}
        self._direct_chats = None  # Read again, in case the note is not stored.
        return {NOTE: json.dumps([*(each for each in known if each not in channels), *channels][-MOST_DIRECT_CHATS:])}

    async def said_since(self, since: float) -> AsyncIterator[list[Event]]:
        after = last_snowflake_at(since)
        for channel in [*reversed(await self._known()), *await self._channels_written_in(after)]:
            try:
                async for events in self._messages(channel, after):
                    yield events
            except DiscordError as refusal:
                log.debug("The history of %s could not be read. %s", channel, refusal)

    async def _known(self) -> list[str]:
        if self._direct_chats is None:
            self._direct_chats = list(json.loads(await self._inbox.note(NOTE) or "[]"))
        return self._direct_chats

    async def _channels_written_in(self, after: int) -> list[str]:
        channels = []
        for guild in await self._get("/users/@me/guilds"):
            with suppress(DiscordError):
                channels += await self._get(f"/guilds/{guild['id']}/channels")
                channels += (await self._get(f"/guilds/{guild['id']}/threads/active"))["threads"]
        return [channel["id"] for channel in channels if int(channel.get("last_message_id") or 0) > after]

    async def _messages(self, channel: str, after: int) -> AsyncIterator[list[Event]]:
        while page := await self._get(f"/channels/{channel}/messages", after=after, limit=PAGE):
            events = []
            for message in sorted(page, key=lambda message: int(message["id"])):
                after = int(message["id"])
                with skip_malformed(PLATFORM):
                    events.append(await patiently(partial(self._inbound.message, message)))
            yield list(filter(None, events))
            if len(page) < PAGE:
                return

    async def _get(self, path: str, **params: object) -> Any:
        return await patiently(partial(self._api.get, path, **params))
