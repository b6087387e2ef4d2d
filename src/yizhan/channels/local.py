"""A channel inside this process, for the terminal and for simulations."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from yizhan.core.channel import Limits
from yizhan.core.events import MediaKind, Reply

LIMITS = Limits(1_000_000, dialect="markdown", files=frozenset(get_args(MediaKind)), buttons=True)


@dataclass(frozen=True)
class LocalChannel:
    on_reply: Callable[[Reply], None]
    on_preview: Callable[[Reply], None] | None = None
    limits: Limits = LIMITS

    @property
    def preview_interval(self) -> float | None:
        return None if self.on_preview is None else 0.05

    async def listen(self) -> None:
        """Its owner puts messages in the inbox itself."""
        await asyncio.Event().wait()

    async def send(self, reply: Reply) -> None:
        self.on_reply(reply)

    async def preview(self, reply: Reply) -> None:
        if self.on_preview:
            self.on_preview(reply)

    async def check(self) -> str:
        return "local"
