"""The link to a Matrix homeserver."""

import json
from collections.abc import Sequence

from yizhan.channels.context import ChannelContext
from yizhan.channels.matrix import keys, outbound
from yizhan.channels.matrix.api import Homeserver, path
from yizhan.channels.matrix.notes import Notes
from yizhan.channels.matrix.rooms import Room, fetch_room
from yizhan.channels.matrix.settings import MatrixSettings
from yizhan.channels.matrix.sync import Sync
from yizhan.channels.uploads import EVERY_KIND
from yizhan.core.channel import Limits, Members, Undeliverable
from yizhan.core.errors import Problem, missing_extra
from yizhan.core.events import Attachment, Reply
from yizhan.core.language import Phrase

NO_ENCRYPTION = Phrase("I cannot read or write in an encrypted room until whoever runs me installs the “matrix” extra.")
NEEDS_EXTRA = Phrase("An encrypted Matrix room")


class Matrix:
    limits = Limits(max_length=12_000, unit="bytes", idempotent=True, files=EVERY_KIND)

    def __init__(self, settings: MatrixSettings, context: ChannelContext) -> None:
        self._id, self._clock = settings.id, context.clock
        self._notes = Notes(context.inbox, settings.user.lower())
        self._api = Homeserver(settings, context, self._notes)
        self._encryption = keys.DeviceKeys(self._api, self._notes)

    async def listen(self) -> None:
        await Sync(self._id, self._api, self._notes, self._clock, self._encryption).run()

    async def send(self, reply: Reply) -> str:
        room = await self._group(reply.chat) if reply.group else await self._direct_room(reply)
        encryption = await self._encryption() if room.encrypted else None
        if room.encrypted and not encryption:
            notice = {"msgtype": "m.notice", "body": f"{NO_ENCRYPTION.en}\n{NO_ENCRYPTION.say('zh')}", "m.mentions": {}}
            await self._api.call("PUT", path("rooms", room.id, "send", "m.room.message", f"{reply.key}-notice"), notice)
            raise Undeliverable(str(missing_extra(NEEDS_EXTRA, "matrix")))
        if reply.file:
            content = await outbound.file_content(self._api, reply.file, encryption)
        else:
            content = outbound.text_content(reply.text)
        kind, content = "m.room.message", content | outbound.placement(reply, room)
        if encryption:
            kind, content = "m.room.encrypted", await encryption.encrypt(room, content)
        return str((await self._api.call("PUT", path("rooms", room.id, "send", kind, reply.key), content))["event_id"])

    async def typing(self, reply: Reply) -> None:
        where = path("rooms", reply.route["room"], "typing", (await self._api.login()).user)
        await self._api.call("PUT", where, {"typing": True, "timeout": 5000}, seconds=5)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        file = json.loads(attachment.ref)
        data = await self._api.download(str(file["url"]), max_bytes=max_bytes)
        if "key" not in file:
            return data
        if (encryption := await self._encryption()) is None:
            raise missing_extra(NEEDS_EXTRA, "matrix")
        return await encryption.decrypt_file(data, file)

    async def members(self, group: str, expected: Sequence[str]) -> Members:
        room = await self._group(group)
        return Members(room.others, complete=not room.open_to_outsiders)

    async def check(self) -> str:
        user = await self._api.check()
        if keys.is_installed():
            return user
        return Phrase(
            "{user} (apps encrypt direct chats by default. {missing_extra:phrase})",
            user=user,
            missing_extra=missing_extra(NEEDS_EXTRA, "matrix"),
        ).en

    async def _group(self, room_id: str) -> Room:
        if (room := await fetch_room(self._api, room_id)) is None:
            raise Undeliverable("Yizhan is not in the Matrix room {room_id}.", next_step="Invite it.", room_id=room_id)
        return room

    async def _direct_room(self, reply: Reply) -> Room:
        """Checked before each message: a third person may have been invited since the question was asked."""
        user, note = reply.chat, f"direct {reply.chat}"
        for known in (reply.route.get("room"), await self._notes.get(note)):
            if known and (room := await fetch_room(self._api, known)) and room.partner == user:
                return room
        encryption = await self._encryption()
        encrypted = {"type": "m.room.encryption", "state_key": "", "content": {"algorithm": keys.MEGOLM}}
        state = [encrypted] if encryption and await encryption.can_reach(user) else []
        request = {"is_direct": True, "preset": "trusted_private_chat", "invite": [user], "initial_state": state}
        made = (await self._api.call("POST", path("createRoom"), request))["room_id"]
        await self._notes.put({note: made})
        if (room := await self._group(made)).partner != user:
            raise Problem(
                "{user} could not be invited to a direct chat.", next_step="Have them write first.", user=user
            )
        return room
