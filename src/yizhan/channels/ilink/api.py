"""Calls to iLink, and the login that they are made with."""

import base64
import json
import secrets
from dataclasses import asdict, field

import aiohttp
from pydantic import SecretStr

from yizhan.channels.wire import call_json
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "WeChat"
LOGIN_NOTE = "login"
WINDOW_SHUT = -2
STALE_LOGIN = -14

_PROTOCOL = (2, 4, 9)
"""The version of Tencent's own client whose protocol this speaks."""


class ILinkSettings(ChannelSettings):
    token: SecretStr | None = None
    """A bot token from elsewhere. One from `yizhan login` comes first."""
    base_url: Url = "https://ilinkai.weixin.qq.com"
    """Where to log in. WeChat then names the address for later calls."""
    cdn_url: Url = "https://novac2c.cdn.weixin.qq.com/c2c"
    """Where files are fetched and uploaded."""


@frozen
class Login:
    token: str = field(repr=False)
    base_url: str
    bot: str = ""
    user: str = ""
    """Who scanned the code."""

    def as_note(self) -> str:
        return json.dumps(asdict(self))


def headers(token: str = "") -> dict[str, str]:
    major, minor, patch = _PROTOCOL
    return {
        "iLink-App-Id": "bot",
        "iLink-App-ClientVersion": str(major << 16 | minor << 8 | patch),
        "AuthorizationType": "ilink_bot_token",
        "X-WECHAT-UIN": base64.b64encode(str(secrets.randbits(32)).encode()).decode(),
        **({"Authorization": f"Bearer {token}"} if token else {}),
    }


async def call(http: aiohttp.ClientSession, login: Login, name: str, body: Json, *, seconds: float = 30) -> Json:
    """The answer, whatever it says: read it with `code_of`."""
    body = {**body, "base_info": {"channel_version": ".".join(map(str, _PROTOCOL)), "bot_agent": "Yizhan"}}
    url = f"{login.base_url}/ilink/bot/{name}"
    answer = await call_json(
        http, "POST", url, platform=PLATFORM, json=body, headers=headers(login.token), seconds=seconds
    )
    if answer.status == 200:
        return answer.body
    return {
        "ret": STALE_LOGIN if answer.status == 401 else answer.status,
        "errmsg": Phrase("an HTTP error").en,
        **answer.body,
    }


def code_of(answer: Json) -> int:
    """Zero for success, where both fields may also be absent."""
    codes = (answer.get("ret"), answer.get("errcode"))
    return STALE_LOGIN if STALE_LOGIN in codes else int(codes[0] or codes[1] or 0)


def refusal(answer: Json) -> str:
    return Phrase(
        "WeChat refused: {errmsg} ({code}).",
        errmsg=answer.get("errmsg") or "no reason given",
        code=code_of(answer),
    ).en
