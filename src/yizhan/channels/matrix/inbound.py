"""Turns a room's event into ours."""

import html
import json
import re
from dataclasses import replace
from urllib.parse import unquote

from yizhan.channels.matrix.rooms import Room
from yizhan.core.events import Attachment, Event, MediaKind, unreadable
from yizhan.core.json import Json

MESSAGES = ("m.room.message", "m.sticker", "m.room.encrypted", "m.poll.start", "org.matrix.msc3381.poll.start")
TEXTS = ("m.text", "m.notice", "m.emote", "m.location")
KINDS: dict[str, MediaKind] = {
    "m.image": "image",
    "m.sticker": "sticker",
    "m.audio": "voice",
    "m.video": "video",
    "m.file": "file",
}
_PILL = re.compile(r"""<a href=["']https://matrix\.to/#/([^"'?<>]{1,800})[^<>]{0,800}>([^<]{0,300})</a>""")
_REPLY_FALLBACK = re.compile(r"\A> (?:\* )?<@[^\n]*\n(?:>[^\n]*\n)*\n")


def may_be_a_message(event: Json) -> bool:
    """A redacted message has no content left."""
    is_message = event.get("type") in MESSAGES and bool(event.get("content"))
    return "state_key" not in event and (is_message or event.get("type") == "m.room.redaction")


def is_encrypted(event: Json) -> bool:
    return bool(event["type"] == "m.room.encrypted" and event["content"])


def replied_to(event: Json) -> str | None:
    """In a thread, each message also points at the one before it, for clients that show no threads."""
    relation = _relation(event)
    target = None if relation.get("is_falling_back") else relation.get("m.in_reply_to", {}).get("event_id")
    return target if isinstance(target, str) else None


def event_of(event: Json, room: Room, target: Json | None) -> Event | None:
    """`target` is the event that it replies to."""
    if not may_be_a_message(event):
        return None
    sender, content, relation = event["sender"], event["content"], _relation(event)
    thread = relation.get("event_id") if relation.get("rel_type") == "m.thread" else None
    found = Event(
        id=event["event_id"],
        sender=sender,
        text="",
        group=None if room.partner == sender else room.id,
        at=event["origin_server_ts"] / 1000,
        sender_name=room.name_of(sender),
        group_name=room.name,
        route={"room": room.id} | ({"thread": thread} if isinstance(thread, str) else {}),
    )
    if event["type"] == "m.room.redaction":
        return replace(found, id=event.get("redacts") or content["redacts"], kind="recall")
    if relation.get("rel_type") == "m.replace":
        if is_encrypted(event):
            return None
        found, content = replace(found, id=relation["event_id"], kind="edit"), content["m.new_content"]
    elif relation.get("rel_type") in ("m.annotation", "m.reference"):
        return None
    text, attachments = _content(event["type"], content)
    text, mentioned = _without_mention(text, content, room)
    if target:
        quoted, files = _content(target["type"], target["content"])
        found = replace(found, quoted=quoted)
        mentioned = mentioned or target["sender"] == room.me
        attachments = attachments or tuple(each for each in files if each.ref and target["sender"] != room.me)
    is_bot = content.get("msgtype") == "m.notice"
    return replace(found, text=text, attachments=attachments, mentioned=mentioned, bot=is_bot)


def _relation(event: Json) -> Json:
    relation = event["content"].get("m.relates_to")
    return relation if isinstance(relation, dict) else {}


def _content(event_type: str, content: Json) -> tuple[str, tuple[Attachment, ...]]:
    kind, body = str(content.get("msgtype", event_type)), _REPLY_FALLBACK.sub("", str(content.get("body", "")))
    if kind in TEXTS:
        return body, ()
    if kind in KINDS and (file := content.get("file") or {"url": content.get("url")}).get("url"):
        name = content.get("filename") or body
        return "" if body == name else body, (Attachment(KINDS[kind], json.dumps(file), name),)
    return "", (unreadable("an encrypted message with no key" if kind == "m.room.encrypted" else kind),)


def _without_mention(text: str, content: Json, room: Room) -> tuple[str, bool]:
    markup = str(content.get("formatted_body", "")).rpartition("</mx-reply>")[2]
    pills = [html.unescape(label) for user, label in _PILL.findall(markup) if unquote(user) == room.me]
    by_id = re.compile(rf"{re.escape(room.me)}(?![\w-]|[.:]\w)")
    mentions = content.get("m.mentions")
    listed = isinstance(mentions, dict) and room.me in mentions.get("user_ids", ())
    if not (listed or pills or by_id.search(text)):
        return text, False
    link = rf"\[[^\]\n]{{1,300}}\]\(https://matrix\.to/#/{re.escape(room.me)}\)"
    names = [
        rf"@?(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])" for name in pills or [room.name_of(room.me)] if name
    ]
    for pattern in (link, by_id.pattern, *names):
        text, count = re.subn(rf"{pattern}[:：,，]? ?", "", text, count=1)
        if count:
            break
    return text.strip(), True
