"""A listener that OneBot connects to."""

import asyncio
from collections.abc import Callable
from functools import partial

from aiohttp import web

from yizhan.channels import wire
from yizhan.channels.onebot import link
from yizhan.channels.onebot.link import OneBotConnection
from yizhan.channels.onebot.transports import OnEvent, call_over
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.language import Phrase


class ReverseWebSocket:
    def __init__(self, host: str, port: int, token: str) -> None:
        self._host, self._port, self._token = host, port, token
        self._link: OneBotConnection | None = None
        self._account: str | None = None

    async def run(self, on_event: OnEvent, on_connected: Callable[[], None]) -> None:
        lost: asyncio.Queue[Problem] = asyncio.Queue()
        server = web.Server(partial(self._serve, on_event, on_connected, lost.put_nowait), access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        try:
            await web.TCPSite(runner, self._host, self._port).start()
            raise await lost.get()
        except OSError as error:
            what = Phrase(
                "Cannot listen for OneBot on {host}:{port}: {strerror}.",
                host=self._host,
                port=self._port,
                strerror=error.strerror,
            )
            raise Problem(what, next_step="Change this channel's `host` or `port`.") from None
        finally:
            await runner.cleanup()

    async def call(self, action: str, params: Json, seconds: float) -> Json:
        return await call_over(self._link, action, params, seconds)

    async def check(self) -> str:
        return Phrase(
            "whichever QQ account connects to ws://{host}:{port} (not tried: OneBot dials us)",
            host=self._host,
            port=self._port,
        ).en

    async def _serve(
        self,
        on_event: OnEvent,
        on_connected: Callable[[], None],
        on_lost: Callable[[Problem], None],
        request: web.BaseRequest,
    ) -> web.StreamResponse:
        self._admit(request)
        socket = web.WebSocketResponse(heartbeat=link.PING_SECONDS, max_msg_size=wire.MAX_FRAME_BYTES, timeout=1)
        await socket.prepare(request)
        # OneBot may notice a dead link before we do, so the newer one wins.
        older, newer = self._link, OneBotConnection(socket)
        self._link, self._account = newer, request.headers.get("X-Self-ID")
        on_connected()
        if older and older.open:
            await older.socket.close()
        try:
            await newer.read(on_event)
        except Problem as problem:
            if self._link is newer:
                on_lost(problem)
        return socket

    def _admit(self, request: web.BaseRequest) -> None:
        token = request.headers.get("Authorization", "").partition(" ")[2] or request.query.get("access_token", "")
        if not wire.same_secret(token, self._token):
            raise web.HTTPForbidden(text="Set this connection's token to the channel's `token`.")
        if request.headers.get("X-Client-Role", "Universal").lower() != "universal":
            raise web.HTTPBadRequest(text="Use one Universal connection.")
        if self._link and self._link.open and request.headers.get("X-Self-ID") != self._account:
            raise web.HTTPConflict(text="Another QQ account is connected. Give each its own channel and port.")
