"""What the channel needs of end-to-end encryption, whose library is in the `matrix` extra."""

import asyncio
from importlib import import_module
from importlib.util import find_spec
from typing import Protocol

from yizhan.channels.matrix.api import Homeserver
from yizhan.channels.matrix.notes import Notes
from yizhan.channels.matrix.rooms import Room
from yizhan.core.json import Json

MEGOLM = "m.megolm.v1.aes-sha2"


class Encryption(Protocol):
    async def receive(self, batch: Json) -> None:
        """Stores the keys that a sync brought, and replaces the one-time keys that others have used."""

    async def decrypt(self, room: str, event: Json) -> Json | None: ...

    async def encrypt(self, room: Room, content: Json) -> Json:
        """First gives the room's key to each member's devices."""

    async def can_reach(self, user: str) -> bool:
        """Whether they have a device that could decrypt."""

    async def encrypt_file(self, data: bytes) -> tuple[bytes, Json]: ...

    async def decrypt_file(self, data: bytes, secret: Json) -> bytes: ...


def is_installed() -> bool:
    return all(map(find_spec, ("nio", "vodozemac")))


class DeviceKeys:
    """Gives the present device's encryption, or None without the extra."""

    def __init__(self, api: Homeserver, notes: Notes) -> None:
        self._api, self._notes = api, notes
        self._device: str | None = None
        self._encryption: Encryption | None = None
        self._opening = asyncio.Lock()

    async def __call__(self) -> Encryption | None:
        async with self._opening:
            login = await self._api.login()
            if login.device != self._device and is_installed():
                module = await asyncio.to_thread(import_module, "yizhan.channels.matrix.encryption")
                self._encryption = await module.OlmEncryption.open(self._api, self._notes, login)
            self._device = login.device
            return self._encryption
