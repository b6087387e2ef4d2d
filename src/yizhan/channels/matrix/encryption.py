"""End-to-end encryption, by matrix-nio's Olm machine. The machine does no I/O, so its requests are made here."""

import asyncio
import logging
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, Self

from nio import EncryptionError, KeysClaimResponse, KeysQueryResponse, KeysUploadResponse, MegolmEvent, RoomKeyEvent
from nio.crypto import Olm, decrypt_attachment, encrypt_attachment
from nio.events import ToDeviceEvent

from yizhan.channels.matrix.api import Homeserver, Login, MatrixError, path
from yizhan.channels.matrix.cross_signing import sign_device
from yizhan.channels.matrix.key_store import KeyStore
from yizhan.channels.matrix.notes import Notes
from yizhan.channels.matrix.rooms import Room
from yizhan.core.channel import SendLater
from yizhan.core.errors import Problem, describe
from yizhan.core.json import Json

ONE_TIME_KEY = "signed_curve25519"

log = logging.getLogger(__name__)


class OlmEncryption:
    """Whatever advances a ratchet is stored before anybody else sees its result."""

    def __init__(self, api: Homeserver, store: KeyStore, login: Login) -> None:
        self._api, self._store, self._user = api, store, login.user
        self._olm = Olm(login.user, login.device, store)
        self._busy = asyncio.Lock()

    @classmethod
    async def open(cls, api: Homeserver, notes: Notes, login: Login) -> Self:
        logging.getLogger("nio").setLevel(logging.ERROR)  # It warns of every device that it meets for the first time.
        store = KeyStore(notes, login.device)
        await store.read_account()
        encryption = cls(api, store, login)
        await encryption._publish_keys()
        await sign_device(api, notes, login)
        return encryption

    async def receive(self, batch: Json) -> None:
        events = [each for each in batch.get("to_device", {}).get("events", []) if each["type"] == "m.room.encrypted"]
        async with self._busy:
            if events:
                await self._find_devices(sorted({each["sender"] for each in events}))
                await self._store.read_sessions(str(each["content"].get("sender_key"))[:64] for each in events)
                await self._store.write(await asyncio.to_thread(self._room_keys_in, events))
                await self._mend_sessions()
            self._olm.uploaded_key_count = batch.get("device_one_time_keys_count", {}).get(ONE_TIME_KEY, 0)
            await self._publish_keys()

    async def decrypt(self, room: str, event: Json) -> Json | None:
        content = event["content"]
        async with self._busy:
            curve_key = await self._store.read_room_key(room, event["sender"], str(content.get("session_id"))[:64])
            if curve_key is None:
                return None
            # The specification no longer asks senders for these two, which the machine still wants.
            parsed = MegolmEvent.from_dict(event | {"content": content | {"sender_key": curve_key, "device_id": ""}})
            opened = isinstance(parsed, MegolmEvent) and await asyncio.to_thread(self._olm.decrypt_event, parsed, room)
        return dict(opened.source) if opened else None

    async def encrypt(self, room: Room, content: Json) -> Json:
        async with self._busy:
            await self._share_room_key(room.id, room.others)
            encrypted: Json = self._olm.group_encrypt(room.id, {"type": "m.room.message", "content": content})
        # The homeserver needs this to build threads.
        return encrypted | {name: content[name] for name in ["m.relates_to"] if name in content}

    async def can_reach(self, user: str) -> bool:
        async with self._busy:
            return bool(await self._find_devices([user]))

    async def encrypt_file(self, data: bytes) -> tuple[bytes, Json]:
        encrypted: tuple[bytes, Json] = await asyncio.to_thread(encrypt_attachment, data)
        return encrypted

    async def decrypt_file(self, data: bytes, secret: Json) -> bytes:
        try:
            key, digest, start = secret["key"]["k"], secret["hashes"]["sha256"], secret["iv"]
            return bytes(await asyncio.to_thread(decrypt_attachment, data, key, digest, start))
        except (EncryptionError, LookupError, TypeError, ValueError):
            raise Problem("The file could not be decrypted.", next_step="Send it again.") from None

    def _room_keys_in(self, events: Sequence[Json]) -> list[tuple[str, str, str, str]]:
        keys = []
        for event in events:
            try:
                opened = self._olm.decrypt_event(ToDeviceEvent.parse_event(event))
            except Exception as error:  # noqa: BLE001 (anybody can send one, and none may hold up those behind it)
                log.warning("A key from %s could not be read (%s).", event["sender"], describe(error))
                continue
            if isinstance(opened, RoomKeyEvent):
                keys.append((opened.room_id, opened.sender, opened.sender_key, opened.session_id))
        return keys

    async def _publish_keys(self) -> None:
        if not self._olm.should_upload_keys:
            return
        keys = await asyncio.to_thread(self._olm.share_keys)
        self._olm.save_account()
        await self._store.write()
        try:
            await self._api.call("POST", path("keys", "upload"), keys)
        except MatrixError as refusal:
            # After a restore from a backup, the homeserver may have keys with these ids. The next ones will be new.
            if refusal.status != 400 or not self._olm.account.shared:
                raise
        self._olm.handle_response(KeysUploadResponse(0, self._olm.account.max_one_time_keys))
        await self._store.write()

    async def _find_devices(self, users: Sequence[str]) -> set[tuple[str, str]]:
        found = await self._api.call("POST", path("keys", "query"), {"device_keys": {user: [] for user in users}})
        for user, devices in found.get("device_keys", {}).items():
            try:
                await asyncio.to_thread(self._olm.handle_response, KeysQueryResponse({user: devices}, {}))
            except Exception as error:  # noqa: BLE001 (one member's broken keys must not silence a room)
                log.warning("The devices of %s could not be read (%s).", user, describe(error))
        active = [device for user in users for device in self._olm.device_store.active_user_devices(user)]
        await self._store.read_sessions(device.curve25519 for device in active)
        return {(device.user_id, device.id) for device in active}

    async def _open_sessions(self, devices: Mapping[str, Sequence[str]]) -> None:
        if wanted := {user: dict.fromkeys(ids, ONE_TIME_KEY) for user, ids in devices.items() if ids}:
            claimed = await self._api.call("POST", path("keys", "claim"), {"one_time_keys": wanted})
            for user, keys in claimed["one_time_keys"].items():
                try:
                    await asyncio.to_thread(self._olm.handle_response, KeysClaimResponse({user: keys}, {}))
                except Exception as error:  # noqa: BLE001 (one member's broken keys must not silence a room)
                    log.warning("A one-time key of %s could not be used (%s).", user, describe(error))

    async def _mend_sessions(self) -> None:
        """Tells a device whose messages no longer decrypt, as after a restore, to use a new session."""
        if self._olm.wedged_devices:
            await self._open_sessions(self._olm.get_users_for_key_claiming())
            self._olm.wedged_devices.clear()
            await self._store.write()
        messages, self._olm.outgoing_to_device_messages = self._olm.outgoing_to_device_messages, []
        for message in messages:
            await self._send_to_devices(message.as_dict())

    async def _share_room_key(self, room: str, users: list[str]) -> None:
        olm, devices = self._olm, await self._find_devices(users)
        session: Any = olm.outbound_group_sessions.get(room)
        # Whoever has left, or signed a device out, must not be able to read on.
        if session is None or session.expired or session.users_shared_with - devices:
            olm.create_outbound_group_session(room)
            session = olm.outbound_group_sessions[room]
        await self._open_sessions(olm.get_missing_sessions(users))
        session.shared = False  # Otherwise the machine would make a new key, instead of giving this to new devices.
        batches = await asyncio.to_thread(lambda: list(olm.share_group_session_parallel(room, users)))
        await self._store.write([(room, self._user, olm.account.identity_keys["curve25519"], session.id)])
        for recipients, messages in batches:
            try:
                await self._send_to_devices(messages)
            except BaseException:
                del olm.outbound_group_sessions[room]  # It is not known who has it now.
                raise
            session.users_shared_with |= recipients
        if users and not session.users_shared_with:
            raise SendLater("Nobody in the encrypted Matrix room has a device that could be given its key.")
        session.shared = True

    async def _send_to_devices(self, messages: Json) -> None:
        await self._api.call("PUT", path("sendToDevice", "m.room.encrypted", uuid.uuid4().hex), messages)
