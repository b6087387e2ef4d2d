"""Answers inside a message's reply window, speaks first where QQ allows that, and otherwise waits for the person."""

import asyncio
import base64
import re
from urllib.parse import quote

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.markup import render
from yizhan.channels.qqbot import api, webhook
from yizhan.channels.qqbot.api import PLATFORM, Api, QQBotSettings, QQError
from yizhan.channels.qqbot.gateway import Gateway
from yizhan.channels.qqbot.inbound import GROUP_PREFIX
from yizhan.channels.uploads import is_native, uploading
from yizhan.core.channel import Callback, CallbackResponse, Limits, WindowShut
from yizhan.core.events import Attachment, File, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

FILE_MIB = 20
UPLOAD_SECONDS = 100

_TEXT, _MEDIA = 0, 7
_PICTURE, _VIDEO, _FILE = 1, 2, 4
_DOT_IN_ADDRESS = re.compile(r"(?<=[A-Za-z0-9])\.(?=[A-Za-z]{2})")


class QQBot:
    limits = Limits(
        2000,
        dialect="inert",
        sends_per_second=5,
        chat_interval=1,
        group_interval=3,
        files=frozenset({"image", "video", "file"}),
    )

    def __init__(self, settings: QQBotSettings, context: ChannelContext) -> None:
        self._settings, self._context = settings, context
        self._api = Api(settings, context)

    async def listen(self) -> None:
        if self._settings.mode == "websocket":
            await Gateway(self._settings, self._api, self._context).listen()
        else:
            await self.check()
            self._context.inbox.connected()
            await asyncio.Event().wait()

    async def callback(self, request: Callback) -> CallbackResponse:
        if self._settings.mode != "webhook":
            return CallbackResponse(404)
        return await webhook.answer(request, self._settings, self._context)

    async def check(self) -> str:
        # Unlike fetching a token, this also fails from an address that is not on the bot's allow list.
        return Phrase("QQ bot {username}", username=(await self._api.call("GET", "/users/@me"))["username"]).en

    async def send(self, reply: Reply) -> str | None:
        openid = reply.chat.removeprefix(GROUP_PREFIX)
        chat = f"/v2/{'users' if openid == reply.chat else 'groups'}/{quote(openid, safe='')}"
        if reply.file:
            return await self._post(chat, reply, {"msg_type": _MEDIA, "media": await self._upload(chat, reply.file)})
        text = render(reply.text, self.limits.dialect)
        try:
            return await self._post(chat, reply, {"msg_type": _TEXT, "content": text})
        except QQError as refusal:
            if refusal.code not in api.LINK_REFUSED:
                raise
        # QQ refuses addresses that it has not approved, and takes even "leave.md" for one.
        return await self._post(chat, reply, {"msg_type": _TEXT, "content": _DOT_IN_ADDRESS.sub("[.]", text)})

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        return await wire.download(self._context.http, attachment.ref, platform=PLATFORM, max_bytes=max_bytes)

    async def _post(self, chat: str, reply: Reply, message: Json) -> str | None:
        """QQ is left to judge the reply window, as its length and its number of replies keep changing."""
        if asked := reply.route.get("message"):
            # QQ drops a second reply with the same number, so a resend shows once.
            answering = {"msg_id": asked, "msg_seq": int(reply.key, 16) % 10**8 + 1}
            try:
                return (await self._api.call("POST", f"{chat}/messages", message | answering)).get("id")
            except QQError as refusal:
                if refusal.code == api.REPEAT:
                    return None
                if refusal.code not in api.REPLY_WINDOW_SHUT:
                    raise
        try:
            return (await self._api.call("POST", f"{chat}/messages", message)).get("id")
        except QQError as refusal:
            if refusal.code in api.CANNOT_SPEAK_FIRST:
                raise WindowShut(refusal.what) from None
            raise

    async def _upload(self, chat: str, file: File) -> Json:
        kind = _FILE
        if file.kind == "image" and is_native(file, "png", "jpeg", mib=FILE_MIB):
            kind = _PICTURE
        elif file.kind == "video" and is_native(file, "mp4", mib=FILE_MIB):
            kind = _VIDEO
        with uploading(file, platform=PLATFORM, mib=FILE_MIB):
            body = {"file_type": kind, "file_data": base64.b64encode(file.data).decode(), "srv_send_msg": False}
            named = {"file_name": file.name} if kind == _FILE else {}
            uploaded = await self._api.call("POST", f"{chat}/files", body | named, seconds=UPLOAD_SECONDS)
        return {"file_info": uploaded["file_info"]}
