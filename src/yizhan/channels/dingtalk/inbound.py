"""A robot message from DingTalk's stream, as an Event."""

import json
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from yizhan.channels.dingtalk.buttons import read_press
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, MediaKind
from yizhan.core.json import Json

_GROUP = "2"
_MEDIA: dict[str, MediaKind] = {"picture": "image", "audio": "voice", "video": "video", "file": "file"}


class _Payload(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, hide_input_in_errors=True)


class _Content(_Payload):
    text: str = ""
    download_code: str = ""
    file_name: str = ""
    recognition: str = ""
    rich_text: list["_Content"] = []

    @property
    def words(self) -> str:
        return self.text or self.recognition or "".join(piece.text for piece in self.rich_text)

    def attachments(self, message_type: str) -> tuple[Attachment, ...]:
        if self.download_code and message_type in _MEDIA:
            return (Attachment(_MEDIA[message_type], self.download_code, self.file_name, self.recognition),)
        return tuple(Attachment("image", piece.download_code) for piece in self.rich_text if piece.download_code)


class _Quote(_Payload):
    msg_type: str = ""
    content: Any = None

    def read(self) -> _Content:
        """A quote's shape varies with the client that made it, and an odd one must not cost us the message."""
        content = self.content
        try:
            return _Content.model_validate(json.loads(content) if isinstance(content, str) else content)
        except (json.JSONDecodeError, ValidationError):
            return _Content(text=content if isinstance(content, str) else "")


class _Text(_Payload):
    content: str = ""
    replied_msg: _Quote | None = None


class _Message(_Payload):
    msg_id: str
    msgtype: str = ""
    text: _Text | None = None
    content: _Content | None = None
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


def event_from(data: Json) -> Event | None:
    """None for a kind of message that holds nothing to read. Raises ValueError if it is malformed."""
    message = _Message.model_validate(data)
    if message.error_message and not (message.text or message.content):
        raise Problem(
            f"DingTalk withheld a message: {message.error_message}",
            next_step="Check the organisation's API quota in the developer console.",
        )
    text, content = message.text or _Text(), message.content or _Content()
    quote = text.replied_msg or _Quote()
    quoted = quote.read()
    words = (text.content or ("" if content.recognition else content.words)).strip()
    attachments = content.attachments(message.msgtype) + quoted.attachments(quote.msg_type)
    if not (words or attachments or message.msgtype == "text"):
        return None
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
        quoted=quoted.words,
        attachments=attachments,
        route={"webhook": message.session_webhook, "until": str(message.session_webhook_expired_time / 1000)},
    )
    press = read_press(words)
    return replace(event, kind="press", text=press[0], id=press[1]) if press else event
