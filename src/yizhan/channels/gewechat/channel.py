"""Messages arrive as callbacks, and go out through the gateway's HTTP API."""

import asyncio
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr, field_validator

from yizhan.channels.context import ChannelContext
from yizhan.channels.gewechat.incoming import event_of
from yizhan.channels.markup import render
from yizhan.channels.signed_in.echoes import EchoFilter
from yizhan.channels.wire import call_json, download, same_secret
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.bodies import object_in
from yizhan.core.channel import Callback, CallbackResponse, Limits, SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "GeWeChat"
CHECK_EVERY = 60.0
ORDINARY_SIZE = 2


class GeWeChatSettings(ChannelSettings):
    token: SecretStr
    """The gateway's token."""
    app_id: str
    """The device id of the logged-in account."""
    callback_secret: SecretStr
    """16 or more letters and digits. GeWeChat signs nothing, so this is the only proof of a callback."""
    public_url: Url | None = None
    """Where the gateway reaches Yizhan. With it, `/hooks/<id>/<callback_secret>` is registered at each start."""
    base_url: Url = "http://127.0.0.1:2531/v2/api"
    """The gateway's API."""
    download_url: Url | None = None
    """Where the gateway serves images. By default `/download` on port 2532 of the same host."""

    @field_validator("callback_secret")
    @classmethod
    def _hard_to_guess(cls, secret: SecretStr) -> SecretStr:
        text = secret.get_secret_value()
        if len(text) < 16 or not (text.isascii() and text.replace("-", "").replace("_", "").isalnum()):
            raise ValueError(Phrase("use 16 or more letters and digits, such as the output of `openssl rand -hex 16`"))
        return secret


class GeWeChat:
    limits = Limits(2000, sends_per_second=0.5, as_person=True)

    def __init__(self, settings: GeWeChatSettings, context: ChannelContext) -> None:
        self._settings = settings
        self._context = context
        self._echoes = EchoFilter(context.inbox)

    async def listen(self) -> None:
        settings = self._settings
        if settings.public_url:
            address = f"{settings.public_url}/hooks/{settings.id}/{settings.callback_secret.get_secret_value()}"
            await self._call("tools/setCallback", {"token": settings.token.get_secret_value(), "callbackUrl": address})
        while True:
            await self.check()
            self._context.inbox.connected()
            await asyncio.sleep(CHECK_EVERY)

    async def callback(self, request: Callback) -> CallbackResponse:
        if not same_secret(request.path.strip("/"), self._settings.callback_secret.get_secret_value()):
            return CallbackResponse(404)
        body = object_in(request.body)
        if body is None:
            return CallbackResponse(400)
        if body.get("Appid", self._settings.app_id) != self._settings.app_id:
            return CallbackResponse(body=b"{}")  # another account on the same gateway
        event = event_of(body, self._context.clock.now())
        if event and (events := await self._echoes.remove_from([event])):
            await self._context.inbox.accept(events)
        return CallbackResponse(body=b"{}")

    async def send(self, reply: Reply) -> str | None:
        if reply.file:
            raise Undeliverable("GeWeChat sends only files that have a public address, so Yizhan sends it none.")
        text, now = render(reply.text, self.limits.dialect), self._context.clock.now()
        await self._echoes.expect(reply.chat, text, now, unread_from=now)
        try:
            # Only the `ats` field notifies people, and it is never sent.
            sent = await self._as_account("message/postText", {"toWxid": reply.chat, "content": text})
        except Undeliverable:
            await self._unless_offline()
            raise
        return str(sent["newMsgId"]) if isinstance(sent, dict) and sent.get("newMsgId") else None

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        if attachment.kind != "image":
            raise Problem("GeWeChat hands over only images.", next_step="Send it as text or as an image.")
        found = await self._as_account("message/downloadImage", {"type": ORDINARY_SIZE, "xml": attachment.ref})
        address = str((found or {}).get("fileUrl") or "")
        if not address.startswith(("http://", "https://")):
            files = self._settings.download_url or f"http://{urlsplit(self._settings.base_url).hostname}:2532/download"
            address = f"{files}/{address.lstrip('/')}"
        return await download(self._context.http, address, platform=PLATFORM, max_bytes=max_bytes)

    async def check(self) -> str:
        if await self._as_account("login/checkOnline", {}) is not True:
            raise SendLater("The WeChat account is offline. Log it in again in GeWeChat.")
        return self._settings.app_id

    async def _unless_offline(self) -> None:
        """Every refusal has the same code, but one that is due to a logout may be tried again."""
        try:
            await self.check()
        except Problem as error:
            raise SendLater(str(error)) from None

    async def _as_account(self, path: str, body: Json) -> Any:
        return await self._call(path, {"appId": self._settings.app_id, **body})

    async def _call(self, path: str, body: Json) -> Any:
        url, headers = f"{self._settings.base_url}/{path}", {"X-GEWE-TOKEN": self._settings.token.get_secret_value()}
        answer = await call_json(self._context.http, "POST", url, platform=PLATFORM, json=body, headers=headers)
        if answer.body.get("ret") != 200:
            reason = f"{answer.body.get('msg') or 'no reason given'} ({answer.body.get('ret') or answer.status})"
            raise Undeliverable(
                "GeWeChat refused {path}: {reason:phrase}.",
                next_step="Check `token` and `app_id`.",
                path=path,
                reason=reason,
            )
        return answer.body.get("data")
