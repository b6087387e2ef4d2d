"""Feishu's HTTP calls, and what their refusals mean."""

from collections.abc import Mapping
from urllib.parse import quote

from yizhan.channels import wire
from yizhan.channels.context import Network
from yizhan.channels.feishu.settings import FeishuSettings
from yizhan.channels.uploads import Upload
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "Feishu"

_BAD_TOKEN = (99991661, 99991663, 99991668)
_NOT_NOW = (230020, 99991400, 230049)
QUOTA_SPENT = 99991403
_RETRY_HEADER = "x-ogw-ratelimit-reset"
_NEXT_STEPS = {
    QUOTA_SPENT: Phrase("This month's quota of API calls is spent. Upgrade the Feishu plan, or wait for the 1st."),
    99991672: Phrase("Grant the app this permission in the developer console, and publish a new version."),
    230002: Phrase("Add the bot to the group."),
    230013: Phrase("Make the app available to this person in the developer console."),
}


class FeishuError(Undeliverable):
    def __init__(self, answer: wire.Answer) -> None:
        self.code: int = answer.body.get("code", -1)
        super().__init__(
            Phrase("Feishu refused: {reason:phrase}.", reason=_reason(answer)), next_step=_NEXT_STEPS.get(self.code, "")
        )


class Api:
    def __init__(self, settings: FeishuSettings, context: Network) -> None:
        self._settings, self._http = settings, context.http
        self._tokens = wire.TokenCache(self._fetch_token, context.clock, context.secrets)

    async def call(
        self, method: str, path: str, body: Json | Upload | None = None, params: Mapping[str, str] | None = None
    ) -> Json:
        """The whole answer, most of which is under `data`."""
        answer = await self._tokens.use(
            lambda token: wire.call_json(
                self._http,
                method,
                f"{self._settings.base_url}/open-apis{path}",
                platform=PLATFORM,
                json=None if isinstance(body, Upload) else body,
                data=body.form() if isinstance(body, Upload) else None,
                params=params,
                headers={"Authorization": f"Bearer {token}"},
                retry_header=_RETRY_HEADER,
                is_refusal=lambda refusal: refusal.get("code") == QUOTA_SPENT,
            ),
            stale=lambda answer: answer.body.get("code") in _BAD_TOKEN,
            platform=PLATFORM,
        )
        return _accepted(answer)

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        if attachment.kind == "sticker":
            raise Problem("Feishu does not let bots download stickers.", next_step="Send it as a picture.")
        message, _, key = attachment.ref.partition("/")
        return await wire.download(
            self._http,
            f"{self._settings.base_url}/open-apis{message_path(message)}/resources/{quote(key, safe='')}",
            platform=PLATFORM,
            max_bytes=max_bytes,
            params={"type": "image" if attachment.kind == "image" else "file"},
            headers={"Authorization": f"Bearer {await self._tokens.get()}"},
        )

    async def endpoint(self) -> Json:
        """Where to open the long connection, and how often to ping."""
        body = {"AppID": self._settings.app_id, "AppSecret": self._settings.app_secret.get_secret_value()}
        found: Json = (await self._sign_in("/callback/ws/endpoint", body))["data"]
        return found

    async def _fetch_token(self) -> tuple[str, float]:
        body = {"app_id": self._settings.app_id, "app_secret": self._settings.app_secret.get_secret_value()}
        issued = await self._sign_in("/open-apis/auth/v3/tenant_access_token/internal", body)
        return issued["tenant_access_token"], issued["expire"]

    async def _sign_in(self, path: str, body: Json) -> Json:
        answer = await wire.call_json(self._http, "POST", self._settings.base_url + path, platform=PLATFORM, json=body)
        if answer.body.get("code") != 0:
            raise SendLater(
                "Feishu refused to sign us in: {reason:phrase}. Check app_id and app_secret, and for Lark base_url.",
                reason=_reason(answer),
            )
        return answer.body


def message_path(message_id: str) -> str:
    return f"/im/v1/messages/{quote(message_id, safe='')}"


def _accepted(answer: wire.Answer) -> Json:
    if answer.body.get("code") in _NOT_NOW:
        wait = answer.headers.get(_RETRY_HEADER, "")
        raise SendLater(
            "Feishu cannot take this now: {reason:phrase}.",
            reason=_reason(answer),
            after=float(wait) if wait.isdecimal() else None,
        )
    if answer.body.get("code") != 0:
        raise FeishuError(answer)
    return answer.body


def _reason(answer: wire.Answer) -> str:
    return f"{answer.body['code']} {answer.body.get('msg', '')}" if "code" in answer.body else f"HTTP {answer.status}"
