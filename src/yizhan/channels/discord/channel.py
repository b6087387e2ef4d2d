"""The link to Discord."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

from yizhan.channels import wire
from yizhan.channels.cards import Cards, EditedPreviews
from yizhan.channels.catch_up import CatchUp
from yizhan.channels.checking import skip_malformed
from yizhan.channels.context import ChannelContext
from yizhan.channels.discord.api import PLATFORM, READS_CONTENT, Api, DiscordError
from yizhan.channels.discord.gateway import Gateway
from yizhan.channels.discord.history import History
from yizhan.channels.discord.inbound import Inbound
from yizhan.channels.discord.members import VIEW_CHANNEL, find_members
from yizhan.channels.discord.outbound import Outbound
from yizhan.channels.discord.settings import DiscordSettings
from yizhan.channels.markup import split
from yizhan.channels.uploads import EVERY_KIND
from yizhan.core.channel import Limits, Members
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

SEND_MESSAGES, ATTACH_FILES, READ_HISTORY, SEND_IN_THREADS = 1 << 11, 1 << 15, 1 << 16, 1 << 38
PERMISSIONS = VIEW_CHANNEL | SEND_MESSAGES | ATTACH_FILES | READ_HISTORY | SEND_IN_THREADS
INVITATION = "https://discord.com/oauth2/authorize?client_id={id}&scope=bot&permissions={permissions}"
ACKNOWLEDGE_SECONDS = 3

log = logging.getLogger(__name__)


class Discord:
    # A nonce hides a repeat for only a few minutes, which is too short to count as idempotent.
    limits = Limits(
        max_length=2000,
        unit="utf16",
        dialect="discord",
        sends_per_second=25,
        chat_interval=1,
        group_interval=1,
        files=EVERY_KIND,
        buttons=True,
    )

    def __init__(self, settings: DiscordSettings, context: ChannelContext) -> None:
        self._id, self._http = settings.id, context.http
        self._api = Api(settings, context)
        self._inbound, self._outbound, self._catch_up = Inbound(self._api), Outbound(self._api), CatchUp(context)
        self._history = History(self._api, self._inbound, context.inbox)
        self._gateway = Gateway(self._api, context, self._catch_up, self._history.said_since, self._store)
        self._previews = EditedPreviews(Cards(context.inbox), self._outbound.post_preview, self._outbound.edit)
        self.preview_interval = 1.2 if settings.streaming else None

    async def listen(self) -> None:
        await self._gateway.listen()

    async def check(self) -> str:
        me, application = await self._api.get("/users/@me"), await self._api.get("/applications/@me")
        notes = []
        if not application.get("flags", 0) & READS_CONTENT:
            notes.append(Phrase("Message Content Intent is off: in servers it hears only mentions").en)
        if not await self._api.get("/users/@me/guilds", limit=1):
            invitation = INVITATION.format(id=application["id"], permissions=PERMISSIONS)
            notes.append(Phrase("it is in no server yet: add it at {invitation} ", invitation=invitation).en)
        match notes:
            case [note]:
                return Phrase("@{username} ({note:phrase})", username=me["username"], note=note).en
            case [note, more]:
                both = Phrase("@{username} ({note:phrase}) ({more:phrase})", username=me["username"])
                return both.filled(note=note, more=more).en
        return f"@{me['username']}"

    async def send(self, reply: Reply) -> str:
        return await self._previews.finish(reply) or await self._outbound.post(reply)

    async def typing(self, reply: Reply) -> None:
        await self._outbound.typing(reply)

    async def preview(self, reply: Reply) -> None:
        if len(split(reply.text, self.limits)) == 1:
            await self._previews.show(reply)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        return await wire.download(self._http, attachment.ref, platform=PLATFORM, max_bytes=max_bytes)

    async def members(self, group: str, expected: Sequence[str]) -> Members:
        return await find_members(self._api, group, bot=await self._inbound.us())

    async def _store(self, name: str, data: Json) -> None:
        """Trouble that may pass is left to drop the link, since resuming brings the event again."""
        events: list[Event] = []
        try:
            with skip_malformed(self._id):
                events = await self._inbound.events(name, data)
        except DiscordError as refusal:
            log.warning("%s: skipped a message whose channel cannot be seen. %s", self._id, refusal)
        if events:
            await self._catch_up.accept(events, await self._history.notes_for(events))
        if events and events[0].kind == "press":
            with suppress(Problem, TimeoutError):
                async with asyncio.timeout(ACKNOWLEDGE_SECONDS):
                    await self._outbound.acknowledge(data, events[0])
