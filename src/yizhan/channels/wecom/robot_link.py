"""A smart robot's one WebSocket, which carries messages both ways."""

import asyncio
import uuid

import aiohttp

from yizhan.channels import wire
from yizhan.channels.wecom.rules import accepted
from yizhan.core.channel import SendLater
from yizhan.core.json import Json, encode

ANSWER_SECONDS = 10.0


def new_request(command: str) -> str:
    return f"{command}_{uuid.uuid4().hex}"


class RobotConnection:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._unanswered: dict[str, asyncio.Future[Json | None]] = {}

    async def tell(self, command: str, request: str, body: Json | None = None) -> None:
        frame = {"cmd": command, "headers": {"req_id": request}, **({"body": body} if body else {})}
        await self._socket.send_str(encode(frame).decode())

    async def ping(self) -> None:
        await self.tell("ping", new_request("ping"))

    async def ask(self, command: str, body: Json, request: str | None = None) -> Json:
        """The body of WeCom's answer. `request` is that of the message being replied to."""
        request = request or new_request(command)
        # Every frame of a reply has the same id, so an answer can be matched only while one frame is out.
        while earlier := self._unanswered.get(request):
            await self._wait_for(earlier)
        if self._socket.closed:
            raise SendLater("The link to WeCom is down.")
        pending = self._unanswered[request] = asyncio.get_running_loop().create_future()
        try:
            await self.tell(command, request, body)
        except ConnectionError:
            self.abandon()
        await self._wait_for(pending)
        if (answer := pending.result()) is None:
            raise wire.NoAnswer("The link to WeCom ended before it confirmed the message.")
        return accepted(answer).get("body") or {}

    def answered(self, request: str, frame: Json) -> None:
        if pending := self._unanswered.pop(request, None):
            pending.set_result(frame)

    def abandon(self) -> None:
        while self._unanswered:
            self._unanswered.popitem()[1].set_result(None)

    async def _wait_for(self, pending: asyncio.Future[Json | None]) -> None:
        """It stays pending if the caller is cancelled, so its answer is never taken for the next frame's."""
        await asyncio.wait([pending], timeout=ANSWER_SECONDS)
        if not pending.done():
            await self._socket.close()
            self.abandon()
