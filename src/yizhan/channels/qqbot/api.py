"""The config keys of a QQ bot, its HTTP calls, and what their refusals mean."""

from typing import Literal

from pydantic import Field, SecretStr

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "QQ"

REPLY_WINDOW_SHUT = (22009, 304027, 304103, 40034005, 40034024, 40034128)
"""The message being answered is too old, or has had all its replies."""
CANNOT_SPEAK_FIRST = (22009, 40034100, 40034102, 40034105, 40054013)
"""The bot lacks the permission or the quota, or the person has turned such messages off."""
LINK_REFUSED = (304003, 40054010)
REPEAT = 40054005

_STALE_TOKEN = 11244
_UNLISTED_ADDRESS = 11298
_KNOWN = {*REPLY_WINDOW_SHUT, *CANNOT_SPEAK_FIRST, *LINK_REFUSED, REPEAT, _STALE_TOKEN, _UNLISTED_ADDRESS}
_UNDER_REVIEW = (304023, 304024)
"""QQ has taken the message, and shows it once it has passed review."""


class QQBotSettings(ChannelSettings):
    app_id: str = Field(coerce_numbers_to_str=True)
    """The bot's AppID."""
    secret: SecretStr = Field(min_length=1)
    """Its AppSecret."""
    mode: Literal["websocket", "webhook"] = "websocket"
    """Use `webhook` if QQ gives your bot no WebSocket."""
    base_url: Url = "https://api.sgroup.qq.com"
    """For a bot that is not yet published, `https://sandbox.api.sgroup.qq.com`."""
    token_url: Url = "https://bots.qq.com/app/getAppAccessToken"
    """Where it signs in."""


class QQError(Undeliverable):
    def __init__(self, answer: wire.Answer) -> None:
        self.code = answer.body.get("code")
        unlisted = self.code == _UNLISTED_ADDRESS
        super().__init__(
            Phrase("QQ refused: {reason:phrase}.", reason=_reason(answer)),
            next_step="Add this server's address to the bot's IP allow list (IP 白名单)." if unlisted else "",
        )


class Api:
    def __init__(self, settings: QQBotSettings, context: ChannelContext) -> None:
        self._settings, self._http = settings, context.http
        self.tokens = wire.TokenCache(self._fetch_token, context.clock, context.secrets)

    async def call(self, method: str, path: str, body: Json | None = None, *, seconds: float = 30) -> Json:
        answer = await self.tokens.use(
            lambda token: wire.call_json(
                self._http,
                method,
                self._settings.base_url + path,
                platform=PLATFORM,
                json=body,
                headers={"Authorization": f"QQBot {token}", "X-Union-Appid": self._settings.app_id},
                seconds=seconds,
                is_refusal=lambda refusal: refusal.get("code") in _KNOWN,  # These may come as HTTP 500.
            ),
            stale=lambda answer: (
                answer.body.get("code") == _STALE_TOKEN
                or (answer.status == 401 and answer.body.get("code") != _UNLISTED_ADDRESS)
            ),
            platform=PLATFORM,
        )
        if answer.status >= 300 or answer.body.get("code") not in (None, 0, *_UNDER_REVIEW):
            raise QQError(answer)
        return answer.body

    async def _fetch_token(self) -> tuple[str, float]:
        body = {"appId": self._settings.app_id, "clientSecret": self._settings.secret.get_secret_value()}
        answer = await wire.call_json(self._http, "POST", self._settings.token_url, platform=PLATFORM, json=body)
        if not answer.body.get("access_token"):
            raise SendLater(
                "QQ refused to sign us in: {reason:phrase}. Check app_id and secret.", reason=_reason(answer)
            )
        return answer.body["access_token"], float(answer.body["expires_in"])


def _reason(answer: wire.Answer) -> str:
    body = answer.body
    return f"{body['code']} {body.get('message', '')}".strip() if "code" in body else f"HTTP {answer.status}"
