"""A group that becomes a supergroup gets a new id. We keep the first, so its history, access and schedules stay."""

import json

from yizhan.core.channel import Inbox

NOTE = "supergroups"


class Supergroups:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._moves: dict[str, str] | None = None

    async def first_id(self, chat: str) -> str:
        return next((old for old, new in (await self._known()).items() if new == chat), chat)

    async def present_id(self, chat: str) -> str:
        return (await self._known()).get(chat, chat)

    async def moved(self, old: object, new: object) -> None:
        moves = await self._known()
        moves[str(old)] = str(new)
        await self._inbox.accept((), notes={NOTE: json.dumps(moves)})

    async def _known(self) -> dict[str, str]:
        if self._moves is None:
            stored: dict[str, str] = json.loads(await self._inbox.note(NOTE) or "{}")
            self._moves = self._moves or stored
        return self._moves
