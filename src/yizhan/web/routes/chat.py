"""Web chat: the caller's own direct chat, and nobody else's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, File, Form, HTTPException, Path, Query, Response, UploadFile
from pydantic import BaseModel, Field

from yizhan.agent.citations import CITABLE
from yizhan.config.settings import WEB_CHANNEL
from yizhan.core.catalogues import ENGLISH
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, MediaKind
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase
from yizhan.core.places import place_in
from yizhan.db.connection import Db
from yizhan.db.tables import blobs
from yizhan.identity.tables import chats
from yizhan.pipeline.attachments import MOST_ATTACHMENTS
from yizhan.pipeline.build_turn import LONGEST_TEXT
from yizhan.pipeline.commands.delete_message import delete_message
from yizhan.pipeline.tables import conversations, messages
from yizhan.pipeline.tables.conversations import Conversation
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.why import explain
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.search.tables import entries
from yizhan.web.chat_messages import (
    ChatMessage,
    Citation,
    NewsItem,
    is_news,
    news_item,
    own_trace,
    picture_type,
    shown_message,
)
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.request_context import Member, RequestContext, unaudited
from yizhan.web.stopped_reply import accept_keeping_preview
from yizhan.web.trimmed import Trimmed

CHANGED = "web:chat"
"""Signalled with the chat's id, for its other open pages."""
LARGEST_FILE = 20 * 2**20
KINDS: dict[str, MediaKind] = {"image": "image", "audio": "voice", "video": "video"}
LAST_CONVERSATION = 2**31 - 1
MOST_NEWS = 20
STILL_ANSWERING = Phrase("A reply is on its way. Wait for it, or stop it.")

router = APIRouter(prefix="/api/chat", tags=["chat"])

PAGE = ConsolePage(
    "chat",
    title=Phrase("Chat"),
    role="member",
    group="chat",
    order=50,
)


@dataclass(frozen=True)
class Passage(Citation):
    text: str
    link: str


@frozen
class News:
    latest: int
    """To give as `after` next time."""
    items: list[NewsItem]


class Conversations(Page[Conversation]):
    current: Conversation | None


class NewConversation(BaseModel):
    branch: bool = Field(default=False, description="Go on in a copy of the current one.")


class ConversationChange(BaseModel):
    title: Trimmed | None = Field(default=None, max_length=200)
    current: bool = Field(default=False, description="Switch to it.")


@router.get("/conversations")
async def list_conversations(
    ctx: Member, cursor: Annotated[int, Query(ge=0, le=LAST_CONVERSATION)] = LAST_CONVERSATION, limit: Limit = 30
) -> Conversations:
    """Newest first."""
    chat = ctx.caller.identity

    def read(db: Db) -> Conversations:
        page = page_of(conversations.of_chat(db, chat, before=cursor, limit=limit + 1), limit, lambda each: each.number)
        current = conversations.get(db, chat, chats.get(db, chat).conversation)
        return Conversations(items=page.items, next=page.next, current=current)

    return await ctx.host.main.store.read(read)


@router.post("/conversations", status_code=204)
@unaudited
async def start_conversation(ctx: Member, new: NewConversation) -> None:
    """Start one and switch to it, unless the current one is still empty."""
    chat = ctx.caller.identity

    def write(db: Db) -> None:
        _refuse_while_answering(db, ctx)
        if conversations.messages_of(db, chat, chats.get(db, chat).conversation, 1):
            (conversations.branch if new.branch else conversations.start)(db, chat, ctx.now)
        db.signal(CHANGED, chat)

    await ctx.host.main.store.write(write)


@router.patch("/conversations/{number}", status_code=204)
@unaudited
async def change_conversation(
    ctx: Member, number: Annotated[int, Path(ge=0, le=LAST_CONVERSATION)], change: ConversationChange
) -> None:
    """Rename one, or switch to it."""
    chat = ctx.caller.identity

    def write(db: Db) -> None:
        found = conversations.get(db, chat, number)
        if found is None:
            raise HTTPException(404, "You have no such conversation.")
        if change.title is not None:
            conversations.rename(db, chat, number, change.title, ctx.now)
        if change.current and not found.current:
            _refuse_while_answering(db, ctx)
            conversations.switch(db, chat, number, ctx.now)
        db.signal(CHANGED, chat)

    await ctx.host.main.store.write(write)


@router.delete("/conversations/{number}", status_code=204)
@unaudited
async def delete_conversation(ctx: Member, number: Annotated[int, Path(ge=0, le=LAST_CONVERSATION)]) -> None:
    """Erase its messages, as `/delete N` does. What it shared with its branches stays in them."""
    chat, main = ctx.caller.identity, ctx.host.main

    def write(db: Db) -> None:
        found = conversations.get(db, chat, number)
        if found is None:
            raise HTTPException(404, "You have no such conversation.")
        if found.current:
            _refuse_while_answering(db, ctx)
        delete_message(db, conversations.remove(db, chat, number, ctx.now), main.hooks, ctx.now)
        db.signal(CHANGED, chat)

    await main.store.write(write)


@router.get("/news")
async def list_news(ctx: Member, after: Cursor = None) -> News:
    """The latest rings and replies since the message `after`, oldest first. Without it, there are none."""

    def read(db: Db) -> News:
        found = messages.latest(db, ctx.caller.identity, 1 if after is None else MOST_NEWS, after=after or 0)
        items = [news_item(each) for each in found if after is not None and is_news(each)]
        return News(found[-1].id if found else after or 0, items)

    return await ctx.host.main.store.read(read)


