"""Calls to the Bot API, and what its errors mean."""

from typing import Any

import aiohttp

from yizhan.channels import wire
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.json import Json

PLATFORM = "Telegram"


class TelegramError(Undeliverable):
    def __init__(self, code: int, body: Json) -> None:
        self.code = code
        self.description = str(body.get("description") or f"HTTP {code}")
        self.moved_to: int | None = body.get("parameters", {}).get("migrate_to_chat_id")
        super().__init__("Telegram refused: {description}.", description=self.description)


class BotApi:
    def __init__(self, http: aiohttp.ClientSession, base_url: str, token: str) -> None:
        self._http = http
        self._methods = f"{base_url}/bot{token}/"
        self._files = f"{base_url}/file/bot{token}/"

    async def call(self, method: str, body: Json | aiohttp.FormData, *, seconds: float = 30) -> Any:
        json, form = (body, None) if isinstance(body, dict) else (None, body)
        answer = await wire.call_json(
            self._http,
            "POST",
            self._methods + method,
            platform=PLATFORM,
            json=json,
            data=form,
            seconds=seconds,
            retry_after=_retry_after,
        )
        if answer.body.get("ok"):
            return answer.body["result"]
        code = answer.body.get("error_code", answer.status)
        if code in (401, 404):
            # Replies wait, rather than fail, while the operator puts it right.
            raise SendLater("Telegram does not know this bot. Check `token` against @BotFather, and `base_url`.")
        raise TelegramError(code, answer.body)

    async def download(self, file_id: str, *, max_bytes: int) -> bytes:
        file = await self.call("getFile", {"file_id": file_id})
        if file.get("file_size", 0) > max_bytes:
            raise wire.too_large(max_bytes)
        url = self._files + file.get("file_path", "")
        return await wire.download(self._http, url, platform=PLATFORM, max_bytes=max_bytes)


def _retry_after(body: Json) -> float | None:
    seconds: float | None = body.get("parameters", {}).get("retry_after")
    return seconds
