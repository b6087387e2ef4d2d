"""Our replies come back as messages from the signed-in person. They must not count as that person stepping in."""

import asyncio
import json
from dataclasses import astuple

from yizhan.core.channel import Inbox
from yizhan.core.events import Event
from yizhan.core.frozen import frozen

NOTE = "sent"
SLACK = 180.0
"""Seconds between our clock and a message's own time: a slow program, skew, and times cut to the minute."""
GIST = 48


@frozen
class SentReply:
    """Matched by text, because only one of the programs gives a message's id, and a crash can lose that."""

    chat: str
    gist: str
    at: float

    def matches_echo(self, event: Event) -> bool:
        if event.chat != self.chat or abs((event.at or 0) - self.at) > SLACK:
            return False
        said = _letters(event.text)
        return self.gist in said if len(self.gist) == GIST else self.gist == said


class EchoFilter:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._lock = asyncio.Lock()

    async def expect(self, chat: str, text: str, now: float, *, unread_from: float) -> None:
        """Call before sending. What is older than `unread_from` will not be listed again, and is forgotten."""
        async with self._lock:
            kept = [sent for sent in await self.recent() if sent.at + SLACK >= unread_from]
            kept.append(SentReply(chat, _letters(text)[:GIST], now))
            await self._inbox.accept([], notes={NOTE: json.dumps([astuple(sent) for sent in kept])})

    async def recent(self) -> list[SentReply]:
        return [SentReply(*fields) for fields in json.loads(await self._inbox.note(NOTE) or "[]")]

    async def remove_from(self, events: list[Event]) -> list[Event]:
        recent = await self.recent() if any(event.own for event in events) else []
        return [event for event in events if not (event.own and any(sent.matches_echo(event) for sent in recent))]


def _letters(text: str) -> str:
    """Platforms change spacing and markup."""
    return "".join(filter(str.isalnum, text))
