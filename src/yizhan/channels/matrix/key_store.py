"""The store that matrix-nio's Olm machine is given. Keys live in the channel's notes, so that they are backed up
with the database and follow the channel to another machine. Each is read when first needed."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from nio.crypto import DeviceStore, GroupSessionStore, InboundGroupSession, OlmAccount, Session, SessionStore

from yizhan.channels.matrix.notes import Notes

SESSIONS_KEPT = 8
"""With each other device."""


def _room_key_note(room: str, sender: str, session: str) -> str:
    """It names nobody, because it must outlive an erasure: the sender's app goes on using the key."""
    return "megolm " + hashlib.sha256(f"{room} {sender} {session}".encode(errors="replace")).hexdigest()


class KeyStore:
    def __init__(self, notes: Notes, device: str) -> None:
        self._notes, self._device = notes, device
        self._account: Any = None
        self._sessions, self._room_keys = SessionStore(), GroupSessionStore()
        self._read: set[str] = set()
        self._changed_sessions: set[str] = set()
        self._account_changed = False

    async def read_account(self) -> None:
        if stored := await self._notes.get(f"account {self._device}"):
            self._account = OlmAccount.from_pickle(stored["pickle"].encode(), shared=stored["shared"])

    async def read_sessions(self, curve_keys: Iterable[str]) -> None:
        for key in set(curve_keys) - self._read:
            for pickle, made, used in await self._notes.get(f"olm {self._device} {key}") or ():
                times = datetime.fromisoformat(made), datetime.fromisoformat(used)
                self._sessions.add(key, Session.from_pickle(pickle.encode(), times[0], use_time=times[1]))
            self._read.add(key)

    async def read_room_key(self, room: str, sender: str, session: str) -> str | None:
        """Returns the Curve25519 key of the device that made it. A key opens only its own sender's messages."""
        if not (stored := await self._notes.get(_room_key_note(room, sender, session))):
            return None
        pickle, signing_key, curve_key = stored
        if not self._room_keys.get(room, curve_key, session):
            self._room_keys.add(InboundGroupSession.from_pickle(pickle.encode(), signing_key, curve_key, room))
        return str(curve_key)

    async def write(self, room_keys: Iterable[tuple[str, str, str, str]] = ()) -> None:
        """What has changed, and these new keys: each a room, a sender, their Curve25519 key and a session id."""
        notes: dict[str, object] = {}
        for room, sender, curve_key, session in room_keys:
            name, key = _room_key_note(room, sender, session), self._room_keys.get(room, curve_key, session)
            # A key that is sent again starts later, and would not open the earlier messages.
            if key and name not in notes and not await self._notes.get(name):
                notes[name] = [key.pickle().decode(), key.ed25519, curve_key]
        if self._account_changed:
            notes[f"account {self._device}"] = {
                "pickle": self._account.pickle().decode(),
                "shared": self._account.shared,
            }
        for key in self._changed_sessions:
            self._sessions[key].sort(key=lambda each: each.use_time, reverse=True)
            notes[f"olm {self._device} {key}"] = [
                [each.pickle().decode(), each.creation_time.isoformat(), each.use_time.isoformat()]
                for each in self._sessions[key][:SESSIONS_KEPT]
            ]
        if notes:
            await self._notes.put(notes)
        self._account_changed, self._changed_sessions = False, set()

    # The rest is what the machine calls.

    def load_account(self) -> Any:
        return self._account

    def load_sessions(self) -> Any:
        return self._sessions

    def load_inbound_group_sessions(self) -> Any:
        return self._room_keys

    def load_device_keys(self) -> Any:
        return DeviceStore()

    def load_outgoing_key_requests(self) -> dict[str, Any]:
        return {}

    def save_account(self, account: Any) -> None:
        self._account, self._account_changed = account, True

    def save_session(self, curve_key: str, session: Any) -> None:
        self._changed_sessions.add(curve_key)

    def save_inbound_group_session(self, session: Any) -> None:
        """`write` is told of it, with the sender that the machine leaves out."""

    def save_device_keys(self, devices: Any) -> None:
        """They are asked for before each use."""

    def is_device_verified(self, device: Any) -> bool:
        return False

    def is_device_blacklisted(self, device: Any) -> bool:
        return False

    def is_device_ignored(self, device: Any) -> bool:
        """To the machine, this means that it gets keys without being verified."""
        return True
