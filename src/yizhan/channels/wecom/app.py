"""A WeCom self-built app: encrypted callbacks in, the message API out."""

import asyncio
from collections.abc import Mapping

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext, ChannelType
from yizhan.channels.markup import render
from yizhan.channels.uploads import EVERY_KIND, Upload, uploading
from yizhan.channels.wecom import crypto
from yizhan.channels.wecom.app_api import AppApi, AppSettings
from yizhan.channels.wecom.app_inbound import event_from, fields_of
from yizhan.channels.wecom.buttons import send_buttons
from yizhan.channels.wecom.rules import CHAT_INTERVAL, FILE_MIB, PLATFORM, media_type
from yizhan.core.channel import Callback, CallbackResponse, Dialect, Limits, Undeliverable
from yizhan.core.events import Attachment, File, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase


class App:
    def __init__(self, settings: AppSettings, context: ChannelContext) -> None:
        self._settings, self._context = settings, context
        dialect: Dialect = "wecom" if settings.markdown else "inert"
        self.limits = Limits(
            2048, unit="bytes", dialect=dialect, chat_interval=CHAT_INTERVAL, files=EVERY_KIND, buttons=True
        )
        self._api = AppApi(settings, context)

    async def listen(self) -> None:
        await self._api.tokens.get()
        self._context.inbox.connected()
        await asyncio.Event().wait()

    async def check(self) -> str:
        # Unlike fetching a token, this also fails for a wrong agent_id or an untrusted address.
        agent = await self._api.call("GET", "agent/get", params={"agentid": str(self._settings.agent_id)})
        return Phrase("WeCom app {name}", name=agent.get("name", self._settings.agent_id)).en

    async def callback(self, request: Callback) -> CallbackResponse:
        try:
            if request.method == "GET":
                # Base64 has no spaces: they are plus signs that came unescaped.
                echo = self._opened(request.query.get("echostr", "").replace(" ", "+"), request.query)
                return CallbackResponse(body=echo, content_type="text/plain")
            fields = fields_of(self._opened(fields_of(request.body).get("Encrypt", ""), request.query))
        except ValueError:
            return CallbackResponse(403, content_type="text/plain")
        if event := event_from(fields):
            await self._context.inbox.accept([event])
        return CallbackResponse(content_type="text/plain")

    async def send(self, reply: Reply) -> str | None:
        # WeCom reads the recipient as a list, in which "@all" is the whole company.
        if reply.group or "|" in reply.chat or reply.chat.strip().startswith("@"):
            raise Undeliverable("A WeCom app writes to one member at a time, and {chat!r} is not one.", chat=reply.chat)
        if reply.file:
            message = await self._uploaded(reply.file)
        else:
            kind = "markdown" if self._settings.markdown else "text"
            message = {"msgtype": kind, kind: {"content": render(reply.text, self.limits.dialect)}}
        address = {"touser": reply.chat, "agentid": self._settings.agent_id}
        sent = await self._api.call("POST", "message/send", address | message)
        if sent.get("invaliduser") or sent.get("unlicenseduser"):
            raise Undeliverable(
                "WeCom did not deliver to {chat}.",
                next_step="Check that they are a licensed member, and that the app is visible to them.",
                chat=reply.chat,
            )
        await send_buttons(reply, lambda card: self._api.call("POST", "message/send", address | card))
        return sent.get("msgid")

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        return await self._api.download(attachment, max_bytes=max_bytes)

    def _opened(self, encrypted: str, query: Mapping[str, str]) -> bytes:
        """Raises ValueError unless WeCom signed this for our app a moment ago."""
        settings, timestamp = self._settings, query.get("timestamp", "")
        expected = crypto.signature(settings.token.get_secret_value(), timestamp, query.get("nonce", ""), encrypted)
        if not wire.same_secret(query.get("msg_signature", ""), expected):
            raise ValueError("the signature is wrong")
        if not wire.is_fresh(timestamp, self._context.clock.now()):
            raise ValueError("the signature is old")
        return crypto.open_message(settings.aes_key.get_secret_value(), encrypted, receiver=settings.corp_id)

    async def _uploaded(self, file: File) -> Json:
        """The message that shows this file."""
        kind = media_type(file)
        with uploading(file, platform=PLATFORM, mib=FILE_MIB):
            uploaded = await self._api.call("POST", "media/upload", Upload("media", file), {"type": kind})
        return {"msgtype": kind, kind: {"media_id": uploaded["media_id"]}}


CHANNEL = ChannelType(AppSettings, App)
