"""A Feishu bot. Its two modes differ only in how events come in."""

import asyncio
from collections.abc import Sequence
from urllib.parse import quote

from yizhan.channels.cards import Cards
from yizhan.channels.context import ChannelContext
from yizhan.channels.feishu import callbacks, long_connection, outbound
from yizhan.channels.feishu.api import Api
from yizhan.channels.feishu.inbound import Inbound
from yizhan.channels.feishu.settings import FeishuSettings
from yizhan.channels.feishu.streaming import StreamingCards
from yizhan.channels.markup import length
from yizhan.channels.uploads import EVERY_KIND
from yizhan.core.channel import Callback, CallbackResponse, Limits, Members
from yizhan.core.events import Attachment, Reply
from yizhan.core.language import Phrase


class Feishu:
    # A card's request may be 30 KB, and being JSON inside JSON can make a quote or a backslash four bytes.
    limits = Limits(
        max_length=7000,
        unit="bytes",
        dialect="feishu",
        max_tables=3,
        sends_per_second=16,
        chat_interval=0.2,
        group_interval=0.2,
        idempotent=True,
        files=EVERY_KIND,
        voice_format="opus",
        buttons=True,
    )

    def __init__(self, settings: FeishuSettings, context: ChannelContext) -> None:
        self._settings, self._context = settings, context
        self._api = Api(settings, context)
        self._inbound = Inbound(self._api, settings.app_id, context.inbox)
        self._cards = StreamingCards(self._api, Cards(context.inbox)) if settings.streaming else None

    async def listen(self) -> None:
        await self._inbound.bot()
        if self._settings.mode == "socket":
            await long_connection.listen(self._api, self._inbound, self._context)
        else:
            self._context.inbox.connected()
            await asyncio.Event().wait()

    async def callback(self, request: Callback) -> CallbackResponse:
        if self._settings.mode != "webhook":
            return CallbackResponse(404)
        return await callbacks.answer(request, self._settings, self._inbound, self._context.clock.now())

    async def check(self) -> str:
        return Phrase(
            "Feishu bot {app_name}", app_name=(await self._inbound.bot()).get("app_name", self._settings.app_id)
        ).en

    async def members(self, group: str, expected: Sequence[str]) -> Members:
        """Feishu leaves bots out, and a tenant's security settings may cut the list short."""
        path, params = (
            f"/im/v1/chats/{quote(group, safe='')}/members",
            {"member_id_type": "open_id", "page_size": "100"},
        )
        ids: list[str] = []
        while True:
            page = (await self._api.call("GET", path, params=params))["data"]
            ids += [member["member_id"] for member in page["items"]]
            if page.get("trigger_security_conf_limit"):
                return Members(ids, complete=False)
            if not page["has_more"]:
                return Members(ids, complete=len(set(ids)) >= page["member_total"])
            params["page_token"] = page["page_token"]

    async def send(self, reply: Reply) -> str | None:
        if reply.file:
            return await outbound.send_file(self._api, reply, reply.file)
        finished = await self._cards.finish(reply) if self._cards else None
        return finished or await outbound.send_text(self._api, reply)

    @property
    def preview_interval(self) -> float | None:
        return 0.5 if self._cards else None

    async def preview(self, reply: Reply) -> None:
        if self._cards and length(reply.text, self.limits) <= self.limits.max_length:
            await self._cards.show(reply)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        return await self._api.download(attachment, max_bytes)
