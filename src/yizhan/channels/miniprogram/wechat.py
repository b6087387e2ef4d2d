"""What is asked of WeChat's own servers: who a login code belongs to, and subscribe messages."""

from datetime import datetime, timedelta, timezone
from typing import Literal

from pydantic import Field, SecretStr

from yizhan.channels.context import ChannelContext
from yizhan.channels.wire import TokenCache, call_json
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Section, Url
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "WeChat"
LONGEST_THING = 20

_BAD_CODE = (40029, 40163)
_BUSY = (-1, 45009, 45011)
_STALE_TOKEN = (40001, 40014, 42001)
_NOT_SUBSCRIBED = 43101
_BEIJING = timezone(timedelta(hours=8))


class Notice(Section):
    template: str
    """The template's id."""
    data: dict[str, str] = Field(default={"thing1": "{text}"})
    """The template's fields. `{text}` is the start of the message, and `{time}` is now in Beijing."""
    page: str = "pages/chat/chat"
    """The page that a tap opens."""
    state: Literal["developer", "trial", "formal"] = "formal"
    """The version of the mini program that a tap opens."""


class MiniProgramSettings(ChannelSettings):
    app_id: str
    """The mini program's AppID."""
    app_secret: SecretStr = Field(min_length=1)
    """Its AppSecret. Changing it logs every client out."""
    notice: Notice | None = None
    """The subscribe message that announces what Yizhan says first, such as a reminder."""
    base_url: Url = "https://api.weixin.qq.com"
    """WeChat's API."""


class WeChatApi:
    def __init__(self, settings: MiniProgramSettings, context: ChannelContext) -> None:
        self._settings = settings
        self._context = context
        self.token = TokenCache(self._fetch_token, context.clock, context.secrets)

    async def user_of(self, code: str) -> str | None:
        """None for a code that is wrong, expired or used. The session key is not needed, and is dropped."""
        answer = await self._as_app("sns/jscode2session", {"js_code": code, "grant_type": "authorization_code"})
        if answer.get("openid"):
            return str(answer["openid"])
        if answer.get("errcode") in _BAD_CODE:
            return None
        raise _refusal(answer, "Check `app_id` and `app_secret`.")

    async def notify(self, user: str, notice: Notice, text: str) -> bool:
        """False if the person has not allowed one more notice."""
        slots = {"{time}": f"{datetime.fromtimestamp(self._context.clock.now(), _BEIJING):%Y-%m-%d %H:%M}"}
        slots["{text}"] = " ".join(text.split())
        body = {
            "touser": user,
            "template_id": notice.template,
            "page": notice.page,
            "miniprogram_state": notice.state,
            "data": {name: {"value": _filled(name, value, slots)} for name, value in notice.data.items()},
        }
        answer = await self._send(body)
        if answer.get("errcode") in _STALE_TOKEN:
            answer = await self._send(body)
        if answer.get("errcode") not in (0, _NOT_SUBSCRIBED):
            raise _refusal(
                answer, Phrase("The message waits in the mini program, unannounced. Check the channel's `notice`.")
            )
        return not answer["errcode"]

    async def _send(self, body: Json) -> Json:
        token, url = await self.token.get(), f"{self._settings.base_url}/cgi-bin/message/subscribe/send"
        query = {"access_token": token}
        answer = await call_json(self._context.http, "POST", url, platform=PLATFORM, json=body, params=query)
        if answer.body.get("errcode") in _STALE_TOKEN:
            self.token.drop(token)
        return answer.body

    async def _fetch_token(self) -> tuple[str, float]:
        answer = await self._as_app("cgi-bin/token", {"grant_type": "client_credential"})
        if not answer.get("access_token"):
            raise _refusal(answer, Phrase("Check `app_id`, `app_secret` and the list of allowed IP addresses."))
        return answer["access_token"], answer.get("expires_in", 7200)

    async def _as_app(self, path: str, query: dict[str, str]) -> Json:
        query = {"appid": self._settings.app_id, "secret": self._settings.app_secret.get_secret_value(), **query}
        url = f"{self._settings.base_url}/{path}"
        return (await call_json(self._context.http, "GET", url, platform=PLATFORM, params=query)).body


def _filled(name: str, value: str, slots: dict[str, str]) -> str:
    for slot, text in slots.items():
        value = value.replace(slot, text)
    # Counted in UTF-16 units, the stricter reading of "characters".
    units = value.encode("utf-16-le", errors="replace")
    if name.startswith("thing") and len(units) > 2 * LONGEST_THING:
        return units[: 2 * (LONGEST_THING - 1)].decode("utf-16-le", errors="ignore") + "…"
    return value or "…"


def _refusal(answer: Json, next_step: str | Phrase) -> SendLater | Undeliverable:
    what = Phrase(
        "WeChat refused: {errmsg} ({errcode}).",
        errmsg=answer.get("errmsg") or "no reason given",
        errcode=answer.get("errcode"),
    )
    return (
        SendLater(what)
        if answer.get("errcode") in (*_BUSY, *_STALE_TOKEN)
        else Undeliverable(what, next_step=next_step)
    )
