"""A concurrency limit that puts people who are waiting before background work."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

SharedLimit = Callable[[str, int, bool], AbstractAsyncContextManager[None]]
"""Holds a slot among those of every process, given a model's name, its limit, and whether the work is background."""


class PrioritySemaphore:
    """Background work takes at most half the slots, so a live request seldom finds them all taken by it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._taken = {False: 0, True: 0}
        self._queues: dict[bool, deque[asyncio.Future[None]]] = {False: deque(), True: deque()}

    @property
    def busy(self) -> int:
        return self._taken[False] + self._taken[True]

    @property
    def waiting(self) -> int:
        return sum(not turn.done() for queue in self._queues.values() for turn in queue)

    def resize(self, limit: int) -> None:
        self._limit = limit
        self._admit()

    @asynccontextmanager
    async def hold(self, *, background: bool) -> AsyncIterator[None]:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._queues[background].append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            # A task can be cancelled just after it was admitted, so ask the future whether it holds a slot.
            if not turn.cancelled():
                self._taken[background] -= 1
                self._admit()

    def _admit(self) -> None:
        for background, share in ((False, self._limit), (True, max(1, self._limit // 2))):
            queue = self._queues[background]
            while queue and self.busy < self._limit and self._taken[background] < share:
                turn = queue.popleft()
                if not turn.cancelled():
                    self._taken[background] += 1
                    turn.set_result(None)
