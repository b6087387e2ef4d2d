"""iLink's messages as events."""

import hashlib
import json

from yizhan.channels.ilink.media import reference
from yizhan.core.events import Attachment, Event, MediaKind
from yizhan.core.json import Json

FROM_BOT = 2

_KINDS: dict[int, MediaKind] = {2: "image", 3: "voice", 4: "file", 5: "video"}


def event_of(message: Json) -> Event | None:
    """Every field is optional. None for our own messages, and for those with nothing to read."""
    if message.get("message_type") == FROM_BOT or not message.get("from_user_id"):
        return None
    items = message.get("item_list") or ()
    text = "\n".join(filter(None, map(_text, items)))
    attachments = tuple(filter(None, map(_attachment, items)))
    if not text and not attachments:
        return None
    quotes = [item["ref_msg"] for item in items if item.get("ref_msg")]
    return Event(
        id=str(message.get("message_id") or hashlib.sha256(json.dumps(message, sort_keys=True).encode()).hexdigest()),
        sender=message["from_user_id"],
        text=text,
        at=message["create_time_ms"] / 1000 if message.get("create_time_ms") else None,
        quoted=(_text(quotes[0].get("message_item") or {}) or quotes[0].get("title") or "") if quotes else "",
        attachments=attachments,
    )


def _text(item: Json) -> str:
    return str((item.get("text_item") or {}).get("text") or "")


def _attachment(item: Json) -> Attachment | None:
    kind = _KINDS.get(item.get("type", 0))
    if kind is None:
        return None
    details = item.get(f"{kind}_item") or {}
    return Attachment(kind, reference(details), details.get("file_name") or "", details.get("text") or "")
