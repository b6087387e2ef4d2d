"""The link to Telegram."""

import asyncio
import hmac
from collections.abc import Sequence
from contextlib import suppress

from yizhan.channels import wire
from yizhan.channels.checking import MALFORMED, skip_malformed
from yizhan.channels.context import ChannelContext
from yizhan.channels.markup import render, split
from yizhan.channels.telegram import outbound
from yizhan.channels.telegram.api import BotApi, TelegramError
from yizhan.channels.telegram.inbound import Bot, event_of, press_of
from yizhan.channels.telegram.members import find_members
from yizhan.channels.telegram.settings import TelegramSettings
from yizhan.channels.telegram.supergroups import Supergroups
from yizhan.core.bodies import object_in
from yizhan.core.channel import Callback, CallbackResponse, Limits, Members
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

POLL_SECONDS = 30
POLL_GRACE_SECONDS = 15
"""A poll that outlasts its time by this much is a silent link."""

UPDATES = ("message", "edited_message", "callback_query")


class Telegram:
    limits = Limits(
        max_length=4096,
        unit="utf16",
        dialect="telegram",
        sends_per_second=30,
        chat_interval=1,
        group_interval=3,
        files=frozenset(outbound.FIELDS),
        buttons=True,
    )

    def __init__(self, settings: TelegramSettings, context: ChannelContext) -> None:
        token = settings.token.get_secret_value()
        self._settings = settings
        self._inbox = context.inbox
        self._api = BotApi(context.http, settings.base_url, token)
        self._supergroups = Supergroups(context.inbox)
        self._webhook_secret = hmac.new(token.encode(), b"webhook", "sha256").hexdigest()
        self._bot: Bot | None = None
        context.secrets.add(token)
        context.secrets.add(self._webhook_secret)

    async def listen(self) -> None:
        await self._identity()
        if self._settings.webhook_url:
            hook = {"url": self._settings.webhook_url, "secret_token": self._webhook_secret}
            await self._api.call("setWebhook", hook | {"allowed_updates": UPDATES})
            self._inbox.connected()
            await asyncio.Event().wait()
        updates = await self._poll({"timeout": 0, "allowed_updates": UPDATES})
        self._inbox.connected()
        while True:
            request = {"timeout": POLL_SECONDS}
            # An offset confirms a stored batch and is then forgotten: after a quiet week ids restart, perhaps lower.
            if updates:
                await self._accept(updates)
                request["offset"] = updates[-1]["update_id"] + 1
            updates = await self._poll(request)

    async def callback(self, request: Callback) -> CallbackResponse:
        proof = request.headers.get("x-telegram-bot-api-secret-token", "")
        if not (self._settings.webhook_url and wire.same_secret(proof, self._webhook_secret)):
            return CallbackResponse(403)
        if (update := object_in(request.body)) is None:
            return CallbackResponse(400)
        await self._accept([update])
        return CallbackResponse()

    async def send(self, reply: Reply) -> str:
        try:
            return await outbound.deliver(self._api, reply, await self._chat_of(reply))
        except TelegramError as refusal:
            if not refusal.moved_to:
                raise
            await self._supergroups.moved(reply.chat, refusal.moved_to)
        return await outbound.deliver(self._api, reply, await self._chat_of(reply))

    async def typing(self, reply: Reply) -> None:
        address = outbound.address(reply, await self._chat_of(reply))
        await self._api.call("sendChatAction", address | {"action": "typing"}, seconds=5)

    @property
    def preview_interval(self) -> float | None:
        return 1.0 if self._settings.streaming else None

    async def preview(self, reply: Reply) -> None:
        if not reply.group and (parts := split(reply.text, self.limits)):
            text = render(parts[-1], "telegram")
            draft = {"draft_id": int(reply.key[:7], 16) + 1, "text": text, "parse_mode": "HTML"}
            await self._api.call("sendMessageDraft", outbound.address(reply, reply.chat) | draft, seconds=5)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        return await self._api.download(attachment.ref, max_bytes=max_bytes)

    async def members(self, group: str, expected: Sequence[str]) -> Members:
        chat, bot = await self._supergroups.present_id(group), await self._identity()
        return await find_members(self._api, chat, expected, bot=bot.id)

    async def check(self) -> str:
        me = await self._api.call("getMe", {})
        if me.get("can_read_all_group_messages"):
            return f"@{me['username']}"
        return Phrase(
            "@{username} (privacy mode is on: in groups it hears only commands and replies to it)",
            username=me["username"],
        ).en

    async def _identity(self) -> Bot:
        if self._bot is None:
            me = await self._api.call("getMe", {})
            self._bot = Bot(me["id"], me["username"])
        return self._bot

    async def _chat_of(self, reply: Reply) -> str:
        return await self._supergroups.present_id(reply.chat) if reply.group else reply.chat

    async def _poll(self, request: Json) -> list[Json]:
        seconds = request["timeout"] + POLL_GRACE_SECONDS
        try:
            updates: list[Json] = await self._api.call("getUpdates", request, seconds=seconds)
        except TelegramError as refusal:
            if refusal.code != 409:
                raise
            if "deleteWebhook" not in refusal.description:
                what = Phrase("Another program is receiving this Telegram bot's messages.")
                raise Problem(what, next_step="Stop it, or give this channel a bot of its own.") from None
            await self._api.call("deleteWebhook", {})
            updates = await self._api.call("getUpdates", request, seconds=seconds)
        return updates

    async def _accept(self, updates: Sequence[Json]) -> None:
        bot = await self._identity()
        events = []
        for update in updates:
            with skip_malformed(self._settings.id):
                if event := await self._event(update, bot):
                    events.append(event)
        if events:
            await self._inbox.accept(events)
        for update in updates:
            with suppress(Problem, *MALFORMED):
                if "callback_query" in update:
                    await outbound.acknowledge(self._api, update["callback_query"])

    async def _event(self, update: Json, bot: Bot) -> Event | None:
        query = update.get("callback_query", {})
        message = update.get("message") or update.get("edited_message") or query.get("message")
        if message is None:
            return None
        chat = str(message["chat"]["id"])
        if "migrate_to_chat_id" in message or "migrate_from_chat_id" in message:
            old, new = message.get("migrate_from_chat_id", chat), message.get("migrate_to_chat_id", chat)
            await self._supergroups.moved(old, new)
        group = None if message["chat"]["type"] == "private" else await self._supergroups.first_id(chat)
        if query:
            return press_of(query, group=group)
        return event_of(message, bot, group=group, edited="message" not in update)
