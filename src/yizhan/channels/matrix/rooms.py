"""Who is in a room, who else could read it, and so whether it is a direct chat."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from yizhan.channels.matrix.api import Homeserver, MatrixError, path
from yizhan.core.json import Json

STATE_TYPES = [
    "m.room.member",
    "m.room.name",
    "m.room.join_rules",
    "m.room.history_visibility",
    "m.room.encryption",
]


@dataclass
class Room:
    id: str
    me: str
    _state: dict[tuple[str, str], Json] = field(default_factory=dict)

    def update(self, events: Iterable[Json]) -> None:
        for event in events:
            if event.get("type") in STATE_TYPES and "state_key" in event:
                self._state[event["type"], event["state_key"]] = event

    @property
    def name(self) -> str:
        return str(self._content("m.room.name").get("name") or "")

    @property
    def encrypted(self) -> bool:
        return ("m.room.encryption", "") in self._state

    @property
    def joined(self) -> bool:
        return self._content("m.room.member", self.me).get("membership") == "join"

    @property
    def others(self) -> list[str]:
        """Those who are invited too: they can join, and read back."""
        members = ((user, event) for (kind, user), event in self._state.items() if kind == "m.room.member")
        present = (user for user, event in members if event["content"].get("membership") in ("join", "invite"))
        return sorted(user for user in present if user != self.me)

    @property
    def open_to_outsiders(self) -> bool:
        """Whether somebody who was never invited could come to read what is said now."""
        history = self._content("m.room.history_visibility").get("history_visibility")
        by_invitation = self._content("m.room.join_rules").get("join_rule", "invite") in ("invite", "knock")
        return history == "world_readable" or not (by_invitation or history in ("joined", "invited"))

    @property
    def partner(self) -> str | None:
        """The other person, if this is a direct chat. A named room for two is a group that has yet to fill."""
        invitation = self._state.get(("m.room.member", self.me), {}).get("unsigned", {}).get("prev_content", {})
        if self.open_to_outsiders or (self.name and not invitation.get("is_direct")):
            return None
        others = self.others
        return others[0] if len(others) == 1 else None

    def name_of(self, user: str) -> str:
        return str(self._content("m.room.member", user).get("displayname") or "")

    def _content(self, kind: str, key: str = "") -> Json:
        content: Json = self._state.get((kind, key), {}).get("content", {})
        return content


async def fetch_room(api: Homeserver, room_id: str) -> Room | None:
    """As it is now. None if we are not in it."""
    room = Room(room_id, (await api.login()).user)
    try:
        room.update((await api.call("GET", path("rooms", room_id, "state"), any_body=True))["items"])
    except MatrixError as refusal:
        if refusal.status not in (403, 404):
            raise
    return room if room.joined else None


def sync_filter(*, messages: int) -> str:
    nothing: Json = {"types": []}
    timeline = {"limit": messages}
    state = {"types": STATE_TYPES}
    room = {"timeline": timeline, "state": state, "ephemeral": nothing, "account_data": nothing}
    return json.dumps({"presence": nothing, "account_data": nothing, "room": room})
