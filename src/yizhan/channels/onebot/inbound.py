"""OneBot's messages and recalls as events."""

import re
from collections.abc import Iterator

from yizhan.channels.forwards import forwarded
from yizhan.core.bodies import object_in
from yizhan.core.events import Attachment, Event, MediaKind, unreadable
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
_GESTURES = ("face", "dice", "rps", "poke", "shake")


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


def forwards_to_fetch(report: Json) -> list[Json]:
    """The data of each forwarded chat that came without its `content`."""
    segments = report["message"] if report["post_type"] == "message" else []
    return [each["data"] for each in segments if each["type"] == "forward" and not each["data"].get("content")]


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
    return "".join(_words(segment["type"], segment.get("data") or {}, us) for segment in segments).strip()


def _words(segment: str, data: Json, us: str) -> str:
    if segment == "text":
        return str(data["text"])
    if segment == "at":
        return "" if str(data["qq"]) == us else f"@{data.get('name') or data['qq']}"
    if segment in _GESTURES:
        return f"[{segment}]"
    if segment == "forward":
        return forwarded(map(_forwarded_line, data.get("content") or ()))
    if segment in ("json", "miniapp"):
        card = object_in(str(data.get("data")).encode(errors="replace")) or {}
        meta = card.get("meta")
        shown = next((it for it in meta.values() if isinstance(it, dict)), {}) if isinstance(meta, dict) else {}
        return _fields(shown, "title", "name", "desc", "address", "jumpUrl", "qqdocurl") or _fields(card, "prompt")
    return _fields(data, "title", "content", "url") if segment in ("share", "location", "markdown") else ""


def _forwarded_line(node: Json) -> str:
    """NapCat lists whole messages, and the specification `node` segments."""
    node = node.get("data", node)
    name = (node.get("sender") or node).get("nickname") or "someone"
    segments = segments_of(node.get("message") or node.get("content") or [])
    return f"{name}: {_text(segments, '') or ' '.join(f'[{file.kind}]' for file in _attachments(segments))}"


def _fields(data: Json, *names: str) -> str:
    return "\n".join(data[name] for name in names if data.get(name) and isinstance(data[name], str))


def _attachments(segments: list[Json]) -> tuple[Attachment, ...]:
    found = []
    for segment in segments:
        kind, data = segment["type"], segment.get("data") or {}
        if kind in _MEDIA:
            found.append(_attachment(kind, data))
        elif kind not in ("text", "at", "reply") and not _words(kind, data, ""):
            # An `onlinefile` is one of these: it stays on its sender's computer until a person accepts it.
            found.append(unreadable(str(data.get("fileName") or kind)))
    return tuple(found)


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
