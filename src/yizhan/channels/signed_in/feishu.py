"""Feishu and Lark as the signed-in person, through `lark-cli`."""

import json
import re
from dataclasses import replace
from datetime import UTC
from functools import partial
from pathlib import Path

from yizhan.channels.context import ChannelContext, ChannelType
from yizhan.channels.markup import escape_mentions
from yizhan.channels.signed_in.clis import LARK_SIGN_IN, LarkCli, iso_text, parse_time
from yizhan.channels.signed_in.poller import SignedInChannel, pages
from yizhan.channels.signed_in.posts import Owner, Post
from yizhan.channels.signed_in.program import Flags
from yizhan.channels.signed_in.settings import SignedInSettings
from yizhan.core.channel import Limits
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, MediaKind, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PAGE = 50
SCOPES = ("im:message.send_as_user", "search:message")

_KINDS: dict[str, MediaKind] = {"image": "image", "post": "image", "file": "file", "audio": "voice", "media": "video"}


class FeishuUser(SignedInChannel):
    # Plain, because `--markdown` makes this machine download every image address in the text.
    limits = Limits(4000, dialect="plain", sends_per_second=4, idempotent=True, as_person=True)

    def __init__(self, settings: SignedInSettings, context: ChannelContext) -> None:
        super().__init__(settings, context)
        self._lark = LarkCli(settings.program or "lark-cli")

    async def check(self) -> str:
        name = await super().check()
        if missing := await self._lark.missing_scopes(SCOPES):
            what = Phrase("{name} is signed in to Feishu without {missing}.", name=name, missing=", ".join(missing))
            raise Problem(
                what,
                next_step=Phrase("Run `{lark_sign_in}`. An admin may have to allow them.", lark_sign_in=LARK_SIGN_IN),
            )
        return name

    async def whoami(self) -> Owner:
        user = (await self._lark.call("contact +get-user") or {}).get("user") or {}
        if not user.get("open_id"):
            raise Problem(
                "Feishu does not say who is signed in.", next_step="Run `{lark_sign_in}`.", lark_sign_in=LARK_SIGN_IN
            )
        return Owner(user["open_id"], user.get("name") or "")

    async def read(self, owner: Owner, start: float, end: float) -> list[Post]:
        window = {"start": iso_text(start), "end": iso_text(end)}
        posts = list(self.readable(await self._listed("im +messages-search", window), partial(_post, owner, "")))
        for contact in self.settings.contacts:
            target = {"chat-id": contact.chat} if contact.chat else {"user-id": contact.id}
            listed = await self._listed("im +chat-messages-list", {**target, **window})
            for post in self.readable(listed, partial(_post, owner, contact.chat)):
                posts.append(replace(post, direct=True, partner=contact.id))
        return posts

    async def write(self, reply: Reply, text: str) -> str | None:
        if reply.group and reply.reply_to:
            command, target = "im +messages-reply", {"message-id": reply.reply_to}
        else:
            room = self.room_of(reply)
            command, target = "im +messages-send", {"chat-id": room} if room else {"user-id": reply.chat}
        # Tags such as <at> are live even in plain text.
        sent = (
            await self._lark.call(command, {**target, "text": escape_mentions(text), "idempotency-key": reply.key})
            or {}
        )
        return sent.get("message_id") or None

    async def save(self, attachment: Attachment, folder: Path) -> None:
        message, key = json.loads(attachment.ref)
        kind = "image" if attachment.kind == "image" else "file"
        flags = {"message-id": message, "file-key": key, "type": kind, "output": "download"}
        await self._lark.call("im +messages-resources-download", flags, folder=folder)

    async def _listed(self, command: str, flags: Flags) -> list[Json]:
        async def fetch(token: str | None) -> Json:
            page = dict(await self._lark.call(command, {**flags, "page-size": PAGE, "page-token": token}) or {})
            if page.get("message_ids") and not page.get("messages"):
                raise Problem(
                    "Feishu found messages but did not give their text.",
                    next_step="If this goes on, run `{lark_sign_in}` and allow reading messages.",
                    lark_sign_in=LARK_SIGN_IN,
                )
            return page

        found = [message async for page in pages(fetch, token="page_token") for message in page.get("messages") or ()]
        # Listed newest first, and times cut to the minute cannot restore the order.
        return found[::-1]


def _post(owner: Owner, room: str, message: Json) -> Post:
    sender, content = message.get("sender") or {}, str(message.get("content") or "")
    attachments = _attachments(message, content)
    notice = message.get("msg_type") in ("sticker", "system")
    if notice or (attachments and message.get("msg_type") != "post"):
        content = ""
    return Post(
        id=message["message_id"],
        room=message.get("chat_id") or room,
        direct=message.get("chat_type") == "p2p",
        author=sender.get("id") or "unknown",
        text=content,
        at=parse_time(message["create_time"], UTC),
        partner=(message.get("chat_partner") or {}).get("open_id") or "",
        author_name=sender.get("name") or "",
        room_name=message.get("chat_name") or "",
        mentioned=any(mention.get("id") == owner.id for mention in message.get("mentions") or ()),
        bot=sender.get("sender_type") != "user",
        attachments=attachments,
        edited=bool(message.get("updated")),
        recalled=bool(message.get("deleted")),
        notice=notice,
    )


def _attachments(message: Json, content: str) -> tuple[Attachment, ...]:
    kind = _KINDS.get(message.get("msg_type") or "")
    if kind is None:
        return ()
    keys = re.findall(r"\bimg_[\w-]+", content) if kind == "image" else re.findall(r"\bfile_v[\w-]+", content)[:1]
    name = re.search(r'name"?[=:]\s*"([^"]+)"', content) if kind == "file" else None
    return tuple(Attachment(kind, json.dumps([message["message_id"], key]), name[1] if name else "") for key in keys)


CHANNEL = ChannelType(SignedInSettings, FeishuUser)
