"""QQ over any of OneBot's transports."""

import asyncio
import base64
import hmac
from collections.abc import Sequence
from contextlib import suppress

from yizhan.channels import wire
from yizhan.channels.checking import skip_malformed
from yizhan.channels.context import ChannelContext
from yizhan.channels.markup import render
from yizhan.channels.onebot.inbound import (
    GROUP_PREFIX,
    event_id,
    events_of,
    forwards_to_fetch,
    message_id,
    replied_to,
    segments_of,
)
from yizhan.channels.onebot.link import PLATFORM
from yizhan.channels.onebot.settings import OneBotSettings
from yizhan.channels.onebot.transports import ForwardWebSocket, HttpApi, Transport, data_of
from yizhan.core.bodies import object_in
from yizhan.core.channel import Callback, CallbackResponse, Limits, Members, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, MediaKind, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

CALL_SECONDS = 60
QUOTE_SECONDS = 2
"""A message is not yet stored while what it quotes is looked up."""

SEGMENTS: dict[MediaKind, str] = {
    "image": "image",
    "sticker": "image",
    "voice": "record",
    "video": "video",
    "file": "file",
}


class OneBot:
    # QQ publishes no limits, and restricts accounts that write faster than a person could.
    limits = Limits(max_length=2000, sends_per_second=2, chat_interval=1, group_interval=2, files=frozenset(SEGMENTS))

    def __init__(self, settings: OneBotSettings, context: ChannelContext) -> None:
        self._settings, self._context = settings, context
        self._transport = _transport(settings, context)
        self._secret = (settings.secret or settings.token).get_secret_value()
        self._unstored: list[Json] = []
        """OneBot never delivers twice, so what was heard outlives its link until it is stored."""
        context.secrets.add(settings.token.get_secret_value())
        context.secrets.add(self._secret)

    async def listen(self) -> None:
        # Storing may need a call's result, which comes through the reader: the two cannot be one task.
        stirred = asyncio.Event()

        def heard(report: Json) -> None:
            self._unstored.append(report)
            stirred.set()

        reading = asyncio.create_task(self._transport.run(heard, self._context.inbox.connected))
        reading.add_done_callback(lambda _: stirred.set())
        try:
            while not reading.done():
                await self._store_heard()
                await stirred.wait()
                stirred.clear()
            await reading
        finally:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)
            await self._store_heard()

    async def callback(self, request: Callback) -> CallbackResponse:
        signature = "sha1=" + hmac.new(self._secret.encode(), request.body, "sha1").hexdigest()
        if self._settings.mode != "post" or not wire.same_secret(request.headers.get("x-signature", ""), signature):
            return CallbackResponse(403)
        report = object_in(request.body) or {}
        # The signature covers no time but the event's own.
        if not wire.is_fresh(str(report.get("time")), self._context.clock.now(), within=3600):
            return CallbackResponse(403)
        if events := await self._events(report):
            await self._context.inbox.accept(events)
        return CallbackResponse(204)  # OneBot would run a body as an action.

    async def send(self, reply: Reply) -> str | None:
        # Always segments: a string would be searched for CQ codes.
        if reply.file:
            file = {"file": "base64://" + base64.b64encode(reply.file.data).decode(), "name": reply.file.name}
            return await self._send(reply, {"type": SEGMENTS[reply.file.kind], "data": file})
        text = {"type": "text", "data": {"text": render(reply.text, "plain")}}
        if reply.group and reply.reply_to:
            with suppress(Undeliverable):  # OneBot forgets old messages, and then cannot quote them.
                return await self._send(reply, {"type": "reply", "data": {"id": message_id(reply.reply_to)}}, text)
        return await self._send(reply, text)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        action, _, name = attachment.ref.partition(":")
        file = {"url": name} if action == "url" else await self._call(action, {"file": name, "out_format": "wav"})
        if encoded := file.get("base64"):
            data = base64.b64decode(encoded)
            if len(data) > max_bytes:
                raise wire.too_large(max_bytes)
            return data
        if not str(file.get("url")).startswith(("http://", "https://")):
            what = Phrase("OneBot gave only a path on its own machine for this file.")
            raise Problem(what, next_step="Turn on `enableLocalFile2Url` in NapCat.")
        return await wire.download(self._context.http, file["url"], platform=PLATFORM, max_bytes=max_bytes)

    async def members(self, group: str, expected: Sequence[str]) -> Members:
        us = str((await self._call("get_login_info", {}))["user_id"])
        asked = {"group_id": int(group.removeprefix(GROUP_PREFIX)), "no_cache": True}
        result = await self._transport.call("get_group_member_list", asked, CALL_SECONDS)
        data_of(result)  # Raises if it was refused.
        listed = [str(member["user_id"]) for member in result["data"]]
        # We are in the group, so a list without us has not finished loading.
        return Members([user for user in listed if user != us], complete=us in listed)

    async def check(self) -> str:
        return await self._transport.check()

    async def _call(self, action: str, params: Json, seconds: float = CALL_SECONDS) -> Json:
        return data_of(await self._transport.call(action, params, seconds))

    async def _send(self, reply: Reply, *segments: Json) -> str | None:
        number = reply.chat.removeprefix(GROUP_PREFIX)
        if not number.isdecimal():
            raise Undeliverable(
                "{chat!r} is not a QQ number.", next_step="Write 20002, or group:70001.", chat=reply.chat
            )
        if number != reply.chat:
            action, address = "send_group_msg", {"group_id": int(number)}
        else:
            action, address = "send_private_msg", {"user_id": int(number)}
            if through := reply.route.get("through"):
                address["group_id"] = int(through)
        sent = await self._call(action, address | {"message": segments})
        return event_id(sent["message_id"], self._context.clock.now()) if "message_id" in sent else None

    async def _store_heard(self) -> None:
        reports = self._unstored[:]
        if events := [event for found in await asyncio.gather(*map(self._events, reports)) for event in found]:
            await self._context.inbox.accept(events)
        del self._unstored[: len(reports)]

    async def _events(self, report: Json) -> list[Event]:
        with skip_malformed(self._settings.id):
            if "message" in report:
                report = report | {"message": segments_of(report["message"])}
            for forward in forwards_to_fetch(report):
                with suppress(Problem):
                    asked = {"id": forward["id"], "message_id": forward["id"]}  # The specification's, and NapCat's.
                    fetched = await self._call("get_forward_msg", asked, QUOTE_SECONDS)
                    forward["content"] = fetched.get("messages") or fetched.get("message")
            earlier: Json = {}
            if quoted := replied_to(report):
                with suppress(Problem, ValueError):
                    earlier = await self._call("get_msg", {"message_id": int(quoted)}, QUOTE_SECONDS)
            return events_of(report, earlier)
        return []


def _transport(settings: OneBotSettings, context: ChannelContext) -> Transport:
    token = settings.token.get_secret_value()
    if settings.mode == "reverse":
        from yizhan.channels.onebot.reverse import ReverseWebSocket  # Only this mode needs aiohttp's server.

        return ReverseWebSocket(settings.host, settings.port, token)
    return (ForwardWebSocket if settings.mode == "forward" else HttpApi)(context.http, settings.address, token)
