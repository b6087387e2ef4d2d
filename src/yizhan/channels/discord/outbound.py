"""A reply as calls to Discord."""

from yizhan.channels.discord.api import PLATFORM, Api, DiscordError
from yizhan.channels.markup import render
from yizhan.channels.uploads import Upload
from yizhan.core.channel import Undeliverable
from yizhan.core.events import Event, Reply
from yizhan.core.json import Json, encode

NONCE_LENGTH = 25
FILE_MIB = 10
SUPPRESS_EMBEDS = 1 << 2
"""To embed a link Discord fetches it unasked, which would let a model's output carry data away."""

_ROW, _BUTTON, _GREY = 1, 2, 2
_ACKNOWLEDGE, _UPDATE_MESSAGE = 6, 7
_CANNOT_REPLY = 160002


class Outbound:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._direct_chats: dict[str, str] = {}

    async def post(self, reply: Reply) -> str:
        return await self._post(reply, nonce=reply.key[-NONCE_LENGTH:])

    async def post_preview(self, reply: Reply) -> str:
        """Under the reply's own nonce, Discord would take the whole text for a repeat of its beginning."""
        return await self._post(reply, nonce=f"p{reply.key[1 - NONCE_LENGTH :]}")

    async def edit(self, reply: Reply, message: str) -> None:
        await self._api.call("PATCH", f"{await self._path(reply)}/messages/{message}", _content(reply))

    async def typing(self, reply: Reply) -> None:
        await self._api.call("POST", f"{await self._path(reply)}/typing")

    async def acknowledge(self, interaction: Json, press: Event) -> None:
        """In a group the buttons stay, since whoever pressed may not be the one whom they are for."""
        answer = {"type": _ACKNOWLEDGE} if press.group else {"type": _UPDATE_MESSAGE, "data": {"components": []}}
        await self._api.call("POST", f"/interactions/{interaction['id']}/{interaction['token']}/callback", answer)

    async def _post(self, reply: Reply, *, nonce: str) -> str:
        path = f"{await self._path(reply)}/messages"
        message = _content(reply) | {"nonce": nonce, "enforce_nonce": True}
        if reply.group and reply.reply_to:
            reference = {"message_id": reply.reply_to, "fail_if_not_exists": False}
            try:
                return await self._create(path, message | {"message_reference": reference}, reply)
            except DiscordError as refusal:
                if refusal.code != _CANNOT_REPLY:
                    raise
        return await self._create(path, message, reply)

    async def _create(self, path: str, message: Json, reply: Reply) -> str:
        if reply.file and len(reply.file.data) > FILE_MIB * 2**20:
            raise Undeliverable(
                "{platform} takes files of up to {file_mib} MiB.",
                next_step="Share a link instead.",
                platform=PLATFORM,
                file_mib=FILE_MIB,
            )
        body = Upload("files[0]", reply.file, {"payload_json": encode(message).decode()}) if reply.file else message
        return str((await self._api.call("POST", path, body))["id"])

    async def _path(self, reply: Reply) -> str:
        """What we say unasked goes to the channel, and not to whichever of its threads was the latest."""
        if reply.group:
            return f"/channels/{(reply.reply_to and reply.route.get('channel')) or reply.chat}"
        if reply.chat not in self._direct_chats:
            opened = await self._api.call("POST", "/users/@me/channels", {"recipient_id": reply.chat})
            self._direct_chats[reply.chat] = opened["id"]
        return f"/channels/{self._direct_chats[reply.chat]}"


def _content(reply: Reply) -> Json:
    buttons = [{"type": _BUTTON, "style": _GREY, "label": it.label, "custom_id": it.command} for it in reply.buttons]
    return {
        "content": render(reply.text, "discord"),
        "allowed_mentions": {"parse": []},
        "flags": SUPPRESS_EMBEDS,
        "components": [{"type": _ROW, "components": buttons}] if buttons else [],
    }
