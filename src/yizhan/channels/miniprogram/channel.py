"""The chat API under `/hooks/<id>/`, and the sends that feed it."""

import asyncio
import json
import logging
from typing import Literal

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from yizhan.channels.context import ChannelContext
from yizhan.channels.markup import render
from yizhan.channels.miniprogram.mailbox import Mailbox
from yizhan.channels.miniprogram.sessions import LIFETIME, Sessions
from yizhan.channels.miniprogram.uploads import LARGEST, Uploads
from yizhan.channels.miniprogram.wechat import MiniProgramSettings, WeChatApi
from yizhan.channels.wire import too_large
from yizhan.core.channel import Callback, CallbackResponse, Limits
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, Reply
from yizhan.core.json import Json, encode

NOTICE_GAP = 5.0
"""Seconds. The parts of a long message share one notice, as each notice uses up one of the person's acceptances."""

log = logging.getLogger(__name__)


class _Login(BaseModel):
    code: str = Field(min_length=1, max_length=256)


class _Upload(BaseModel):
    kind: Literal["image", "voice", "file"]
    name: str = Field(default="", max_length=255)
    data: Base64Bytes


class _Message(BaseModel):
    id: str = Field(pattern=r"^[\w.-]{1,64}$")
    text: str = Field(default="", max_length=8000)
    file: _Upload | None = None


class _Fetch(BaseModel):
    after: int = Field(default=0, ge=0)
    wait: float = Field(default=0, ge=0, le=50)


class MiniProgram:
    limits = Limits(8000, idempotent=True, files=frozenset({"image", "file"}))

    def __init__(self, settings: MiniProgramSettings, context: ChannelContext) -> None:
        self._settings = settings
        self._inbox, self._clock = context.inbox, context.clock
        self._wechat = WeChatApi(settings, context)
        self._sessions = Sessions(settings.id, settings.app_secret.get_secret_value())
        self._mailbox = Mailbox(context.inbox)
        self._uploads = Uploads(context.inbox)

    async def listen(self) -> None:
        self._inbox.connected()
        await asyncio.Event().wait()

    async def send(self, reply: Reply) -> str:
        text = render(reply.text, self.limits.dialect)
        described = {"file": {"kind": reply.file.kind, "name": reply.file.name}} if reply.file else {}
        shown = {"text": text, "markdown": reply.text, "at": self._clock.now(), **described}
        number = await self._mailbox.put(reply.chat, reply.key, shown, reply.file)
        if reply.reply_to is None:
            await self._announce(reply, reply.file.name if reply.file else text)
        return str(number)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        data = await self._uploads.read(attachment.ref)
        if len(data) > max_bytes:
            raise too_large(max_bytes)
        return data

    async def check(self) -> str:
        await self._wechat.token.get()
        return self._settings.app_id

    async def callback(self, request: Callback) -> CallbackResponse:
        try:
            return await self._route(request)
        except ValidationError as error:
            first = error.errors()[0]
            return _error(400, f"{'.'.join(map(str, first['loc'])) or 'The body'}: {first['msg']}.")

    async def _route(self, request: Callback) -> CallbackResponse:
        wanted = (request.method, *request.path.strip("/").split("/"))
        if wanted == ("POST", "login"):
            return await self._log_in(_Login.model_validate_json(request.body))
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        user = self._sessions.user_of(token, self._clock.now())
        if user is None:
            return _error(401, "The token is missing or has expired. Log in again.")
        match wanted:
            case ("POST", "messages"):
                return await self._take(user, _Message.model_validate_json(request.body))
            case ("GET", "replies"):
                fetch = _Fetch.model_validate(dict(request.query))
                return _json({"replies": await self._mailbox.fetch(user, fetch.after, fetch.wait)})
            case ("GET", "files", number) if number.isdecimal() and len(number) < 19:
                if (data := await self._mailbox.file(user, int(number))) is not None:
                    return CallbackResponse(body=data, content_type="application/octet-stream")
        return _error(404, "There is nothing at this address.")

    async def _log_in(self, login: _Login) -> CallbackResponse:
        try:
            user = await self._wechat.user_of(login.code)
        except Problem as error:
            log.warning("A login to %s failed: %s", self._settings.id, error)
            return _error(503, "WeChat could not confirm the login. Try again shortly.")
        if user is None:
            return _error(401, "The code is wrong, expired or used. Call wx.login again.")
        templates = [self._settings.notice.template] if self._settings.notice else []
        token = self._sessions.issue(user, self._clock.now())
        return _json({"token": token, "expires_in": LIFETIME, "user": user, "templates": templates})

    async def _take(self, user: str, message: _Message) -> CallbackResponse:
        attachments: tuple[Attachment, ...] = ()
        if file := message.file:
            if len(file.data) > LARGEST:
                return _error(413, str(too_large(LARGEST)))
            attachments = (Attachment(file.kind, await self._uploads.keep(user, file.data), file.name),)
        elif not message.text.strip():
            return _error(400, "A message needs text or a file.")
        # The prefix keeps a client from choosing the key of one of our own replies.
        await self._inbox.accept([Event(f"client-{message.id}", user, message.text, attachments=attachments)])
        return _json({}, 202)

    async def _announce(self, reply: Reply, text: str) -> None:
        if self._settings.notice is None:
            return
        name, now = f"announced:{reply.chat}", self._clock.now()
        key, at = json.loads(await self._inbox.note(name) or '["", 0]')
        if key == reply.key or now - at < NOTICE_GAP:
            return
        if await self._wechat.notify(reply.chat, self._settings.notice, text):
            await self._inbox.accept([], notes={name: json.dumps([reply.key, now])})
        else:
            log.info("A message waits unannounced in %s: its reader has not allowed a notice.", self._settings.id)


def _json(body: Json, status: int = 200) -> CallbackResponse:
    return CallbackResponse(status, encode(body))


def _error(status: int, message: str) -> CallbackResponse:
    return _json({"error": message}, status)
