"""OneBot's messages and recalls as events."""

import re
from collections.abc import Iterator

from yizhan.core.events import Attachment, Event, MediaKind
from yizhan.core.json import Json

GROUP_PREFIX = "group:"
"""A group and a person can have the same number."""

WEEK = 7 * 86400

_CQ_CODE = re.compile(r"\[CQ:([^,\[\]]+)([^\[\]]*)\]")
_MEDIA: dict[str, MediaKind] = {
    "image": "image",
    "mface": "sticker",
    "record": "voice",
    "video": "video",
    "file": "file",
}


def event_id(message_id: object, at: float) -> str:
    """OneBot's ids are 31-bit hashes. Unless they expire, a busy chat's new messages start to pass for repeats."""
    return f"{int(at // WEEK)}.{message_id}"


def message_id(event_id: str) -> str:
    return event_id.partition(".")[2]


def segments_of(message: str | list[Json]) -> list[Json]:
    """OneBot reports a message as segments or as a CQ string, as it is configured."""
    return list(_parse_cq(message)) if isinstance(message, str) else message


def _parse_cq(message: str) -> Iterator[Json]:
    position = 0
    for code in _CQ_CODE.finditer(message):
        yield {"type": "text", "data": {"text": _unescape(message[position : code.start()])}}
        pairs = (pair.partition("=") for pair in code[2].split(",")[1:])
        yield {"type": code[1], "data": {key: _unescape(value) for key, _, value in pairs}}
        position = code.end()
    yield {"type": "text", "data": {"text": _unescape(message[position:])}}


def _unescape(text: str) -> str:
    return text.replace("&#91;", "[").replace("&#93;", "]").replace("&#44;", ",").replace("&amp;", "&")


def replied_to(report: Json) -> str | None:
    segments = segments_of(report["message"]) if report["post_type"] == "message" else []
    return next((str(segment["data"]["id"]) for segment in segments if segment["type"] == "reply"), None)


def events_of(report: Json, earlier: Json) -> list[Event]:
    """`earlier` is the message that this one replies to, if that is known."""
    if report["post_type"] == "message" and str(report["user_id"]) != str(report["self_id"]):
        return [_message(report, earlier)]
    if report.get("notice_type") not in ("group_recall", "friend_recall"):
        return []
    group = f"{GROUP_PREFIX}{report['group_id']}" if report["notice_type"] == "group_recall" else None
    # A recall does not say when its message was sent.
    ids = [event_id(report["message_id"], report["time"] - ago) for ago in (0, WEEK)]
    return [Event(id, str(report["user_id"]), "", group, "recall", report["time"]) for id in ids]


def _message(report: Json, earlier: Json) -> Event:
    us, sender = str(report["self_id"]), report.get("sender") or {}
    segments, quoted = segments_of(report["message"]), segments_of(earlier.get("message", []))
    named = any(segment["type"] == "at" and str(segment["data"]["qq"]) == us for segment in segments)
    in_group = report["message_type"] == "group"
    # Someone who is not a friend writes through a group, and can be answered only through it.
    through = None if in_group else report.get("group_id") or sender.get("group_id")
    return Event(
        id=event_id(report["message_id"], report["time"]),
        sender=str(report["user_id"]),
        text=_text(segments, us),
        group=f"{GROUP_PREFIX}{report['group_id']}" if in_group else None,
        at=report["time"],
        sender_name=sender.get("card") or sender.get("nickname") or "",
        group_name=report.get("group_name") or "",
        mentioned=named or str(earlier.get("sender", {}).get("user_id")) == us,
        quoted=_text(quoted, us),
        attachments=_attachments(segments) or _attachments(quoted),
        route={"through": str(through)} if through else {},
    )


def _text(segments: list[Json], us: str) -> str:
    words = []
    for segment in segments:
        data = segment.get("data") or {}
        if segment["type"] == "text":
            words.append(data["text"])
        elif segment["type"] == "at" and str(data["qq"]) != us:
            words.append(f"@{data.get('name') or data['qq']}")
        elif segment["type"] not in ("at", "reply", *_MEDIA):
            words.append(f"[{segment['type']}]")
    return "".join(words).strip()


def _attachments(segments: list[Json]) -> tuple[Attachment, ...]:
    return tuple(_attachment(segment["type"], segment["data"]) for segment in segments if segment["type"] in _MEDIA)


def _attachment(segment: str, data: Json) -> Attachment:
    """The reference is `url:<address>`, or `<action>:<file>` for the action that fetches it."""
    kind = "sticker" if segment == "image" and str(data.get("sub_type")) == "1" else _MEDIA[segment]
    name = str(data.get("name") or data.get("file") or "")
    if segment == "record":  # Its address gives SILK, which only QQ can play.
        return Attachment(kind, f"get_record:{data['file']}")
    if str(data.get("url")).startswith(("http://", "https://")):
        return Attachment(kind, f"url:{data['url']}", name)
    action = "get_image" if segment == "image" else "get_file"
    return Attachment(kind, f"{action}:{data.get('file_id') or name}", name)
