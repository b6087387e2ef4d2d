"""A Telegram message as an event."""

import re

from yizhan.channels.telegram import rich
from yizhan.core.events import Attachment, Event, MediaKind, unreadable
from yizhan.core.frozen import frozen
from yizhan.core.json import Json

_MEDIA: dict[str, MediaKind] = {
    "voice": "voice",
    "audio": "voice",
    "video": "video",
    "video_note": "video",
    "animation": "video",
    "voice_note": "voice",
    "document": "file",
}
_NOTICES = frozenset({"pinned_message", "left_chat_member", "connected_website", "write_access_allowed"})
_NOTICE_PREFIXES = (
    *("new_chat_", "delete_chat_", "chat_", "migrate_", "message_auto_", "video_chat_", "community_", "boost_"),
    *("forum_", "general_forum_", "checklist_tasks_", "poll_option_", "suggested_post_", "giveaway_c", "proximity_"),
    *("group_chat_", "supergroup_chat_", "channel_chat_", "managed_bot_", "direct_message_price", "paid_message_"),
)
"""Service messages, such as someone joining. Any other message is a person's, even of a kind that is new to us."""


@frozen
class Bot:
    id: int
    username: str


def event_id(message: Json) -> str:
    """Numbering starts again for a new bot and for a new supergroup, so the number alone could pass for a repeat."""
    return f"{message['date']}.{message['message_id']}"


def message_number(event_id: str) -> int | None:
    number = event_id.partition(".")[2]
    return int(number) if number.isdecimal() else None


def event_of(message: Json, bot: Bot, *, group: str | None, edited: bool) -> Event | None:
    """None for a service message, such as someone joining."""
    text, named = _text(message, bot)
    attachments = _attachments(message)
    if not (text or named or attachments):
        if any(field in _NOTICES or field.startswith(_NOTICE_PREFIXES) for field in message):
            return None
        attachments = (unreadable(),)
    # Anonymous admins and channels share one stand-in user, which must not become one person.
    author = message.get("sender_chat") or message["from"]
    earlier = message.get("reply_to_message", {})
    if "forum_topic_created" in earlier:  # Every message in a topic "replies" to its opening.
        earlier = {}
    return Event(
        id=event_id(message),
        sender=str(author["id"]),
        text=text,
        group=group,
        kind="edit" if edited else "message",
        at=message["date"],
        sender_name=author.get("title") or _name(author),
        group_name=message["chat"].get("title", ""),
        mentioned=named or earlier.get("from", {}).get("id") == bot.id,
        bot=bool(author.get("is_bot") or message.get("is_automatic_forward")),
        quoted=message.get("quote", {}).get("text") or _written(earlier),
        attachments=attachments or _attachments(earlier),
        route=_route(message, group),
    )


def press_of(query: Json, *, group: str | None) -> Event:
    message, person = query["message"], query["from"]
    return Event(
        id=event_id(message),
        sender=str(person["id"]),
        text=query["data"],
        group=group,
        kind="press",
        sender_name=_name(person),
        route=_route(message, group),
    )


def _route(message: Json, group: str | None) -> dict[str, str]:
    route = {} if group is None else {"chat": str(message["chat"]["id"])}
    if message.get("is_topic_message"):
        route["topic"] = str(message["message_thread_id"])
    return route


def _name(person: Json) -> str:
    return f"{person.get('first_name', '')} {person.get('last_name', '')}".strip()


def _text(message: Json, bot: Bot) -> tuple[str, bool]:
    """The text without our name, and whether it had our name."""
    text = _written(message)
    if "rich_message" in message:
        spans = rich.nodes(message["rich_message"])
        handles = (span.get("username") or span.get("user", {}).get("username") or "" for span in spans)
        named = bot.username.lower() in (handle.lstrip("@").lower() for handle in handles)
        return re.sub(rf"(?i)@{re.escape(bot.username)}\b ?", "", text).strip(), named
    entities = message.get("entities") or message.get("caption_entities")
    if not entities:
        return text, False
    units = text.encode("utf-16-le", "surrogatepass")  # Offsets count UTF-16 units.
    handle, named = f"@{bot.username}".lower(), False
    for entity in sorted(entities, key=lambda entity: -entity["offset"]):
        start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
        covered = units[start:end].decode("utf-16-le", "replace").lower()
        if (entity["type"], covered) == ("mention", handle) or entity.get("user", {}).get("id") == bot.id:
            units, named = units[:start] + units[end:].removeprefix(b" \0"), True
        elif entity["type"] == "bot_command" and covered.endswith(handle):
            units, named = units[: end - 2 * len(handle)] + units[end:], True
        elif entity["type"] == "text_link":
            units = units[:end] + f" ({entity['url']})".encode("utf-16-le", "replace") + units[end:]
    return units.decode("utf-16-le", "replace").strip(), named


def _written(message: Json) -> str:
    return message.get("text") or message.get("caption") or _described(message)


def _described(message: Json) -> str:
    if place := message.get("location"):
        venue = message.get("venue", {}).get("title", "")
        return f"📍 {place['latitude']}, {place['longitude']} {venue}".strip()
    if contact := message.get("contact"):
        return f"👤 {_name(contact)} {contact['phone_number']}"
    if poll := message.get("poll"):
        return "\n".join([f"📊 {poll['question']}", *(option["text"] for option in poll["options"])])
    if checklist := message.get("checklist"):
        tasks = (f"[{'x' if task.get('completion_date') else ' '}] {task['text']}" for task in checklist["tasks"])
        return "\n".join([checklist["title"], *tasks])
    if dice := message.get("dice"):
        return f"{dice['emoji']} {dice['value']}"
    if content := message.get("rich_message"):
        return rich.text_of(content["blocks"])
    return ""


def _attachments(message: Json) -> tuple[Attachment, ...]:
    if content := message.get("rich_message"):
        return tuple(file for block in rich.nodes(content) if "type" in block for file in _attachments(block))
    if sizes := message.get("photo") or message.get("live_photo", {}).get("photo"):
        return (Attachment("image", max(sizes, key=lambda size: size["width"])["file_id"]),)
    if sticker := message.get("sticker"):
        moving = sticker.get("is_animated") or sticker.get("is_video")
        still = sticker.get("thumbnail", sticker) if moving else sticker
        return (Attachment("sticker", still["file_id"], sticker.get("emoji", "")),)
    for field, kind in _MEDIA.items():
        if file := message.get(field):
            picture = file.get("mime_type") in ("image/jpeg", "image/png", "image/webp")
            return (Attachment("image" if picture else kind, file["file_id"], file.get("file_name", "")),)
    return ()
