"""A WeCom self-built app: encrypted callbacks in, the message API out."""

import asyncio
import re
from collections.abc import Mapping

from pydantic import SecretStr, field_validator

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext, ChannelType
from yizhan.channels.markup import render
from yizhan.channels.uploads import EVERY_KIND, Upload, uploading
from yizhan.channels.wecom import crypto
from yizhan.channels.wecom.app_inbound import event_from, fields_of
from yizhan.channels.wecom.buttons import send_buttons
from yizhan.channels.wecom.rules import CHAT_INTERVAL, FILE_MIB, PLATFORM, accepted, media_type, reason
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.bodies import object_in
from yizhan.core.channel import Callback, CallbackResponse, Dialect, Limits, SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, File, Reply
from yizhan.core.json import Json

_BAD_TOKEN = (40014, 42001)
_LONGEST_ERROR = 1024


class AppSettings(ChannelSettings):
    corp_id: str
    agent_id: int
    secret: SecretStr
    token: SecretStr
    aes_key: SecretStr
    markdown: bool = False
    """Members who read WeCom inside WeChat cannot see a Markdown message at all."""
    base_url: Url = "https://qyapi.weixin.qq.com"

    @field_validator("aes_key")
    @classmethod
    def _is_a_key(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[A-Za-z0-9+/]{43}", key.get_secret_value()):
            raise ValueError("copy all 43 characters of the app's EncodingAESKey")
        return key


class App:
    def __init__(self, settings: AppSettings, context: ChannelContext) -> None:
        self._settings, self._context = settings, context
        dialect: Dialect = "wecom" if settings.markdown else "inert"
        self.limits = Limits(
            2048, unit="bytes", dialect=dialect, chat_interval=CHAT_INTERVAL, files=EVERY_KIND, buttons=True
        )
        self._tokens = wire.TokenCache(self._fetch_token, context.clock, context.secrets)

    async def listen(self) -> None:
        await self._tokens.get()
        self._context.inbox.connected()
        await asyncio.Event().wait()

    async def check(self) -> str:
        # Unlike fetching a token, this also fails for a wrong agent_id or an untrusted address.
        agent = await self._call("GET", "agent/get", params={"agentid": str(self._settings.agent_id)})
        return f"WeCom app {agent.get('name', self._settings.agent_id)}"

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
            raise Undeliverable(f"A WeCom app writes to one member at a time, and {reply.chat!r} is not one.")
        if reply.file:
            message = await self._uploaded(reply.file)
        else:
            kind = "markdown" if self._settings.markdown else "text"
            message = {"msgtype": kind, kind: {"content": render(reply.text, self.limits.dialect)}}
        address = {"touser": reply.chat, "agentid": self._settings.agent_id}
        sent = await self._call("POST", "message/send", address | message)
        if sent.get("invaliduser") or sent.get("unlicenseduser"):
            raise Undeliverable(
                f"WeCom did not deliver to {reply.chat}.",
                next_step="Check that they are a licensed member, and that the app is visible to them.",
            )
        await send_buttons(reply, lambda card: self._call("POST", "message/send", address | card))
        return sent.get("msgid")

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        for _ in range(2):
            token = await self._tokens.get()
            params = {"access_token": token, "media_id": attachment.ref}
            data = await wire.download(
                self._context.http, self._url("media/get"), platform=PLATFORM, max_bytes=max_bytes, params=params
            )
            # An error comes as HTTP 200 too, in the file's place.
            error = (object_in(data) if len(data) < _LONGEST_ERROR else None) or {}
            if not (error.get("errcode") and "errmsg" in error):
                return data
            if error["errcode"] not in _BAD_TOKEN:
                break
            self._tokens.drop(token)
        raise Problem(f"WeCom did not give the file: {reason(error)}.", next_step="Send it again.")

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
            uploaded = await self._call("POST", "media/upload", Upload("media", file), {"type": kind})
        return {"msgtype": kind, kind: {"media_id": uploaded["media_id"]}}

    async def _call(
        self, method: str, path: str, body: Json | Upload | None = None, params: Mapping[str, str] | None = None
    ) -> Json:
        answer = await self._tokens.use(
            lambda token: self._request(method, path, body, {**(params or {}), "access_token": token}),
            stale=lambda answer: answer.get("errcode") in _BAD_TOKEN,
            platform=PLATFORM,
        )
        return accepted(answer)

    async def _fetch_token(self) -> tuple[str, float]:
        params = {"corpid": self._settings.corp_id, "corpsecret": self._settings.secret.get_secret_value()}
        issued = await self._request("GET", "gettoken", None, params)
        if not issued.get("access_token"):
            raise SendLater(f"WeCom refused to sign us in: {reason(issued)}. Check corp_id and secret.")
        return issued["access_token"], issued["expires_in"]

    async def _request(self, method: str, path: str, body: Json | Upload | None, params: Mapping[str, str]) -> Json:
        json, form = (None, body.form()) if isinstance(body, Upload) else (body, None)
        answer = await wire.call_json(
            self._context.http, method, self._url(path), platform=PLATFORM, json=json, data=form, params=params
        )
        return answer.body

    def _url(self, path: str) -> str:
        return f"{self._settings.base_url}/cgi-bin/{path}"


CHANNEL = ChannelType(AppSettings, App)
