"""QQ's WebSocket. Its session is stored with each message, so that a restart resumes where storing stopped."""

import json

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.heartbeat import heartbeat
from yizhan.channels.qqbot.api import PLATFORM, Api, QQBotSettings
from yizhan.channels.qqbot.inbound import events_of
from yizhan.core.bodies import object_in
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.language import Phrase

HELLO_SECONDS = 30.0
LONGEST_BEAT_SECONDS = 30.0
DIRECT_AND_GROUP_MESSAGES = 1 << 25

_DISPATCH, _HEARTBEAT, _IDENTIFY, _RESUME, _RECONNECT, _INVALID_SESSION = 0, 1, 2, 6, 7, 9
_BAD_TOKEN = 4004
_SESSION_GONE = (4006, 4007, *range(4900, 4914), 9001, 9005)
_REFUSALS = {
    4014: Phrase(
        "The bot may not receive direct or group messages. Turn them on in its settings on QQ's open platform."
    ),
    4914: Phrase("The bot is not published, so set base_url to https://sandbox.api.sgroup.qq.com."),
    4915: Phrase("QQ has banned this bot. Appeal on QQ's open platform."),
}


class Gateway:
    def __init__(self, settings: QQBotSettings, api: Api, context: ChannelContext) -> None:
        self._channel, self._note = settings.id, f"session:{settings.app_id}"
        self._api, self._http, self._inbox = api, context.http, context.inbox
        self._session, self._sequence = "", 0

    async def listen(self) -> None:
        url, token = (await self._api.call("GET", "/gateway"))["url"], await self._api.tokens.get()
        self._session, self._sequence = json.loads(await self._inbox.note(self._note) or '["", 0]')
        async with wire.websocket(self._http, url, platform=PLATFORM) as socket:
            try:
                await self._hold(socket, token)
            except wire.NoAnswer:
                if socket.close_code == _BAD_TOKEN:
                    self._api.tokens.drop(token)
                if socket.close_code in _SESSION_GONE:
                    await self._forget_session()
                if refusal := _REFUSALS.get(socket.close_code or 0):
                    raise Problem(refusal) from None
                raise

    async def _hold(self, socket: wire.Socket, token: str) -> None:
        hello = object_in(await wire.receive(socket, platform=PLATFORM, silence=HELLO_SECONDS)) or {}
        seconds = min(hello["d"]["heartbeat_interval"] / 1000, LONGEST_BEAT_SECONDS)
        if self._session:
            op, details = _RESUME, {"session_id": self._session, "seq": self._sequence}
        else:
            op, details = _IDENTIFY, {"intents": DIRECT_AND_GROUP_MESSAGES, "shard": [0, 1]}
        await socket.send_json({"op": op, "d": {"token": f"QQBot {token}", **details}})
        with heartbeat(lambda: socket.send_json({"op": _HEARTBEAT, "d": self._sequence or None}), seconds=seconds):
            while True:
                await self._handle(
                    object_in(await wire.receive(socket, platform=PLATFORM, silence=2.5 * seconds)) or {}
                )

    async def _handle(self, frame: Json) -> None:
        if frame.get("op") == _RECONNECT:
            raise Problem("QQ asked us to connect again.")
        if frame.get("op") == _INVALID_SESSION:
            await self._forget_session()
            raise Problem("QQ ended the session.", next_step="If this repeats, check the bot's message permissions.")
        if frame.get("op") != _DISPATCH:
            return
        session = frame["d"]["session_id"] if frame.get("t") == "READY" else self._session
        sequence = frame.get("s") or self._sequence
        await self._inbox.accept(events_of(frame, self._channel), notes={self._note: json.dumps([session, sequence])})
        self._session, self._sequence = session, sequence
        if frame.get("t") in ("READY", "RESUMED"):
            self._inbox.connected()

    async def _forget_session(self) -> None:
        await self._inbox.accept([], notes={self._note: ""})
