"""The gateway: a WebSocket whose session outlives it, so that a new link replays what the last one missed."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass

from yarl import URL

from yizhan.channels import wire
from yizhan.channels.catch_up import CatchUp, History
from yizhan.channels.context import ChannelContext
from yizhan.channels.discord.api import PLATFORM, READS_CONTENT, Api
from yizhan.channels.heartbeat import heartbeat
from yizhan.core.bodies import object_in
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.language import Phrase

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION = 0, 1, 2, 6, 7, 9
GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1, 1 << 9, 1 << 12, 1 << 15

HELLO_SECONDS = 20.0
LONGEST_HEARTBEAT = 60.0
KEEP_SESSION = 4000
"""Closing with the usual 1000 would end the session."""
MOST_RESUMES = 5
SPARE_SESSIONS = 50
"""Discord resets the token of a bot that starts more than its daily number of sessions."""
FATAL_PAUSE = 3600

_SESSION_ENDED = (4003, 4007, 4009)
_FATAL = {
    4004: Phrase("it does not know the token"),
    4010: Phrase("the shard is wrong"),
    4011: Phrase("the bot is in too many servers for one connection"),
    4012: Phrase("the API's version is wrong"),
    4013: Phrase("the intents are wrong"),
    4014: Phrase("a privileged intent is not switched on"),
}


@dataclass
class Session:
    id: str
    url: str
    sequence: int
    """Of the last event that was stored."""
    resumes: int = 0
    """Attempts since it last worked."""


class Gateway:
    def __init__(
        self,
        api: Api,
        context: ChannelContext,
        catch_up: CatchUp,
        history: History,
        on_event: Callable[[str, Json], Awaitable[None]],
    ) -> None:
        self._api, self._context, self._on_event = api, context, on_event
        self._catch_up, self._history = catch_up, history
        self._session: Session | None = None
        self._fatal, self._fatal_until = Phrase(""), 0.0

    async def listen(self) -> None:
        if self._context.clock.now() < self._fatal_until:
            raise self._refusal()
        while True:
            await self._hold_until_asked_to_move()

    async def _hold_until_asked_to_move(self) -> None:
        url, greeting = await self._opening()
        url = str(URL(url).update_query(v=10, encoding="json"))
        async with wire.websocket(self._context.http, url, platform=PLATFORM, close_code=KEEP_SESSION) as socket:
            hello = await self._receive(socket, HELLO_SECONDS)
            interval = min(hello["d"]["heartbeat_interval"] / 1000, LONGEST_HEARTBEAT)
            await socket.send_json(greeting)
            with heartbeat(lambda: self._beat(socket), seconds=interval):
                # Each beat is acknowledged, so a longer silence is a dead link.
                await self._read(socket, silence=2 * interval)

    async def _opening(self) -> tuple[str, Json]:
        """Where to connect, and what to say first."""
        if (session := self._session) and session.resumes < MOST_RESUMES:
            session.resumes += 1
            resume = {"token": self._api.token, "session_id": session.id, "seq": session.sequence}
            return session.url, {"op": RESUME, "d": resume}
        self._session = None
        gateway, application = await self._api.get("/gateway/bot"), await self._api.get("/applications/@me")
        if gateway["session_start_limit"]["remaining"] < SPARE_SESSIONS:
            what = Phrase("This Discord bot has started nearly all the sessions that it may today.")
            raise Problem(what, next_step="It connects when the count resets. Check that no other program uses it.")
        intents = GUILDS | GUILD_MESSAGES | DIRECT_MESSAGES
        if application.get("flags", 0) & READS_CONTENT:
            intents |= MESSAGE_CONTENT
        properties = {"os": sys.platform, "browser": "yizhan", "device": "yizhan"}
        identify = {"token": self._api.token, "intents": intents, "properties": properties}
        return gateway["url"], {"op": IDENTIFY, "d": identify}

    async def _read(self, socket: wire.Socket, *, silence: float) -> None:
        connected = False
        async with AsyncExitStack() as stack:
            while True:
                frame = await self._receive(socket, silence)
                operation, name, data = frame.get("op"), frame.get("t"), frame.get("d")
                if operation == HEARTBEAT:
                    await self._beat(socket)
                elif operation == RECONNECT and connected:
                    return
                elif operation in (RECONNECT, INVALID_SESSION):
                    self._session = self._session if data or operation == RECONNECT else None
                    raise Problem("Discord ended the session.")
                elif operation == DISPATCH:
                    await self._dispatch(frame)
                    if name in ("READY", "RESUMED"):
                        resumed = name == "RESUMED"
                        await stack.enter_async_context(self._catch_up.running(self._history, resumed=resumed))
                        self._context.inbox.connected()
                        connected = True

    async def _dispatch(self, frame: Json) -> None:
        if frame["t"] == "READY":
            self._session = Session(frame["d"]["session_id"], frame["d"]["resume_gateway_url"], frame["s"])
        await self._on_event(frame["t"], frame["d"])
        if self._session:
            self._session.sequence, self._session.resumes = frame["s"], 0

    async def _beat(self, socket: wire.Socket) -> None:
        await socket.send_json({"op": HEARTBEAT, "d": self._session and self._session.sequence})

    async def _receive(self, socket: wire.Socket, silence: float) -> Json:
        try:
            return object_in(await wire.receive(socket, platform=PLATFORM, silence=silence)) or {}
        except wire.NoAnswer:
            if socket.close_code in (*_SESSION_ENDED, *_FATAL):
                self._session = None
            if socket.close_code not in _FATAL:
                raise
            self._fatal, self._fatal_until = _FATAL[socket.close_code], self._context.clock.now() + FATAL_PAUSE
            raise self._refusal() from None

    def _refusal(self) -> Problem:
        return Problem(
            "Discord refused the connection: {fatal:phrase}.",
            next_step="Check the Bot page of its application. We try again in an hour, or after a restart.",
            fatal=self._fatal,
        )
