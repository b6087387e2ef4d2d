"""A dispatch from QQ, as an Event."""

import base64
import re
from contextlib import suppress
from datetime import datetime

from yizhan.channels.checking import skip_malformed
from yizhan.core.bodies import object_in
from yizhan.core.events import Attachment, Event, MediaKind, unreadable
from yizhan.core.json import Json

GROUP_PREFIX = "group:"

_DIRECT, _MENTION, _OVERHEARD = "C2C_MESSAGE_CREATE", "GROUP_AT_MESSAGE_CREATE", "GROUP_MESSAGE_CREATE"
_QUOTING = 103
_KINDS: dict[str, MediaKind] = {"image": "image", "voice": "voice", "audio": "voice", "video": "video"}
_FACE = re.compile(r'<faceType=(\d+),faceId="[^"]*",ext="([^"]*)">')
_STICKER = "6"


def events_of(dispatch: Json, channel: str) -> list[Event]:
    """Empty for anything but a message."""
    with skip_malformed(channel):
        if dispatch.get("t") in (_DIRECT, _MENTION, _OVERHEARD):
            return [_event(dispatch["t"], dispatch["d"])]
    return []


def _event(kind: str, message: Json) -> Event:
    author = message["author"]
    people = [each for each in message.get("mentions") or () if each.get("scope") != "all"]
    quote = (message.get("msg_elements") or [{}])[0] if message.get("message_type") == _QUOTING else {}
    text, attachments = _text(message, people), _attachments(message) or _attachments(quote)
    mentioned = kind == _MENTION or any(each.get("is_you") for each in people)
    if not (text or attachments or quote) and (message.get("message_type") or not mentioned):
        attachments = (unreadable(f"message of type {message.get('message_type')}"),)
    return Event(
        id=message["id"],
        sender=author["user_openid" if kind == _DIRECT else "member_openid"],
        text=text,
        group=None if kind == _DIRECT else GROUP_PREFIX + message["group_openid"],
        at=_time(str(message.get("timestamp"))),
        sender_name=author.get("username") or "",
        mentioned=mentioned,
        bot=bool(author.get("bot")),
        quoted=_text(quote, people),
        attachments=attachments,
        route={"message": message["id"]},
    )


def _time(timestamp: str) -> float | None:
    with suppress(ValueError):
        return datetime.fromisoformat(timestamp).timestamp()
    return None


def _text(message: Json, people: list[Json]) -> str:
    names = {each.get("id"): "" if each.get("is_you") else f"@{each.get('username')}" for each in people}
    text = re.sub(r"<@!?(\w+)>", lambda found: names.get(found[1], ""), message.get("content") or "")
    return _FACE.sub(_face_name, text).strip()


def _face_name(face: re.Match[str]) -> str:
    with suppress(ValueError):
        if face[1] != _STICKER and (name := (object_in(base64.b64decode(face[2])) or {}).get("text")):
            return f"[{name}]"
    return "" if face[1] == _STICKER else "[face]"


def _attachments(message: Json) -> tuple[Attachment, ...]:
    is_sticker = any(face[1] == _STICKER for face in _FACE.finditer(message.get("content") or ""))
    found = []
    for file in message.get("attachments") or ():
        kind = _KINDS.get(str(file.get("content_type")).partition("/")[0], "file")
        # A voice message's own address gives SILK, which only QQ can play.
        url = file.get("voice_wav_url") or file.get("url") or ""
        found.append(
            Attachment(
                "sticker" if is_sticker and kind == "image" else kind,
                url if not url or url.startswith(("http://", "https://")) else f"https://{url.lstrip('/')}",
                file.get("filename") or "",
                file.get("asr_refer_text") or "",
            )
        )
    return tuple(found)
