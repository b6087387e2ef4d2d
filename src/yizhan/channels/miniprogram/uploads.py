"""Files from the client wait here until their message is answered. Anyone on WeChat can log in, so few are kept."""

import asyncio
import base64
import hashlib
import json

from yizhan.core.channel import Inbox
from yizhan.core.errors import Problem

SLOTS = 6
LARGEST = 2**21


class Uploads:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._lock = asyncio.Lock()

    async def keep(self, user: str, data: bytes) -> str:
        """Returns the attachment's reference. It takes the place of this person's oldest."""
        digest = hashlib.sha256(data).hexdigest()
        async with self._lock:
            slot = (int(await self._inbox.note(f"uploaded:{user}") or 0) + 1) % SLOTS
            notes = {f"uploaded:{user}": str(slot), f"upload:{user}:{slot}": base64.b64encode(data).decode()}
            await self._inbox.accept([], notes=notes)
        return json.dumps([f"upload:{user}:{slot}", digest])

    async def read(self, ref: str) -> bytes:
        name, digest = json.loads(ref)
        data = base64.b64decode(await self._inbox.note(name) or "")
        if hashlib.sha256(data).hexdigest() != digest:
            raise Problem("Newer files have taken that one's place.", next_step="Send it again.")
        return data
