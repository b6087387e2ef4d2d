"""Reads what was said during an outage from a platform's history, beside the live link. The inbox drops repeats."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

from yizhan.channels.context import ChannelContext
from yizhan.channels.wire import NoAnswer
from yizhan.core.channel import SendLater
from yizhan.core.errors import describe
from yizhan.core.events import Event

NOTE = "heard_until"
LONGEST_OUTAGE = 7 * 86400
RETRY_SECONDS = 5.0

T = TypeVar("T")
History = Callable[[float], AsyncIterator[Sequence[Event]]]
"""Gives what was said after a time, a chat at a time and oldest first."""

log = logging.getLogger(__name__)


class CatchUp:
    """Keeps the time up to which every message is stored. It stands still while there is a gap to fill."""

    def __init__(self, context: ChannelContext) -> None:
        self._inbox, self._clock = context.inbox, context.clock
        self._newest = 0.0
        self._behind = True

    async def accept(self, events: Sequence[Event], notes: Mapping[str, str] | None = None) -> None:
        newest = max([self._newest, *(event.at or 0 for event in events if event.kind == "message")])
        position = {} if self._behind or not newest else {NOTE: repr(newest)}
        await self._inbox.accept(events, notes={**(notes or {}), **position})
        self._newest = max(self._newest, newest)

    @asynccontextmanager
    async def running(self, history: History, *, resumed: bool = False) -> AsyncIterator[None]:
        """Around a link that is up. A `resumed` one replays what it missed, and so leaves no new gap."""
        self._behind |= not resumed
        stored = await self._inbox.note(NOTE)
        if stored is None:
            # What was said before the first run is not ours to answer.
            self._newest, self._behind = self._clock.now(), False
            await self.accept([])
        self._newest = max(self._newest, float(stored or 0))
        filling = asyncio.create_task(self._fill(history, float(stored or 0)))
        try:
            yield
        finally:
            filling.cancel()
            await asyncio.wait([filling])

    async def _fill(self, history: History, since: float) -> None:
        if not self._behind:
            return
        try:
            async for events in history(max(since, self._clock.now() - LONGEST_OUTAGE)):
                await self.accept(events)
            self._behind = False
            await self.accept([])
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            log.warning("Catching up failed, and is tried again on the next connection: %s", describe(error))


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """For reading history, which is safe to repeat and soon meets a rate limit."""
    while True:
        try:
            return await call()
        except (SendLater, NoAnswer) as error:
            await asyncio.sleep(getattr(error, "after", None) or RETRY_SECONDS)
