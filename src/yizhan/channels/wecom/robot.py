"""A WeCom smart robot, over its WebSocket."""

import base64
import hashlib
import json
import logging

from pydantic import SecretStr

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext, ChannelType
from yizhan.channels.heartbeat import heartbeat
from yizhan.channels.markup import length, render
from yizhan.channels.uploads import EVERY_KIND, uploading
from yizhan.channels.wecom import crypto
from yizhan.channels.wecom.buttons import send_buttons
from yizhan.channels.wecom.robot_inbound import event_from
from yizhan.channels.wecom.robot_link import RobotConnection, new_request
from yizhan.channels.wecom.rules import CHAT_INTERVAL, FILE_MIB, PLATFORM, media_type, reason
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.bodies import object_in
from yizhan.core.channel import Limits, SendLater, Undeliverable
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Attachment, File, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PING_SECONDS = 30.0
REPLY_WINDOW_SECONDS = 24 * 3600
GIVE_WAY_SECONDS = 600
CHUNK_BYTES = 512 * 1024

log = logging.getLogger(__name__)


class RobotSettings(ChannelSettings):
    bot_id: str
    """From the robot's API settings."""
    secret: SecretStr
    """From the robot's API settings."""
    name: str = ""
    """The robot's name, to remove its @ from group messages. Without it, a leading or only @word is removed."""
    streaming: bool = False
    """In direct chats, show an answer as it is written."""
    base_url: Url = "wss://openws.work.weixin.qq.com"
    """WeCom's WebSocket."""


class Robot:
    limits = Limits(
        max_length=20480,
        unit="bytes",
        dialect="wecom",
        chat_interval=CHAT_INTERVAL,
        group_interval=CHAT_INTERVAL,
        files=EVERY_KIND,
        buttons=True,
    )

    def __init__(self, settings: RobotSettings, context: ChannelContext) -> None:
        self._settings, self._context = settings, context
        self._link: RobotConnection | None = None
        self._giving_way_until = 0.0

    async def listen(self) -> None:
        # A new connection evicts the old, so two programs that both reconnected at once would do so for ever.
        if self._context.clock.now() < self._giving_way_until:
            raise _evicted()
        async with wire.websocket(self._context.http, self._settings.base_url, platform=PLATFORM) as socket:
            link, subscription = RobotConnection(socket), new_request("aibot_subscribe")
            credentials = {"bot_id": self._settings.bot_id, "secret": self._settings.secret.get_secret_value()}
            await link.tell("aibot_subscribe", subscription, credentials)
            try:
                with heartbeat(link.ping, seconds=PING_SECONDS):
                    while True:
                        frame = await wire.receive(socket, platform=PLATFORM, silence=2.5 * PING_SECONDS)
                        await self._handle(object_in(frame) or {}, link, subscription)
            finally:
                self._link = None
                link.abandon()

    async def check(self) -> str:
        if self._link:
            return Phrase("WeCom robot {bot_id}", bot_id=self._settings.bot_id).en
        return Phrase(
            "WeCom robot {bot_id} (the secret is tried only on connecting, which would evict a running robot)",
            bot_id=self._settings.bot_id,
        ).en

    async def send(self, reply: Reply) -> str | None:
        link, address = self._linked(), {"chatid": reply.chat, "chat_type": 2 if reply.group else 1}
        await self._deliver(link, reply, address)
        await send_buttons(reply, lambda card: link.ask("aibot_send_msg", address | card))
        return None

    async def _deliver(self, link: RobotConnection, reply: Reply, address: Json) -> None:
        if reply.file:
            answer = pushed = await _uploaded(link, reply.file)
        else:
            text = render(reply.text, "wecom")
            answer, pushed = _stream(reply, text, finish=True), {"msgtype": "markdown", "markdown": {"content": text}}
        if request := self._request_answered_by(reply):
            try:
                await link.ask("aibot_respond_msg", answer, request)
            except Undeliverable as refusal:
                # The request may belong to an earlier link, or its stream may have run out of time.
                log.info("Sending a WeCom reply as a new message. %s", refusal)
            else:
                return
        await link.ask("aibot_send_msg", address | pushed)

    @property
    def preview_interval(self) -> float | None:
        return CHAT_INTERVAL if self._settings.streaming else None

    async def preview(self, reply: Reply) -> None:
        text, request = render(reply.text, "wecom"), self._request_answered_by(reply)
        if self._settings.streaming and request and length(text, self.limits) <= self.limits.max_length:
            await self._linked().ask("aibot_respond_msg", _stream(reply, text, finish=False), request)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        if not attachment.ref:
            raise Problem("WeCom gives a robot no sound, only its transcript.", next_step="Say it again, or type it.")
        url, key = json.loads(attachment.ref)
        data = await wire.download(self._context.http, url, platform=PLATFORM, max_bytes=max_bytes + crypto.PADDED_TO)
        try:
            data = crypto.decrypt(key, data) if key else data
        except ValueError:
            raise Problem("The file from WeCom could not be decrypted.", next_step="Send it again.") from None
        if len(data) > max_bytes:
            raise wire.too_large(max_bytes)
        return data

    async def _handle(self, frame: Json, link: RobotConnection, subscription: str) -> None:
        request, body = str((frame.get("headers") or {}).get("req_id")), frame.get("body") or {}
        if frame.get("cmd") == "aibot_msg_callback":
            await self._store(body, request)
        elif frame.get("cmd") == "aibot_event_callback":
            kind = (body.get("event") or {}).get("eventtype")
            if kind == "disconnected_event":
                self._giving_way_until = self._context.clock.now() + GIVE_WAY_SECONDS
                raise _evicted()
            if kind == "template_card_event":
                await self._store(body, request)
        elif request != subscription:
            link.answered(request, frame)
        elif frame.get("errcode") == 0:
            self._link = link
            self._context.inbox.connected()
        else:
            raise Problem(
                "WeCom refused to sign us in: {reason:phrase}.",
                next_step="Check bot_id and secret.",
                reason=reason(frame),
            )

    async def _store(self, body: Json, request: str) -> None:
        try:
            event = event_from(body, request=request, our_name=self._settings.name, now=self._context.clock.now())
        except ValueError as error:
            log.warning("A WeCom message could not be read. %s", describe(error))
            return
        if event:
            await self._context.inbox.accept([event])

    def _linked(self) -> RobotConnection:
        if self._link is None:
            raise SendLater("The link to WeCom is down.")
        return self._link

    def _request_answered_by(self, reply: Reply) -> str | None:
        in_time = self._context.clock.now() < float(reply.route.get("at", 0)) + REPLY_WINDOW_SECONDS
        return reply.route.get("request") if reply.reply_to and in_time else None


