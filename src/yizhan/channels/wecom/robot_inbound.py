"""A message to a smart robot, as an Event."""

import json
import re

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from yizhan.core.events import Attachment, Event, MediaKind, unreadable
from yizhan.core.json import Json

_MENTION = re.compile(r"(?<![A-Za-z0-9_.])@\S+\s?")


class _Payload(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)


class _Words(_Payload):
    content: str = ""


class _Media(_Payload):
    url: str
    aeskey: str = ""


class _Mixed(_Payload):
    msg_item: list["_Content"] = []


class _Content(_Payload):
    text: _Words | None = None
    voice: _Words | None = None
    image: _Media | None = None
    file: _Media | None = None
    video: _Media | None = None
    mixed: _Mixed | None = None

    @property
    def words(self) -> str:
        if self.mixed:
            return "\n".join(filter(None, (item.words for item in self.mixed.msg_item)))
        return self.text.content if self.text else ""

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        if self.mixed:
            return tuple(attachment for item in self.mixed.msg_item for attachment in item.attachments)
        if self.voice:
            # A robot is given the transcript and never the sound.
            return (Attachment("voice", "", transcript=self.voice.content),)
        kinds: dict[MediaKind, _Media | None] = {"image": self.image, "file": self.file, "video": self.video}
        return tuple(Attachment(kind, json.dumps([it.url, it.aeskey])) for kind, it in kinds.items() if it)


class _Sender(_Payload):
    userid: str


class _Press(_Payload):
    event_key: str
    task_id: str


class _Notice(_Payload):
    template_card_event: _Press | None = None


class _Message(_Payload):
    msgid: str
    msgtype: str = ""
    chattype: str
    chatid: str | None = None
    sender: _Sender = Field(alias="from")
    create_time: float | None = None
    event: _Notice | None = None


def _read(content: object) -> _Content:
    try:
        return _Content.model_validate(content)
    except ValidationError:
        return _Content()


def event_from(body: Json, *, request: str, our_name: str, now: float) -> Event | None:
    """None for a notice that is not a press. Raises ValueError if it does not say who wrote it, or where."""
    message, said, quote = _Message.model_validate(body), _read(body), _read(body.get("quote"))
    press = message.event and message.event.template_card_event
    if message.msgtype == "event" and not press:
        return None
    attachments = said.attachments if said.words or said.attachments else (unreadable(message.msgtype),)
    in_group = message.chattype == "group"
    if in_group and not message.chatid:
        raise ValueError("a group message names no group")
    if press:
        # The request of a press takes only an update of its card, so the reply is a new message.
        group = message.chatid if in_group else None
        return Event(press.task_id, message.sender.userid, press.event_key, group, "press", route={"request": ""})
    return Event(
        id=message.msgid,
        sender=message.sender.userid,
        text=(_without_us(said.words, our_name) if in_group else said.words).strip(),
        group=message.chatid if in_group else None,
        at=message.create_time,
        mentioned=in_group,
        quoted=quote.words,
        attachments=attachments + quote.attachments,
        route={"request": request, "at": str(now)},
    )


def _without_us(text: str, our_name: str) -> str:
    """WeCom does not say which mention is ours. Without a name, take it to be a leading one or the only one."""
    if our_name and f"@{our_name}" in text:
        return re.sub(rf"@{re.escape(our_name)}\s?", "", text, count=1)
    if _MENTION.match(text) or len(_MENTION.findall(text)) == 1:
        return _MENTION.sub("", text, count=1)
    return text
