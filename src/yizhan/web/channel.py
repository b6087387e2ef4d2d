"""The channel `web`. Its pages read replies from the database, so a stored reply is a delivered one."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import get_args
from weakref import WeakValueDictionary

from yizhan.core.channel import Limits
from yizhan.core.events import MediaKind, Reply

MOST_PREVIEWS_KEPT = 500


class WebChannel:
    limits = Limits(1_000_000, dialect="markdown", idempotent=True, files=frozenset(get_args(MediaKind)), buttons=True)
    preview_interval: float | None = 0.08

    def __init__(self) -> None:
        self._watchers: dict[str, list[Callable[[Reply], None]]] = {}
        self._previews: dict[str, Reply] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn_of(self, account: str) -> asyncio.Lock:
        """Held by an API request from its question to its answer."""
        return self._turns.setdefault(account, asyncio.Lock())

    def last_preview(self, account: str) -> Reply | None:
        """Its turn may have ended since."""
        return self._previews.get(account)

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
        if (shown := self._previews.get(reply.chat)) and shown.key == reply.key:
            del self._previews[reply.chat]

    async def preview(self, reply: Reply) -> None:
        self._previews.pop(reply.chat, None)
        self._previews[reply.chat] = reply
        # Another process may send the finished reply, and then this one never hears of it.
        if len(self._previews) > MOST_PREVIEWS_KEPT:
            del self._previews[next(iter(self._previews))]
        for watcher in self._watchers.get(reply.chat, ()):
            watcher(reply)

    async def check(self) -> str:
        return "web chat"
