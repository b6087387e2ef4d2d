"""The config keys and HTTP calls of a WeCom self-built app."""

import re
from collections.abc import Mapping

from pydantic import SecretStr, field_validator

from yizhan.channels import wire
from yizhan.channels.context import Network
from yizhan.channels.uploads import Upload
from yizhan.channels.wecom.rules import PLATFORM, accepted, reason
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.bodies import object_in
from yizhan.core.channel import SendLater
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.language import Phrase

_BAD_TOKEN = (40014, 42001)
_LONGEST_ERROR = 1024


class AppSettings(ChannelSettings):
    corp_id: str
    """From My Company (我的企业)."""
    agent_id: int
    """From the app's page."""
    secret: SecretStr
    """From the app's page."""
    token: SecretStr
    """The Token under Receive Messages (接收消息)."""
    aes_key: SecretStr
    """The EncodingAESKey under Receive Messages (接收消息)."""
    markdown: bool = False
    """Send Markdown messages. Members who read WeCom inside WeChat cannot see them at all."""
    base_url: Url = "https://qyapi.weixin.qq.com"
    """WeCom's API."""

    @field_validator("aes_key")
    @classmethod
    def _is_a_key(cls, key: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[A-Za-z0-9+/]{43}", key.get_secret_value()):
            raise ValueError(Phrase("copy all 43 characters of the app's EncodingAESKey"))
        return key


class AppApi:
    def __init__(self, settings: AppSettings, context: Network) -> None:
        self._settings, self._context = settings, context
        self.tokens = wire.TokenCache(self._fetch_token, context.clock, context.secrets)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        for _ in range(2):
            token = await self.tokens.get()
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
            self.tokens.drop(token)
        raise Problem("WeCom did not give the file: {reason:phrase}.", next_step="Send it again.", reason=reason(error))

    async def call(
        self, method: str, path: str, body: Json | Upload | None = None, params: Mapping[str, str] | None = None
    ) -> Json:
        answer = await self.tokens.use(
            lambda token: self._request(method, path, body, {**(params or {}), "access_token": token}),
            stale=lambda answer: answer.get("errcode") in _BAD_TOKEN,
            platform=PLATFORM,
        )
        return accepted(answer)

    async def _fetch_token(self) -> tuple[str, float]:
        params = {"corpid": self._settings.corp_id, "corpsecret": self._settings.secret.get_secret_value()}
        issued = await self._request("GET", "gettoken", None, params)
        if not issued.get("access_token"):
            raise SendLater(
                "WeCom refused to sign us in: {reason:phrase}. Check corp_id and secret.", reason=reason(issued)
            )
        return issued["access_token"], issued["expires_in"]

    async def _request(self, method: str, path: str, body: Json | Upload | None, params: Mapping[str, str]) -> Json:
        json, form = (None, body.form()) if isinstance(body, Upload) else (body, None)
        answer = await wire.call_json(
            self._context.http, method, self._url(path), platform=PLATFORM, json=json, data=form, params=params
        )
        return answer.body

    def _url(self, path: str) -> str:
        return f"{self._settings.base_url}/cgi-bin/{path}"