def _stream(reply: Reply, text: str, *, finish: bool) -> Json:
    """A stream's id names one message, so the final text replaces its previews with no state on our side."""
    return {"msgtype": "stream", "stream": {"id": reply.key, "content": text, "finish": finish}}


async def _uploaded(link: RobotConnection, file: File) -> Json:
    """The message that shows this file."""
    kind, starts = media_type(file), range(0, len(file.data), CHUNK_BYTES)
    with uploading(file, platform=PLATFORM, mib=FILE_MIB):
        described = {"type": kind, "filename": file.name, "total_size": len(file.data), "total_chunks": len(starts)}
        digest = hashlib.md5(file.data, usedforsecurity=False).hexdigest()
        upload = {"upload_id": (await link.ask("aibot_upload_media_init", {**described, "md5": digest}))["upload_id"]}
        for index, start in enumerate(starts):
            chunk = base64.b64encode(file.data[start : start + CHUNK_BYTES]).decode()
            await link.ask("aibot_upload_media_chunk", {**upload, "chunk_index": index, "base64_data": chunk})
        finished = await link.ask("aibot_upload_media_finish", upload)
    return {"msgtype": kind, kind: {"media_id": finished["media_id"]}}


def _evicted() -> Problem:
    return Problem(
        "Another program connected as this WeCom robot, and WeCom allows only one.",
        next_step="Stop the other one. We connect again {give_way_seconds} minutes after being evicted.",
        give_way_seconds=GIVE_WAY_SECONDS // 60,
    )


CHANNEL = ChannelType(RobotSettings, Robot)
