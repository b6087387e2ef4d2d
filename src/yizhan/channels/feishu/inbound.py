"""Stores Feishu's events, whichever way they came."""

import asyncio
import logging
from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from yizhan.channels.checking import MALFORMED
from yizhan.channels.feishu import content
from yizhan.channels.feishu.api import Api, message_path
from yizhan.core.channel import Inbox
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Event
from yizhan.core.json import Json

LOOKUP_SECONDS = 1.5
"""Feishu waits three seconds for an acknowledgement."""


log = logging.getLogger(__name__)


class _Payload(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)


class _Id(_Payload):
    open_id: str | None = None


class _Mention(_Payload):
    key: str
    id: _Id
    name: str = ""


class _Message(_Payload):
    message_id: str
    chat_id: str
    chat_type: str
    message_type: str
    content: str
    create_time: float
    parent_id: str | None = None
    thread_id: str | None = None
    mentions: list[_Mention] | None = None


class _SenderId(_Payload):
    open_id: str


class _Sender(_Payload):
    sender_id: _SenderId
    sender_type: str


class _Received(_Payload):
    sender: _Sender
    message: _Message


class _Recalled(_Payload):
    message_id: str
    chat_id: str


class _ButtonValue(_Payload):
    command: str
    direct: bool
    thread: str = ""


class _Action(_Payload):
    value: _ButtonValue


class _CardPlace(_Payload):
    open_message_id: str
    open_chat_id: str


class _Pressed(_Payload):
    operator: _SenderId
    action: _Action
    context: _CardPlace


class Inbound:
    def __init__(self, api: Api, app_id: str, inbox: Inbox) -> None:
        self._api, self._app_id, self._inbox = api, app_id, inbox
        self._bot: Json = {}

    async def bot(self) -> Json:
        """Our own `open_id` and `app_name`. Asked once, since free tenants have a monthly quota of calls."""
        if not self._bot:
            self._bot = (await self._api.call("GET", "/bot/v3/info"))["bot"]
        return self._bot

    async def store(self, envelope: Json) -> None:
        """What cannot be read is dropped with a warning: having it sent again would not help."""
        us = (await self.bot())["open_id"]
        try:
            payload = _payload(envelope)
            event = _event(payload, us) if isinstance(payload, _Received) else None
        except MALFORMED as error:
            log.warning("A Feishu event could not be read. %s", describe(error))
            return
        if isinstance(payload, _Recalled):
            person = await self._inbox.note(_person_in(payload.chat_id))
            group = None if person else payload.chat_id
            await self._inbox.accept([Event(payload.message_id, person or "", "", group=group, kind="recall")])
        elif isinstance(payload, _Pressed):
            await self._inbox.accept([_press(payload)])
        elif payload and event:
            if payload.message.parent_id:
                event = await self._with_quote(event, payload.message.parent_id)
            notes = None if event.group else {_person_in(payload.message.chat_id): event.sender}
            await self._inbox.accept([event], notes=notes)

    async def _with_quote(self, event: Event, parent_id: str) -> Event:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                params = {"card_msg_content_type": "user_card_content"}
                parent = (await self._api.call("GET", message_path(parent_id), params=params))["data"]["items"][0]
            event = replace(event, mentioned=event.mentioned or parent["sender"]["id"] == self._app_id)
            names = {mention["key"]: mention["name"] for mention in parent.get("mentions") or ()}
            quote = content.read(parent_id, parent["msg_type"], parent["body"]["content"], names)
        except (Problem, TimeoutError, *MALFORMED) as error:
            log.warning("A quoted Feishu message could not be read. %s", describe(error))
            return event
        return replace(event, quoted=quote.text, attachments=event.attachments + quote.attachments)


def _person_in(chat_id: str) -> str:
    """The note that says whose direct chat this is. A recall names only the chat."""
    return f"direct:{chat_id}"


def _payload(envelope: Json) -> _Received | _Recalled | _Pressed | None:
    match envelope.get("header", {}).get("event_type"):
        case "im.message.receive_v1":
            return _Received.model_validate(envelope["event"])
        case "im.message.recalled_v1":
            return _Recalled.model_validate(envelope["event"])
        case "card.action.trigger":
            return _Pressed.model_validate(envelope["event"])
    return None


def _press(pressed: _Pressed) -> Event:
    value, place = pressed.action.value, pressed.context
    return Event(
        id=place.open_message_id,
        sender=pressed.operator.open_id,
        text=value.command,
        group=None if value.direct else place.open_chat_id,
        kind="press",
        route={"thread": value.thread} if value.thread else {},
    )


def _event(received: _Received, us: str) -> Event | None:
    message, mentions = received.message, received.message.mentions or ()
    names = {mention.key: "" if mention.id.open_id == us else mention.name or "someone" for mention in mentions}
    said = content.read(message.message_id, message.message_type, message.content, names)
    if message.message_type == "system" or received.sender.sender_id.open_id == us:
        return None
    return Event(
        id=message.message_id,
        sender=received.sender.sender_id.open_id,
        text=said.text,
        group=None if message.chat_type == "p2p" else message.chat_id,
        at=message.create_time / 1000,
        mentioned=any(mention.id.open_id == us for mention in mentions),
        bot=received.sender.sender_type != "user",
        attachments=said.attachments,
        route={"thread": message.thread_id} if message.thread_id else {},
    )
