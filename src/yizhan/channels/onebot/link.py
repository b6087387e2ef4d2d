"""One WebSocket to OneBot, whichever side opened it. Events and the results of calls share it."""

import asyncio
import itertools
from collections.abc import Callable
from typing import NoReturn

from yizhan.channels import wire
from yizhan.core.bodies import object_in
from yizhan.core.channel import SendLater
from yizhan.core.json import Json, encode
from yizhan.core.language import Phrase

PLATFORM = "OneBot"
PING_SECONDS = 30
"""OneBot's own heartbeat can be off, so silence is found with WebSocket pings."""

WRONG_TOKEN = Phrase("OneBot refused the token. Set `token` to the one in OneBot's network settings.")


class OneBotConnection:
    def __init__(self, socket: wire.Socket) -> None:
        self.socket = socket
        self.open = True
        self._echoes = itertools.count(1)
        self._waiting: dict[str, asyncio.Future[Json | None]] = {}

    async def read(self, on_event: Callable[[Json], None]) -> NoReturn:
        try:
            while True:
                frame = object_in(await wire.receive(self.socket, platform=PLATFORM, silence=None)) or {}
                if "post_type" in frame:
                    on_event(frame)
                elif frame.get("retcode") == 1403:
                    raise SendLater(WRONG_TOKEN)
                elif (result := self._waiting.get(str(frame.get("echo")))) and not result.done():
                    result.set_result(frame)
        finally:
            self.open = False
            for result in self._waiting.values():
                if not result.done():
                    result.set_result(None)

    async def call(self, action: str, params: Json, seconds: float) -> Json:
        echo = str(next(self._echoes))
        self._waiting[echo] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(seconds):
                await self.socket.send_str(encode({"action": action, "params": params, "echo": echo}).decode())
                result = await self._waiting[echo]
        except (TimeoutError, ConnectionError):
            result = None
        finally:
            del self._waiting[echo]
        if result is None:
            raise wire.NoAnswer("OneBot did not answer {action}.", action=action)
        return result
