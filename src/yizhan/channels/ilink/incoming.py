"""iLink's messages as events."""

import hashlib
import json

from yizhan.channels.ilink.media import reference
from yizhan.core.events import Attachment, Event, MediaKind, unreadable
from yizhan.core.json import Json

FROM_BOT = 2

_KINDS: dict[int, MediaKind] = {2: "image", 3: "voice", 4: "file", 5: "video"}


def event_of(message: Json) -> Event | None:
    """Every field is optional. None for our own messages, and for those with no items."""
    if message.get("message_type") == FROM_BOT or not message.get("from_user_id"):
        return None
    items = message.get("item_list") or ()
    if not items:
        return None
    text = "\n".join(filter(None, map(_text, items)))
    attachments = tuple(filter(None, map(_attachment, items)))
    quote: Json = next((item["ref_msg"] for item in items if item.get("ref_msg")), {})
    quoted = quote.get("message_item") or {}
    quoted_file = _attachment(quoted) if any(quoted.get(f"{kind}_item") for kind in _KINDS.values()) else None
    return Event(
        id=str(message.get("message_id") or hashlib.sha256(json.dumps(message, sort_keys=True).encode()).hexdigest()),
        sender=message["from_user_id"],
        text=text,
        at=message["create_time_ms"] / 1000 if message.get("create_time_ms") else None,
        quoted=_text(quoted) or quote.get("title") or "",
        attachments=attachments or ((quoted_file,) if quoted_file else ()),
        # Newer clients leave the quoted message out.
        quoted_id="" if _text(quoted) or quoted_file else str(quote.get("svr_id") or quoted.get("msg_id") or ""),
        route={"context": str(message["context_token"])} if message.get("context_token") else {},
    )


def _text(item: Json) -> str:
    return str((item.get("text_item") or {}).get("text") or "")


def _attachment(item: Json) -> Attachment | None:
    kind = _KINDS.get(item.get("type", 0))
    if kind is None:
        return None if "text_item" in item else unreadable(f"item of type {item.get('type')}")
    details = item.get(f"{kind}_item") or {}
    return Attachment(kind, reference(details), details.get("file_name") or "", details.get("text") or "")
