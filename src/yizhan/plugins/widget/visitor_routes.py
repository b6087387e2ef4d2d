"""All that a visitor's browser needs. It is under /widget/, so that a proxy can expose this and nothing else."""

import asyncio
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, Field, StringConstraints

from yizhan.core.events import Event
from yizhan.core.frozen import frozen
from yizhan.db.tables import blobs
from yizhan.pipeline.buttons import press_key
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Context, Db
from yizhan.plugins.widget.config import WidgetSettings, widgets_in
from yizhan.plugins.widget.rate_limit import RateLimit
from yizhan.plugins.widget.visitors import Visitor, identify
from yizhan.web.markdown import to_html
from yizhan.web.paging import Number
from yizhan.web.request_context import Anyone, AppContext
from yizhan.web.security_middleware import HEADERS

LONGEST_MESSAGE = 2000
SHOWN = 100
FILES = {"embed.js": "text/javascript", "chat.js": "text/javascript", "chat.css": "text/css"}

router = APIRouter(prefix="/widget/{name}", include_in_schema=False)


@frozen
class Visit:
    widget: WidgetSettings
    space: Context
    visitor: Visitor

    @property
    def chat(self) -> str:
        return f"{self.widget.id}:{self.visitor.id}"


@frozen
class ShownMessage:
    id: int
    key: str
    mine: bool
    text: str
    html: str
    files: list[str]
    buttons: list[tuple[str, bool]]
    """Each one's label, and whether it was pressed."""


@frozen
class Thread:
    version: str
    busy: bool
    messages: list[ShownMessage] | None
    """None if the page has this version already."""


class NewMessage(BaseModel):
    key: str = Field(pattern=r"^[0-9a-f]{32}$", description="Sending the same key again does nothing.")
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_MESSAGE)]


def _widget(site: AppContext, name: str) -> WidgetSettings:
    for widget in widgets_in(site.host.main.settings()):
        if widget.id == name and widget.enabled:
            return widget
    raise HTTPException(404, "There is no such chat, or it has been switched off.")


async def _visit(site: Anyone, name: str, request: Request) -> Visit:
    widget = _widget(site, name)
    visitor = identify(widget, request.headers.get("authorization", ""), site.host.main.clock.now())
    return Visit(widget, await site.host.space(widget.space), visitor)


Visiting = Annotated[Visit, Depends(_visit)]


@router.get("")
async def chat_page(site: Anyone, name: str) -> Response:
    """The browser itself refuses to show it inside any site but those in `origins`."""
    widget = _widget(site, name)
    ancestors = " ".join(["frame-ancestors 'self'", *widget.origins])
    policy = HEADERS["Content-Security-Policy"].replace("frame-ancestors 'none'", ancestors)
    page = (await asyncio.to_thread(_file, "chat.html")).replace("WIDGET", widget.id)
    return Response(page, headers={"Content-Security-Policy": policy}, media_type="text/html")


@router.get("/messages")
async def read_thread(site: Anyone, visit: Visiting, seen: str = "") -> Thread:
    said = await visit.space.store.read(messages.latest, visit.chat, SHOWN)
    version = hashlib.sha256(ascii([(each.id, each.state) for each in said]).encode()).hexdigest()[:16]
    busy = any(each.state in ("waiting", "queued", "sending") for each in said)
    return Thread(version, busy, None if version == seen else await asyncio.to_thread(_shown, said, visit))


@router.post("/messages", status_code=204)
async def send_message(site: Anyone, visit: Visiting, new: NewMessage, request: Request) -> None:
    await _accept(visit, Event(new.key, visit.visitor.id, new.text, sender_name=visit.visitor.name), request)


@router.post("/messages/{message}/buttons/{place}", status_code=204)
async def press_button(site: Anyone, visit: Visiting, message: Number, place: Number, request: Request) -> None:
    reply, who = await visit.space.store.read(_reply, visit, message), visit.visitor
    if place >= len(reply.buttons):
        raise HTTPException(404, "That message has no such button.")
    press = Event(reply.key, who.id, reply.buttons[place].command, kind="press", sender_name=who.name)
    await _accept(visit, press, request)


@router.get("/messages/{message}/files/{place}")
async def download_file(site: Anyone, visit: Visiting, message: Number, place: Number) -> Response:
    def read(db: Db) -> bytes:
        for file in _reply(db, visit, message).attachments[place : place + 1]:
            if (data := blobs.get(db, file.ref)) is not None:
                return data
        raise HTTPException(404, "There is no such file, or it has been erased.")

    return Response(await visit.space.store.read(read), media_type="application/octet-stream")


@router.get("/{file}")
async def static_file(site: Anyone, name: str, file: str) -> Response:
    widget = _widget(site, name)
    if file not in FILES:
        raise HTTPException(404, "There is no such file.")
    public = widget.model_dump(include={"id", "origins", "title", "greeting", "color"})
    text = (await asyncio.to_thread(_file, file)).replace("__WIDGET__", json.dumps(public))
    headers = {"Cross-Origin-Resource-Policy": "cross-origin", "Cache-Control": "no-cache"}
    return Response(text, headers=headers, media_type=FILES[file])


async def _accept(visit: Visit, event: Event, request: Request) -> None:
    limit, address = visit.space.require(RateLimit), request.client.host if request.client else ""
    if not limit.admit(visit.widget.id, visit.visitor.id, address, visit.widget.per_minute, visit.space.clock.now()):
        raise HTTPException(429, "That is too many messages. Wait a minute.", {"Retry-After": "60"})
    await visit.space.intake.accept(visit.widget.id, [event])


def _is_shown(message: Message) -> bool:
    """A reply shows only once it is sent, as it may yet be called off."""
    return message.state == "sent" if message.role == "assistant" else message.state != "recalled"


def _reply(db: Db, visit: Visit, number: int) -> Message:
    message = messages.get(db, number)
    if message is None or message.chat != visit.chat or not _is_shown(message):
        raise HTTPException(404, "You have no such message.")
    return message


def _shown(said: list[Message], visit: Visit) -> list[ShownMessage]:
    keys = {message.key for message in said}
    return [
        ShownMessage(
            id=message.id,
            key=message.key,
            mine=message.role != "assistant",
            text="" if message.role == "assistant" else message.text,
            html=to_html(message.text) if message.role == "assistant" else "",
            files=[file.name for file in message.attachments],
            buttons=[
                (button.label, press_key(message.key, visit.visitor.id, button.command) in keys)
                for button in (message.buttons if visit.widget.buttons else ())
            ],
        )
        for message in said
        if _is_shown(message) and not message.injected and not message.key.startswith("press:")
    ]


@cache
def _file(name: str) -> str:
    return (Path(__file__).with_name("visitor") / name).read_text(encoding="utf-8")
