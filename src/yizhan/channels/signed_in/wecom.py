"""WeCom as the signed-in person, through `wecom-cli`."""

import asyncio
import hashlib
import json
import re
from collections import Counter
from functools import partial
from pathlib import Path

from yizhan.channels.context import ChannelContext, ChannelType
from yizhan.channels.signed_in.clis import BEIJING, WecomCli, beijing_text, parse_time
from yizhan.channels.signed_in.poller import SignedInChannel, pages
from yizhan.channels.signed_in.posts import Owner, Post
from yizhan.channels.signed_in.settings import SignedInSettings
from yizhan.core.channel import Limits
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, MediaKind, Reply
from yizhan.core.json import Json

_KINDS: tuple[MediaKind, ...] = ("image", "voice", "video", "file")


class WeComUser(SignedInChannel):
    limits = Limits(2048, unit="bytes", dialect="plain", sends_per_second=1, as_person=True)

    def __init__(self, settings: SignedInSettings, context: ChannelContext) -> None:
        super().__init__(settings, context)
        self._wecom = WecomCli(settings.program or "wecom-cli")

    async def whoami(self) -> Owner:
        # The answer is prose about the robot, and then about the person who authorised it.
        about = str((await self._wecom.call("identity whoami", {})).get("extra_identity_context"))
        person = about.partition("授权真人用户身份")[2]
        user, name = re.search(r"ID\s*[:：]\s*([\w@.-]+)", person), re.search(r"名字\s*[:：][ \t]*(.*)", person)
        if user is None:
            raise Problem(
                "WeCom does not say who is signed in.",
                next_step="Install version 1.2.1 or later of @wecom/cli, then run `wecom-cli auth init`.",
            )
        return Owner(user[1], name[1].strip() if name else "")

    async def read(self, owner: Owner, start: float, end: float) -> list[Post]:
        window = {"begin_time": beijing_text(start), "end_time": beijing_text(end)}
        groups = await self._listed("chat groups list", window, "chats")
        # The program lists no direct chats, so only those with the configured contacts can be read.
        rooms: dict[str, str | None] = {contact.id: None for contact in self.settings.contacts}
        rooms |= {group["chat_id"]: group.get("chat_name") or "" for group in groups}
        posts: list[Post] = []
        for room, group_name in rooms.items():
            listed = await self._listed("chat messages list", {"chat_id": room, **window}, "messages")
            posts += self.readable(listed, partial(_post, room, group_name, Counter()))
        return posts

    async def write(self, reply: Reply, text: str) -> None:
        await self._wecom.call("message send", {"chat_id": reply.chat, "msg_type": "text", "text": {"content": text}})

    async def save(self, attachment: Attachment, folder: Path) -> None:
        body, flags = {"media_id": attachment.ref}, {"output-dir": str(folder)}
        item = (await self._wecom.call("message files get", body, flags, folder=folder)).get("media_item") or {}
        if item.get("content") and not item.get("file_path"):
            await asyncio.to_thread((folder / "content").write_bytes, item["content"].encode())

    async def _listed(self, command: str, body: Json, field: str) -> list[Json]:
        async def fetch(cursor: str | None) -> Json:
            return await self._wecom.call(command, {**body, "cursor": cursor} if cursor else body)

        # The first page is the newest, and each page runs oldest first.
        listed = [page.get(field) or () async for page in pages(fetch, token="next_cursor")]
        return [row for page in reversed(listed) for row in page]


def _post(room: str, group_name: str | None, seen: Counter[str], message: Json) -> Post:
    items = (message.get("mixed") or {}).get("items") or [message]
    text = "\n".join(item["text"].get("content") or "" for item in items if item.get("text"))
    attachments = tuple(
        Attachment(kind, item[kind]["media_id"], item[kind].get("file_name") or "")
        for item in items
        for kind in _KINDS
        if (item.get(kind) or {}).get("media_id")
    )
    # Messages have no id. A media id is left out in case it changes between listings; a count tells twins apart.
    files = [(each.kind, each.name) for each in attachments]
    traits = [room, message.get("userid"), message["send_time"], text, files]
    digest = hashlib.sha256(json.dumps(traits).encode()).hexdigest()[:24]
    seen[digest] += 1
    return Post(
        id=f"{digest}-{seen[digest]}",
        room=room,
        direct=group_name is None,
        author=message.get("userid") or "unknown",
        text=text,
        at=parse_time(message["send_time"], BEIJING),
        partner=room if group_name is None else "",
        author_name=message.get("user_name") or "",
        room_name=group_name or "",
        bot=not message.get("userid"),
        attachments=attachments,
    )


CHANNEL = ChannelType(SignedInSettings, WeComUser)
