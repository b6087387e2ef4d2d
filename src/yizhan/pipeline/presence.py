"""Shows that a reply is on its way: typing, or the text so far. None of it is durable, or may fail a turn."""

import asyncio
import logging
import time
from dataclasses import replace
from typing import Self, cast

from yizhan.core.channel import Channel, Previews, Types
from yizhan.core.errors import describe
from yizhan.core.events import Reply
from yizhan.core.model import OnText
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.outbox import reply_key
from yizhan.pipeline.turn import Turn

QUICK_REPLY = 0.7
"""An answer that comes sooner needs no announcing."""
TYPING_LASTS = 4.5
BEHIND = 0.025
"""A timer this late shows that the process is busy, as in a rush, and then answers go before their announcements."""

log = logging.getLogger(__name__)


class TypingIndicator:
    def __init__(self, channel: Channel | None, turn: Turn, hooks: PipelineHooks) -> None:
        self._turn = turn
        self._channel = None if turn.scheduled or any(withholds(turn) for withholds in hooks.withholds) else channel
        # In a group it is not known until the end whether the reply may be shown there.
        self._interval: float | None = None if turn.chat.is_group else getattr(self._channel, "preview_interval", None)
        self._text = ""
        self._typing: asyncio.Task[None] | None = None
        self._previewing: asyncio.Task[None] | None = None

    def __enter__(self) -> Self:
        self._type_after(QUICK_REPLY)
        return self

    def __exit__(self, *_: object) -> None:
        for running in (self._timer, self._typing, self._previewing):
            if running:
                running.cancel()

    @property
    def on_text(self) -> OnText | None:
        return None if self._interval is None else self._note_text

    def _reply(self) -> Reply:
        chat, last = self._turn.chat, self._turn.messages[-1]
        key, route = reply_key(chat.id, self._turn.key), last.route or chat.route or {}
        return Reply(key, chat.platform_id, group=chat.is_group, route=route, reply_to=last.platform_id)

    def _type_after(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._start_typing, time.monotonic() + seconds)

    def _start_typing(self, due: float) -> None:
        if time.monotonic() - due > BEHIND:
            self._type_after(QUICK_REPLY)
        elif hasattr(self._channel, "typing") and not self._previewing:
            self._typing = asyncio.create_task(self._keep_typing(cast(Types, self._channel)))

    async def _keep_typing(self, channel: Types) -> None:
        try:
            while not self._previewing:
                await channel.typing(self._reply())
                await asyncio.sleep(TYPING_LASTS)
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            log.debug("Typing could not be shown: %s", describe(error))

    def _note_text(self, text: str) -> None:
        self._text = text
        if text and (self._previewing is None or self._previewing.done()):
            self._previewing = asyncio.create_task(self._keep_previewing(cast(Previews, self._channel)))

    async def _keep_previewing(self, channel: Previews) -> None:
        shown = ""
        try:
            while shown != self._text:
                await channel.preview(replace(self._reply(), text=(shown := self._text)))
                await asyncio.sleep(self._interval or 0)
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            log.debug("A preview could not be shown: %s", describe(error))
            await asyncio.sleep(TYPING_LASTS)
