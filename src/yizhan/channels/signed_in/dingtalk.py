"""DingTalk as the signed-in person, through `dws`."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from yizhan.channels.context import ChannelContext, ChannelType
from yizhan.channels.signed_in.clis import BEIJING, Dws, beijing_text, iso_text, parse_time
from yizhan.channels.signed_in.poller import SignedInChannel, pages
from yizhan.channels.signed_in.posts import Owner, Post
from yizhan.channels.signed_in.program import Flags, Verbatim
from yizhan.channels.signed_in.settings import Contact, SignedInSettings
from yizhan.core.channel import Limits
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, MediaKind, Reply
from yizhan.core.json import Json

PAGE = 50
MOST_UNREAD = 100

_KINDS: dict[str, MediaKind] = {"图片": "image", "语音": "voice", "视频": "video"}
# A sender can type this marker too, so an id may hold nothing that would make a path of it.
_MEDIA = r"\[(图片|语音|视频)消息\]\(mediaId=([@$]?[\w-]+)\)(?:\s*注意：如需下载使用dws[a-z -]+命令下载)?"


class DingTalkUser(SignedInChannel):
    limits = Limits(4000, dialect="dingtalk", sends_per_second=1, idempotent=True, as_person=True)

    def __init__(self, settings: SignedInSettings, context: ChannelContext) -> None:
        super().__init__(settings, context)
        self._dws = Dws(settings.program or "dws")

    async def whoami(self) -> Owner:
        # Messages name their sender by an id that only a search gives.
        profiles = await self._dws.call("contact user get-self") or [{}]
        me = profiles[0].get("orgEmployeeModel") or {}
        if name := me.get("orgUserName"):
            for user in await self._dws.call("contact user search", {"query": name}) or ():
                if user.get("userId") == me.get("userId") and user.get("openDingTalkId"):
                    return Owner(user["openDingTalkId"], name)
        raise Problem(
            "DingTalk does not say who is signed in, so their messages cannot be told from others'.",
            next_step="Ask the admin to let `dws` read contacts, then run `dws auth login`.",
        )

    async def read(self, owner: Owner, start: float, end: float) -> list[Post]:
        posts = await self._grouped("list-all", {"start": beijing_text(start), "end": beijing_text(end)})
        mentions = await self._grouped("list-mentions", {"start": iso_text(start), "end": iso_text(end)})
        posts += [replace(post, mentioned=True) for post in mentions if not post.direct]
        for contact in self.settings.contacts:
            posts += await self._with_contact(contact, start, end)
        return posts

    async def write(self, reply: Reply, text: str) -> None:
        room = self.room_of(reply)
        target = {"conversation-id": room} if room else {"open-dingtalk-id": reply.chat}
        await self._dws.call("chat message send", {**target, "content": text, "idempotency-key": reply.key})

    async def save(self, attachment: Attachment, folder: Path) -> None:
        room, message, media = json.loads(attachment.ref)
        flags = {"type": "mediaId", "resource-id": Verbatim(media), "message-id": message, "open-conversation-id": room}
        await self._dws.call("chat message download-media", {**flags, "output": str(folder)}, folder=folder)

    async def mark_read(self, reply: Reply) -> None:
        if reply.reply_to and (room := self.room_of(reply)):
            await self._dws.call("chat mark-read", {"conversation-id": room, "message-id": reply.reply_to})

    async def owner_has_read(self, reply: Reply) -> bool | None:
        room, asked = self.room_of(reply), float(reply.route.get("at", 0))
        # Writing in a chat clears its badge, and then a follow-up question would look read.
        if not room or any(sent.chat == reply.chat and sent.at >= asked for sent in await self.echoes.recent()):
            return None
        try:
            listed = await self._dws.call("chat message list-unread-conversations", {"count": MOST_UNREAD})
        except Problem:
            return None
        if not isinstance(listed, dict) or "conversations" not in listed:
            return None
        unread = [chat.get("openConversationId") for chat in listed["conversations"] or ()]
        if room in unread:
            return False
        return True if len(unread) < MOST_UNREAD else None

    async def _grouped(self, command: str, window: Flags) -> list[Post]:
        async def fetch(cursor: str | None) -> Json:
            flags = {**window, "limit": PAGE, "cursor": cursor or "0"}
            return dict(await self._dws.call(f"chat message {command}", flags) or {})

        return [
            post
            async for page in pages(fetch, more="hasMore", token="nextCursor")
            for chat in page.get("conversationMessagesList") or ()
            for post in self.readable(chat.get("messages") or (), partial(_post, chat))
        ]

    async def _with_contact(self, contact: Contact, start: float, end: float) -> list[Post]:
        async def fetch(time: str | None) -> Json:
            flags = {"open-dingtalk-id": contact.id, "time": time or beijing_text(start), "direction": "newer"}
            page = dict(await self._dws.call("chat message list", {**flags, "limit": PAGE}) or {})
            # The next page starts at the newest time on this one.
            times = (message.get("createTime") or "" for message in page.get("messages") or ())
            return {**page, "next": max(times, default="")}

        def as_post(message: Json) -> Post:
            chat = {"openConversationId": message.get("openConversationId") or contact.chat, "singleChat": True}
            return replace(_post(chat, message), partner=contact.id)

        posts = [
            post
            async for page in pages(fetch, more="hasMore", token="next")
            for post in self.readable(page.get("messages") or (), as_post)
        ]
        return [post for post in posts if post.at <= end]


def _post(chat: Json, message: Json) -> Post:
    room = chat["openConversationId"]
    content, key = str(message.get("content") or ""), message["openMessageId"]
    quoted = message.get("quotedMessage")
    return Post(
        id=key,
        room=room,
        direct=bool(chat.get("singleChat")),
        author=message.get("senderOpenDingTalkId") or "unknown",
        text=re.sub(_MEDIA, "", content).strip(),
        at=parse_time(message["createTime"], BEIJING),
        author_name=message.get("sender") or "",
        room_name=chat.get("title") or "",
        bot=not message.get("senderOpenDingTalkId"),
        quoted=str(quoted.get("content") or "") if isinstance(quoted, dict) else "",
        attachments=tuple(
            Attachment(_KINDS[kind], json.dumps([room, key, media])) for kind, media in re.findall(_MEDIA, content)
        ),
    )


CHANNEL = ChannelType(SignedInSettings, DingTalkUser)
