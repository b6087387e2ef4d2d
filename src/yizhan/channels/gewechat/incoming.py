"""GeWeChat's callbacks as events."""

import html
import re
from dataclasses import replace

from yizhan.core.events import Attachment, Event, MediaKind, unreadable
from yizhan.core.json import Json

TEXT, IMAGE, SHARED, NOTICE = 1, 3, 49, 10002
NOT_MESSAGES = (37, 50, 51, 9999, 10000, NOTICE)
"""Friend requests, calls, and the client's own notices."""
OLD = 600
"""Seconds. Nothing is redelivered, so an older message is history that a new login has synced."""

_KINDS: dict[int, MediaKind] = {IMAGE: "image", 34: "voice", 43: "video", 47: "sticker"}
_SERVICES = ("weixin", "filehelper", "fmessage", "newsapp")


def event_of(callback: Json, now: float) -> Event | None:
    """None for anything but a message from a person."""
    data, me = callback.get("Data"), callback.get("Wxid")
    if callback.get("TypeName") != "AddMsg" or not isinstance(data, dict) or not data.get("NewMsgId"):
        return None
    source, target, content = (_string(data.get(name)) for name in ("FromUserName", "ToUserName", "Content"))
    chat, author = target if source == me else source, source
    if not chat or chat == me or chat.startswith("gh_") or chat in _SERVICES:
        return None
    group = chat if chat.endswith("@chatroom") else None
    if source == group:
        author, marked, content = content.partition(":\n")
        if not marked:
            return None
    mentioned = me in _element(str(data.get("MsgSource")), "atuserlist").split(",")
    at = data["CreateTime"] if isinstance(data.get("CreateTime"), int) else now
    event = Event(
        id=str(data["NewMsgId"]),
        sender=author if group else chat,
        text="",
        group=group,
        at=at,
        mentioned=mentioned,
        backlog=at < now - OLD,
        own=author == me,
    )
    return _with_content(event, data.get("MsgType"), content)


def _with_content(event: Event, kind: object, content: str) -> Event | None:
    if kind == TEXT:
        # A mention is a display name, which we do not know, ended by a quarter-em space.
        text = re.sub(r"@[^@\u2005\n]{1,40}\u2005", "", content, count=1).strip() if event.mentioned else content
        return replace(event, text=text)
    if isinstance(kind, int) and kind in _KINDS:
        return replace(event, attachments=(Attachment(_KINDS[kind], content if kind == IMAGE else ""),))
    if kind == SHARED and (title := _element(content, "title")):
        text = f"{title} {_element(content, 'url')}".strip()
        return replace(event, text=text, quoted=_element(_inside(content, "refermsg"), "content"))
    if kind == NOTICE and (recalled := _element(_inside(content, "revokemsg"), "newmsgid")):
        return replace(event, id=recalled, kind="recall")
    return None if kind in NOT_MESSAGES else replace(event, attachments=(unreadable(f"message of type {kind}"),))


def _string(field: object) -> str:
    return str(field.get("string") or "") if isinstance(field, dict) else ""


def _inside(xml: str, name: str) -> str:
    """WeChat's XML is often not well formed, and only a few plain elements are wanted."""
    return xml.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _element(xml: str, name: str) -> str:
    text = _inside(xml, name)
    return text[9:-3] if text.startswith("<![CDATA[") and text.endswith("]]>") else html.unescape(text)
