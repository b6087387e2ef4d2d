"""Calls to Slack's Web API, and what its errors mean."""

from collections.abc import AsyncGenerator
from functools import partial
from typing import Any
from urllib.parse import urlencode

from yarl import URL

from yizhan.channels import wire
from yizhan.channels.catch_up import patiently
from yizhan.channels.context import Network
from yizhan.channels.slack.settings import SlackSettings
from yizhan.channels.uploads import uploading
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import File
from yizhan.core.json import Json, encode
from yizhan.core.language import Phrase

PLATFORM = "Slack"
UPLOAD_SECONDS = 100

_BAD_TOKEN = {"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"}
_NOT_NOW = {"ratelimited", "rate_limited", "service_unavailable", "request_timeout", "team_added_to_org"}
_PERHAPS_DONE = {"internal_error", "fatal_error"}
_NEXT_STEPS = {
    "missing_scope": Phrase("Add the scopes of the manual's manifest, and install the app again."),
    "not_in_channel": Phrase("Invite the app to the channel."),
    "channel_not_found": Phrase("Check the id, and invite the app to the channel."),
    "messages_tab_disabled": Phrase("Turn on the Messages tab under App Home."),
}


class SlackError(Undeliverable):
    def __init__(self, code: str) -> None:
        self.code = code
        super().__init__(Phrase("Slack refused: {code}.", code=code), next_step=_NEXT_STEPS.get(code, ""))


class WebApi:
    def __init__(self, settings: SlackSettings, context: Network) -> None:
        self._settings, self._http = settings, context.http

    async def call(self, method: str, /, **arguments: object) -> Json:
        return (await self.request(method, arguments)).body

    async def request(self, method: str, arguments: Json, *, token: str = "bot_token") -> wire.Answer:
        """As a form, since the methods that read take no JSON. `token` names the config key."""
        form = {k: v if isinstance(v, str) else encode(v) for k, v in arguments.items() if v is not None}
        answer = await wire.call_json(
            self._http,
            "POST",
            f"{self._settings.base_url}/{method}",
            platform=PLATFORM,
            data=urlencode(form, errors="replace").encode(),
            headers={"Content-Type": "application/x-www-form-urlencoded", **self._authorization(token)},
        )
        if answer.body.get("ok"):
            return answer
        code = str(answer.body.get("error") or f"HTTP {answer.status}")
        if code in _BAD_TOKEN or token == "app_token":
            # Replies wait, rather than fail, while the operator puts it right.
            scope = Phrase(", which needs the scope connections:write").en * (token == "app_token")
            raise SendLater(
                "Slack refused to sign us in: {code}. Check `{token}`{scope:phrase}.",
                code=code,
                token=token,
                scope=scope,
            )
        if code in _NOT_NOW:
            raise SendLater("Slack cannot take this now: {code}.", code=code)
        if code in _PERHAPS_DONE:
            raise wire.NoAnswer("Slack is in trouble: {code}.", code=code)
        raise SlackError(code)

    async def socket_url(self) -> str:
        """Good for one connection."""
        return str((await self.request("apps.connections.open", {}, token="app_token")).body["url"])

    async def pages(
        self, method: str, field: str, /, *, patient: bool = False, **arguments: object
    ) -> AsyncGenerator[list[Any], None]:
        cursor = None
        while True:
            fetch = partial(self.call, method, **arguments, limit=200, cursor=cursor)
            page = await (patiently(fetch) if patient else fetch())
            yield page[field]
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return

    async def upload(self, file: File) -> str:
        """The file's id. Nobody sees it until the upload is completed."""
        with uploading(file, platform=PLATFORM, mib=1024):
            slot = await self.call("files.getUploadURLExternal", filename=file.name or "file", length=len(file.data))
            url = slot["upload_url"]
            answer = await wire.call_json(
                self._http, "POST", url, platform=PLATFORM, data=file.data, seconds=UPLOAD_SECONDS, any_body=True
            )
        if answer.status != 200:
            raise SlackError(f"the upload got HTTP {answer.status}")
        return str(slot["file_id"])

    async def download(self, file_id: str, max_bytes: int) -> bytes:
        file = (await self.call("files.info", file=file_id))["file"]
        url, api = URL(file.get("url_private", "")), URL(self._settings.base_url)
        # The address of a linked file is whatever its sender chose, and must not be given the token.
        ours = (url.scheme, url.port) == (api.scheme, api.port) and f".{url.host}".endswith(f".{api.host}")
        if file.get("is_external") or not ours:
            raise Problem("That file is only linked, and not stored in Slack.", next_step="Upload the file itself.")
        headers = self._authorization("bot_token")
        return await wire.download(self._http, str(url), platform=PLATFORM, max_bytes=max_bytes, headers=headers)

    def _authorization(self, token: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {getattr(self._settings, token).get_secret_value()}"}
