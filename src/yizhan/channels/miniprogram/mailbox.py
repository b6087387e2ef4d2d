"""Replies wait here, in the channel's notes, until the client says that it has them."""

import asyncio
import base64
import hashlib
import json
from contextlib import suppress
from weakref import WeakValueDictionary

from yizhan.core.channel import Inbox, WindowShut
from yizhan.core.events import File
from yizhan.core.json import Json

SLOTS = 200
"""A person's notes are reused in a ring, so they take bounded room."""


class Mailbox:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._in_use: WeakValueDictionary[str, asyncio.Condition] = WeakValueDictionary()

    async def put(self, user: str, key: str, reply: Json, file: File | None) -> int:
        """Returns its number. A chat's sends are in order, so only the latest can be a repeat."""
        box = self._box(user)
        async with box:
            latest, latest_key = await self._latest(user)
            if key == latest_key:
                return latest
            if len(await self._waiting(user)) >= SLOTS:
                raise WindowShut("{slots} replies are waiting for this person to open the mini program.", slots=SLOTS)
            # The count outlives an erasure, as the client takes a number that it has seen for a reply that it has had.
            count = "count:" + hashlib.sha256(user.encode()).hexdigest()
            number = (latest or int(await self._inbox.note(count) or 0)) + 1
            notes = {} if latest else {f"fetched:{user}": str(number - 1)}
            notes |= {
                count: str(number),
                f"latest:{user}": json.dumps([number, key]),
                _slot("reply", user, number): json.dumps({"number": number, **reply}),
            }
            if file:
                notes[_slot("file", user, number)] = base64.b64encode(file.data).decode()
            await self._inbox.accept([], notes=notes)
            box.notify_all()
            return number

    async def fetch(self, user: str, after: int, wait: float) -> list[Json]:
        """Forget the replies up to `after`, and give the rest, waiting a while if there are none."""
        box = self._box(user)
        async with box:
            await self._forget(user, after)
            if wait and not await self._waiting(user):
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await box.wait()
            notes = [await self._inbox.note(_slot("reply", user, number)) for number in await self._waiting(user)]
            return [json.loads(note) for note in notes if note]

    async def file(self, user: str, number: int) -> bytes | None:
        note = await self._inbox.note(_slot("file", user, number)) if number in await self._waiting(user) else None
        return base64.b64decode(note) if note else None

    async def _forget(self, user: str, after: int) -> None:
        waiting = await self._waiting(user)
        # A number that we never gave comes from before a restored backup, and says nothing of what is here now.
        if after in waiting:
            had = range(waiting.start, after + 1)
            emptied = {_slot(what, user, number): "" for number in had for what in ("reply", "file")}
            await self._inbox.accept([], notes={**emptied, f"fetched:{user}": str(after)})

    def _box(self, user: str) -> asyncio.Condition:
        return self._in_use.setdefault(user, asyncio.Condition())

    async def _waiting(self, user: str) -> range:
        return range(await self._fetched(user) + 1, (await self._latest(user))[0] + 1)

    async def _latest(self, user: str) -> tuple[int, str]:
        number, key = json.loads(await self._inbox.note(f"latest:{user}") or '[0, ""]')
        return number, key

    async def _fetched(self, user: str) -> int:
        return int(await self._inbox.note(f"fetched:{user}") or 0)


def _slot(what: str, user: str, number: int) -> str:
    return f"{what}:{user}:{number % SLOTS}"
