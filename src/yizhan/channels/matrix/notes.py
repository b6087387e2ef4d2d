"""The channel's durable notes, as JSON, and apart from those of any other account that it was once given."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from yizhan.core.channel import Inbox
from yizhan.core.events import Event
from yizhan.core.frozen import frozen


@frozen
class Notes:
    inbox: Inbox
    user: str

    async def get(self, name: str) -> Any:
        return json.loads(await self.inbox.note(self._named(name)) or "null")

    async def put(self, notes: Mapping[str, object], *, events: Sequence[Event] = ()) -> None:
        named = {self._named(name): json.dumps(value) for name, value in notes.items()}
        await self.inbox.accept(events, notes=named)

    def _named(self, name: str) -> str:
        """Other people choose parts of a name, and a database does not take every character."""
        return quote(f"{self.user} {name}", safe=" @:!+/", errors="replace")
