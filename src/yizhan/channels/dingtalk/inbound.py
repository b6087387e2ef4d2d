"""A robot message from DingTalk's stream, as an Event."""

import json
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from yizhan.channels.dingtalk.buttons import read_press
from yizhan.channels.forwards import forwarded
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, MediaKind, unreadable
from yizhan.core.json import Json

_GROUP = "2"
_MEDIA: dict[str, MediaKind] = {"picture": "image", "audio": "voice", "video": "video", "file": "file"}


class _Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, hide_input_in_errors=True)


class _Quote(_Payload):
    msg_type: str = ""
    content: Any = None


class _Content(_Payload):
    """A message's content, a piece of rich text, a part of a card, or an entry of a forwarded chat."""

    msg_type: str = ""
    title: str = ""
    text: str = ""
    content: Any = None
    value: str = ""
    download_code: str = ""
    file_name: str = ""
    recognition: str = ""
    link: str = Field(default="", alias="biz_custom_action_url")
    rich_text: list["_Content"] = []
    card_content: list["_Content"] = []
    children: list["_Content"] = []
    chat_record: Any = None
    summary: str = ""
    sender_nick: str = ""
    replied_msg: _Quote | None = None

    @property
    def forwarded(self) -> list["_Content"]:
        entries = _decoded(self.chat_record)
        return [_read(entry) for entry in entries] if isinstance(entries, list) else []

    @property
    def words(self) -> str:
        if self.chat_record:
            said = [f"{it.sender_nick}: {it.words}".removeprefix(": ") for it in self.forwarded if it.words]
            return forwarded(said or [self.summary])
        pieces = "".join(piece.words for piece in (*self.rich_text, *self.card_content, *self.children))
        body = self.text or self.value or (self.content if isinstance(self.content, str) else "") or pieces
        # A link that only DingTalk's own client opens tells a reader nothing.
        return "\n".join(filter(None, [self.title, body, self.link if self.link.startswith("http") else ""]))

    def attachments(self, message_type: str) -> tuple[Attachment, ...]:
        if self.download_code:
            return (Attachment(_MEDIA.get(message_type, "file"), self.download_code, self.file_name, self.recognition),)
        pictures = (Attachment("image", piece.download_code) for piece in self.rich_text if piece.download_code)
        return (*pictures, *(file for entry in self.forwarded for file in entry.attachments(entry.msg_type)))


def _decoded(value: object) -> object:
    """Some versions of the API put JSON inside a string."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
    except ValueError:
        return value


def _read(content: object) -> _Content:
    """Content's shape varies with the client that made it, and an odd one must not cost us the message."""
    try:
        return _Content.model_validate(_decoded(content))
    except ValidationError:
        return _Content(text=content if isinstance(content, str) else "")


class _Text(_Payload):
    content: str = ""
    replied_msg: _Quote | None = None


class _Message(_Payload):
    msg_id: str
    msgtype: str = ""
    text: _Text | None = None
    content: Any = None
    error_message: str | None = None
    conversation_id: str
    conversation_type: str
    conversation_title: str | None = None
    sender_id: str
    sender_staff_id: str | None = None
    sender_nick: str | None = None
    is_in_at_list: bool = True
    create_at: float | None = None
    session_webhook: str = ""
    session_webhook_expired_time: float = 0


def event_from(data: Json) -> Event:
    """Raises ValueError if it is malformed."""
    message = _Message.model_validate(data)
    if message.error_message and not (message.text or message.content):
        raise Problem(
            "DingTalk withheld a message: {error_message}",
            next_step="Check the organisation's API quota in the developer console.",
            error_message=message.error_message,
        )
    text, content = message.text or _Text(), _read(message.content)
    quote = text.replied_msg or content.replied_msg or _Quote()
    quoted = _read(quote.content)
    words = (text.content or content.words or ("" if content.download_code else content.recognition)).strip()
    attachments = content.attachments(message.msgtype) + quoted.attachments(quote.msg_type)
    if not (words or attachments or message.msgtype == "text"):
        attachments = (unreadable(message.msgtype),)
    in_group = message.conversation_type == _GROUP
    event = Event(
        id=message.msg_id,
        sender=message.sender_staff_id or message.sender_id,
        text=words,
        group=message.conversation_id if in_group else None,
        at=message.create_at / 1000 if message.create_at else None,
        sender_name=message.sender_nick or "",
        group_name=(message.conversation_title or "") if in_group else "",
        mentioned=in_group and message.is_in_at_list,
        quoted=quoted.words or quoted.recognition,
        attachments=attachments,
        route={"webhook": message.session_webhook, "until": str(message.session_webhook_expired_time / 1000)},
    )
    press = read_press(words)
    return replace(event, kind="press", text=press[0], id=press[1]) if press else event
