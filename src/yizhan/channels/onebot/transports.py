"""The ways to reach OneBot that we start: its WebSocket and its HTTP API."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol
from urllib.parse import urlsplit

import aiohttp

from yizhan.channels import wire
from yizhan.channels.onebot import link
from yizhan.channels.onebot.link import PLATFORM, WRONG_TOKEN, OneBotConnection
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.json import Json

CHECK_SECONDS = 10

OnEvent = Callable[[Json], None]


class Transport(Protocol):
    async def run(self, on_event: OnEvent, on_connected: Callable[[], None]) -> None:
        """Until cancelled. Raises when the link is lost."""

    async def call(self, action: str, params: Json, seconds: float) -> Json:
        """The whole result, for `data_of`."""

    async def check(self) -> str: ...


def data_of(result: Json) -> Json:
    if result.get("status") == "ok":
        data = result.get("data")
        return data if isinstance(data, dict) else {}
    reason = str(result.get("wording") or result.get("message") or f"code {result.get('retcode')}")[:200]
    # NapCat reports a time-out when QQ is slow to confirm, and the message has often gone.
    if result.get("status") == "async" or "timeout" in reason.lower():
        raise wire.NoAnswer("OneBot could not confirm the action: {reason:phrase}.", reason=reason)
    raise Undeliverable("OneBot refused: {reason:phrase}.", reason=reason)


async def call_over(live: OneBotConnection | None, action: str, params: Json, seconds: float) -> Json:
    if live is None or not live.open:
        raise SendLater("OneBot is not connected.")
    return await live.call(action, params, seconds)


def _account(result: Json) -> str:
    account = data_of(result)
    return f"{account.get('nickname', '')} (QQ {account.get('user_id')})"


class ForwardWebSocket:
    def __init__(self, http: aiohttp.ClientSession, url: str, token: str) -> None:
        self._http, self._url, self._headers = http, url, {"Authorization": f"Bearer {token}"}
        self._link: OneBotConnection | None = None

    async def run(self, on_event: OnEvent, on_connected: Callable[[], None]) -> None:
        def heard(event: Json) -> None:
            # NapCat completes the handshake even for a wrong token, so only its greeting shows that we are in.
            if event.get("meta_event_type") == "lifecycle":
                on_connected()
            on_event(event)

        async with self._connect(self._url) as socket:
            self._link = OneBotConnection(socket)
            await self._link.read(heard)

    async def call(self, action: str, params: Json, seconds: float) -> Json:
        return await call_over(self._link, action, params, seconds)

    async def check(self) -> str:
        """`/api` carries no events, so it takes none from a running server."""
        url = urlsplit(self._url)
        async with self._connect(url._replace(path=url.path or "/api").geturl()) as socket:
            calls = OneBotConnection(socket)
            reading = asyncio.create_task(calls.read(lambda event: None))
            try:
                return _account(await calls.call("get_login_info", {}, CHECK_SECONDS))
            except wire.NoAnswer:
                if reading.done():
                    await reading  # It knows why the link closed.
                raise
            finally:
                reading.cancel()
                await asyncio.gather(reading, return_exceptions=True)

    def _connect(self, url: str) -> AbstractAsyncContextManager[aiohttp.ClientWebSocketResponse]:
        return wire.websocket(self._http, url, platform=PLATFORM, headers=self._headers, heartbeat=link.PING_SECONDS)


class HttpApi:
    """Events come separately, as callbacks."""

    def __init__(self, http: aiohttp.ClientSession, url: str, token: str) -> None:
        self._http, self._url, self._headers = http, url, {"Authorization": f"Bearer {token}"}

    async def run(self, on_event: OnEvent, on_connected: Callable[[], None]) -> None:
        await self.check()
        on_connected()
        await asyncio.Event().wait()

    async def call(self, action: str, params: Json, seconds: float) -> Json:
        url = f"{self._url}/{action}"
        answer = await wire.call_json(
            self._http, "POST", url, platform=PLATFORM, json=params, headers=self._headers, seconds=seconds
        )
        if answer.status in (401, 403):
            raise SendLater(WRONG_TOKEN)
        return answer.body or {"retcode": answer.status}

    async def check(self) -> str:
        return _account(await self.call("get_login_info", {}, CHECK_SECONDS))
