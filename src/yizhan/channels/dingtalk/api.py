"""DingTalk's HTTP calls, and what their refusals mean."""

from yizhan.channels import wire
from yizhan.channels.context import Network
from yizhan.channels.dingtalk.settings import DingTalkSettings
from yizhan.channels.uploads import Upload, uploading
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.events import File
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "DingTalk"
RATE_WAIT_SECONDS = 60

_TOO_FAST = {"send.too.fast", "send.byToken.tooFast", "too.many.group", "too.many.people"}
# The older host, which has the reply address and uploads, answers HTTP 200 with a number.
_BUSY, _OLD_TOO_FAST, _OLD_BAD_TOKEN = -1, 130101, (40014, 42001)


class Api:
    def __init__(self, settings: DingTalkSettings, context: Network) -> None:
        self._settings, self._http = settings, context.http
        self.tokens = wire.TokenCache(self._fetch_token, context.clock, context.secrets)

    async def call(self, method: str, path: str, body: Json | None = None) -> Json:
        answer = await self.tokens.use(
            lambda token: self._request(method, path, body, {"x-acs-dingtalk-access-token": token}),
            stale=lambda answer: answer.status == 401 or answer.body.get("code") == "InvalidAuthentication",
            platform=PLATFORM,
        )
        return _accepted(answer)

    async def stream_ticket(self, topic: str) -> tuple[str, str]:
        """The stream's address, and a ticket that opens one connection to it."""
        body = {
            "clientId": self._settings.client_id,
            "clientSecret": self._settings.client_secret.get_secret_value(),
            "subscriptions": [{"type": "CALLBACK", "topic": topic}],
            "ua": "yizhan",
        }
        opened = await self._sign_in("/v1.0/gateway/connections/open", body, expect="ticket")
        return opened["endpoint"], opened["ticket"]

    async def post_to_reply_address(self, address: str, body: Json) -> None:
        _accepted_by_old_host(await wire.call_json(self._http, "POST", address, platform=PLATFORM, json=body))

    async def upload(self, file: File, kind: str) -> str:
        with uploading(file, platform=PLATFORM, mib=20):
            return str((await self.call_old_host("/media/upload", Upload("media", file, {"type": kind})))["media_id"])

    async def call_old_host(self, path: str, body: Json | Upload) -> Json:
        """Uploads and the contacts API are still there."""
        answer = await self.tokens.use(
            lambda token: wire.call_json(
                self._http,
                "POST",
                self._settings.upload_url + path,
                platform=PLATFORM,
                json=None if isinstance(body, Upload) else body,
                data=body.form() if isinstance(body, Upload) else None,
                params={"access_token": token},
            ),
            stale=lambda answer: answer.status == 401 or answer.body.get("errcode") in _OLD_BAD_TOKEN,
            platform=PLATFORM,
        )
        return _accepted_by_old_host(answer)

    async def _fetch_token(self) -> tuple[str, float]:
        body = {"appKey": self._settings.client_id, "appSecret": self._settings.client_secret.get_secret_value()}
        issued = await self._sign_in("/v1.0/oauth2/accessToken", body, expect="accessToken")
        return issued["accessToken"], issued["expireIn"]

    async def _sign_in(self, path: str, body: Json, *, expect: str) -> Json:
        answer = await self._request("POST", path, body, {})
        if expect not in answer.body:
            raise SendLater(
                "DingTalk refused to sign us in: {reason:phrase}. Check client_id and client_secret.",
                reason=_reason(answer),
            )
        return answer.body

    async def _request(self, method: str, path: str, body: Json | None, headers: dict[str, str]) -> wire.Answer:
        url = self._settings.base_url + path
        return await wire.call_json(self._http, method, url, platform=PLATFORM, json=body, headers=headers)


def _accepted(answer: wire.Answer) -> Json:
    code = str(answer.body.get("code") or "")
    if "QpsLimit" in code:
        raise SendLater("DingTalk is limiting our rate ({code}).", code=code, after=2)
    if code in _TOO_FAST:
        raise SendLater("DingTalk is limiting our rate ({code}).", code=code, after=RATE_WAIT_SECONDS)
    if answer.status != 200 or code or answer.body.get("success") is False:
        next_step = Phrase("Check the app's permissions in the developer console.") if answer.status == 403 else ""
        raise Undeliverable(Phrase("DingTalk refused: {reason:phrase}.", reason=_reason(answer)), next_step=next_step)
    return answer.body


def _accepted_by_old_host(answer: wire.Answer) -> Json:
    code = answer.body.get("errcode")
    if code in (_BUSY, _OLD_TOO_FAST):
        wait = RATE_WAIT_SECONDS if code == _OLD_TOO_FAST else None
        raise SendLater("DingTalk cannot take this now: {reason:phrase}.", reason=_reason(answer), after=wait)
    if code != 0:
        raise Undeliverable("DingTalk refused: {reason:phrase}.", reason=_reason(answer))
    return answer.body


def _reason(answer: wire.Answer) -> str:
    said = (answer.body.get(name) for name in ("code", "errcode", "message", "errmsg"))
    return " ".join(str(part) for part in said if part) or f"HTTP {answer.status}"