@router.get("/messages")
async def list_messages(ctx: Member, cursor: Cursor = None, limit: Limit = 40) -> Page[ChatMessage]:
    """The current conversation, newest first."""
    chat, before = ctx.caller.identity, cursor or messages.END

    def read(db: Db) -> Page[ChatMessage]:
        found = conversations.messages_of(db, chat, chats.get(db, chat).conversation, limit + 1, before=before)
        found += [message for message in messages.waiting(db, chat) if message.id < before]
        newest = sorted({message.id: message for message in found}.items(), reverse=True)[: limit + 1]
        return page_of([shown_message(db, ctx, message) for _, message in newest], limit, lambda each: each.id)

    return await ctx.host.main.store.read(read)


@router.post("/messages", status_code=204)
@unaudited
async def send_message(
    ctx: Member,
    key: Annotated[str, Form(pattern=r"^[A-Za-z0-9-]{1,64}$", description="Sending the same key again does nothing.")],
    text: Annotated[str, Form(max_length=LONGEST_TEXT)] = "",
    files: Annotated[Sequence[UploadFile], File()] = (),
) -> None:
    """Say something. It is stored by the time this returns."""
    main, name = ctx.host.main, ctx.caller.account.name
    if not text.strip() and not files:
        raise Problem("The message is empty.", next_step="Write something, or attach a file.")
    if len(files) > MOST_ATTACHMENTS or any((file.size or 0) > LARGEST_FILE for file in files):
        raise HTTPException(
            413,
            Phrase(
                "Send at most {most_attachments} files, of up to {largest_file} MB each.",
                most_attachments=MOST_ATTACHMENTS,
                largest_file=LARGEST_FILE // 2**20,
            ),
        )
    attachments = tuple([await _keep(ctx, file) for file in files])
    event = Event(key, name, text.replace("\r\n", "\n"), sender_name=name, attachments=attachments)
    if ctx.language != ENGLISH:
        await main.store.write(_begin_in, ctx.caller.identity, ctx.language, ctx.now)
    await accept_keeping_preview(ctx, event)
    await main.store.write(Db.signal, CHANGED, ctx.caller.identity)


@router.post("/messages/{message}/buttons/{place}", status_code=204)
@unaudited
async def press_button(ctx: Member, message: Number, place: Number) -> None:
    """A reply's button, counted from 0. It sends its command as your message. Pressing it again does nothing."""
    main, name = ctx.host.main, ctx.caller.account.name
    reply = await main.store.read(_own, ctx, message)
    if place >= len(reply.buttons):
        raise HTTPException(404, "That message has no such button.")
    press = Event(reply.key, name, reply.buttons[place].command, kind="press", sender_name=name)
    await main.intake.accept(WEB_CHANNEL, [press])
    await main.store.write(Db.signal, CHANGED, ctx.caller.identity)


@router.get("/messages/{message}/why")
async def explain_message(ctx: Member, message: Number) -> list[str]:
    """What `/why` would say of this message's turn."""

    def read(db: Db) -> list[str]:
        trace = own_trace(db, ctx, _own(db, ctx, message))
        if trace is None:
            raise HTTPException(404, "There is nothing to explain about this message.")
        return explain(db, trace, ctx.person(db).readers, ctx.language)

    return await ctx.host.main.store.read(read)


@router.get("/messages/{message}/sources/{place}")
async def open_source(ctx: Member, message: Number, place: Number) -> Passage:
    """A passage that a reply cites, counted from 0, if you may still read it."""

    def read(db: Db) -> Passage:
        trace = own_trace(db, ctx, _own(db, ctx, message))
        cited = [source["entry"] for source in (trace.sources[place : place + 1] if trace else ())]
        for entry in entries.get_many(db, cited).values():
            if entry.collection in CITABLE and ctx.person(db).readers.may_see(entry.audience):
                where = place_in(entry.where, ctx.language)
                return Passage(entry.title.rpartition("/")[2], where, entry.text, entry.link)
        raise HTTPException(404, "That passage has been changed or removed, or is no longer yours to read.")

    return await ctx.host.main.store.read(read)


@router.get("/messages/{message}/files/{place}", response_class=Response)
async def download_file(ctx: Member, message: Number, place: Number) -> Response:
    """A message's file, counted from 0."""

    def read(db: Db) -> tuple[str, bytes]:
        for file in _own(db, ctx, message).attachments[place : place + 1]:
            if (data := blobs.get(db, file.ref)) is not None:
                return file.name, data
        raise HTTPException(404, "There is no such file, or it has been erased.")

    name, data = await ctx.host.main.store.read(read)
    # Never as a page, which would run with the console's own rights.
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(data, headers=headers, media_type=picture_type(name) or "application/octet-stream")


def _refuse_while_answering(db: Db, ctx: RequestContext) -> None:
    """A reply goes to whichever conversation is current, so it would be parted from its question."""
    if messages.waiting(db, ctx.caller.identity):
        raise HTTPException(409, STILL_ANSWERING)


async def _keep(ctx: RequestContext, file: UploadFile) -> Attachment:
    name = (file.filename or "file").replace("\\", "/").rpartition("/")[2][-200:]
    kind = KINDS.get((file.content_type or "").partition("/")[0], "file")
    return Attachment(kind, await ctx.host.main.store.write(blobs.put, await file.read(), ctx.now), name)


def _own(db: Db, ctx: RequestContext, number: int) -> Message:
    message = messages.get(db, number)
    if message is None or message.chat != ctx.caller.identity or message.state == "recalled":
        raise HTTPException(404, "You have no such message.")
    return message


def _begin_in(db: Db, chat: str, language: Language, now: float) -> None:
    """A first message such as `/help` does not show its language, so the page's stands in."""
    if chats.get(db, chat).language is None:
        chats.touch(db, chat, is_group=False, at=now)
        chats.set_language(db, chat, language)
