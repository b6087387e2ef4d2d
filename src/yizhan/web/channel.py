"""The channel `web`. Its pages read replies from the database, so a stored reply is a delivered one."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import get_args
from weakref import WeakValueDictionary

from yizhan.core.channel import Limits
from yizhan.core.events import MediaKind, Reply


class WebChannel:
    limits = Limits(1_000_000, dialect="markdown", idempotent=True, files=frozenset(get_args(MediaKind)), buttons=True)
    preview_interval: float | None = 0.08

    def __init__(self) -> None:
        self._watchers: dict[str, list[Callable[[Reply], None]]] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn_of(self, account: str) -> asyncio.Lock:
        """Held by an API request from its question to its answer."""
        return self._turns.setdefault(account, asyncio.Lock())

    @contextmanager
    def watching(self, account: str, on_preview: Callable[[Reply], None]) -> Iterator[None]:
        watchers = self._watchers.setdefault(account, [])
        watchers.append(on_preview)
        try:
            yield
        finally:
            watchers.remove(on_preview)
            if not watchers:
                del self._watchers[account]

    async def listen(self) -> None:
        """The web server puts messages in the inbox itself."""
        await asyncio.Event().wait()

    async def send(self, reply: Reply) -> None:
        """Open pages were told when it was posted."""

    async def preview(self, reply: Reply) -> None:
        for watcher in self._watchers.get(reply.chat, ()):
            watcher(reply)

    async def check(self) -> str:
        return "web chat"
