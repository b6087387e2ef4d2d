"""Every chat: its messages, summaries and traces, and stepping in."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field, StringConstraints

from yizhan.approvals import service as approval_service
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.readers import OPERATOR
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.identity.tables.chats import Chat
from yizhan.jobs.work import wake_topic
from yizhan.pipeline.build_turn import LONGEST_TEXT
from yizhan.pipeline.chat_view import ChatView
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables import chat_list, messages, traces
from yizhan.pipeline.tables.messages import END
from yizhan.pipeline.why import HIDDEN, explain
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.search.query import Query as Search
from yizhan.web.chat_lines import ChatLine, chat_access, line_of
from yizhan.web.paging import Cursor, Limit, Number, Page, TextCursor, page_of
from yizhan.web.request_context import RequestContext, Staff
from yizhan.web.target_person import caller_in

CHANGED = "web:takeover"
PREVIEW = 200
MOST_SUMMARIES = 10
AFTER_A_HIT = 10

ChatId = Annotated[str, Query(max_length=500, description="Such as `tg:42`.")]

router = APIRouter(prefix="/api/conversations", tags=["conversations"])

PAGE = ConsolePage(
    "conversations",
    title=Phrase("Conversations"),
    role="staff",
    group="inbox",
    order=25,
    topics=(POSTED, CHANGED, approval_service.CHANGED, wake_topic("worker")),
)


class Takeover(BaseModel):
    chat: str = Field(max_length=500)
    taken: bool


class StaffReply(BaseModel):
    chat: str = Field(max_length=500)
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TEXT)]
    key: str = Field(min_length=1, max_length=100, description="A request that repeats a key sends nothing more.")


@frozen
class ListedChat:
    id: str
    name: str
    is_group: bool
    last_at: float
    latest: str
    taken_over: bool


@frozen
class Summary:
    at: float
    text: str


@frozen
class ChatDetails:
    id: str
    name: str
    is_group: bool
    writable: bool
    """False for history that was only imported."""
    taken_until: float | None
    summaries: list[Summary]


@frozen
class FoundMessage:
    message: int
    chat: str
    chat_name: str
    speaker: str
    text: str
    at: float
    opens: bool
    """False for the caller's own answer in a chat that is no longer handed to them."""


@frozen
class TurnTrace:
    chat: str
    trace: int
    seconds: float
    lines: list[str]


@router.get("")
async def list_chats(ctx: Staff, cursor: TextCursor = "", limit: Limit = 30) -> Page[ListedChat]:
    """Latest first. Staff get those that are handed to them."""
    at, _, chat = cursor.partition(" ")
    try:
        before = (float(at or END), chat)
    except ValueError:
        raise HTTPException(422, "That is not a cursor. Pass the `next` of the page before.") from None

    def read(db: Db) -> list[ListedChat]:
        person = caller_in(db, ctx)
        if person.owner:
            found = chat_list.recent(db, before, limit + 1)
        else:
            theirs = (chats.get(db, each) for each in chat_access(ctx).staff_chats(db, person, ctx.now))
            found = sorted((each for each in theirs if _order(each) < before), key=_order, reverse=True)[: limit + 1]
        return [_listed(view) for each in found if (view := chat_access(ctx).view(db, person, each.id, ctx.now))]

    return page_of(await ctx.space.store.read(read), limit, lambda each: f"{each.last_at!r} {each.id}")


@router.get("/search")
async def search_messages(
    ctx: Staff, q: Annotated[str, Query(max_length=500)], limit: Limit = 30
) -> list[FoundMessage]:
    """Best first. Staff's answers are found at once, and the rest after `memory.quiet_minutes` of quiet in the chat."""
    store, histories = ctx.space.store, ctx.space.hooks.chat_history
    if not histories:
        raise Problem("Searching needs the memory plugin, which is not running.", next_step="See `yizhan plugin list`.")
    person = await store.read(caller_in, ctx)
    within = None if person.owner else tuple(await store.read(chat_access(ctx).staff_chats, person, ctx.now))
    searches = [] if within == () else [Search(q, tuple(h.collection for h in histories), OPERATOR, limit, within)]
    authored = tuple(each.collection for each in histories if each.for_authors)
    if authored and not person.owner:
        searches.append(Search(q, authored, person.readers, limit))
    hits = {hit.entry.id: hit.entry for search in searches for hit in await ctx.space.index.search(search)}

    def read(db: Db) -> list[FoundMessage]:
        ids = {entry: said for each in histories for entry, said in each.message_ids(db, list(hits)).items()}
        found = []
        for entry in (each for each in hits.values() if each.id in ids):
            view, message = chat_access(ctx).view(db, person, entry.parent, ctx.now), messages.get(db, ids[entry.id])
            opens = bool(view and message and view.may_read(message))
            own = entry.collection in authored and person.readers.may_see(entry.audience)
            if message and message.text and (opens or own):
                chat, text = chats.get(db, entry.parent), entry.text[: 2 * PREVIEW]
                found.append(FoundMessage(message.id, chat.id, chat.name, entry.title, text, entry.at, opens))
        return found[:limit]

    return await store.read(read)


@router.get("/chat")
async def describe_chat(ctx: Staff, chat: ChatId) -> ChatDetails:
    """Whether it is taken over, and those of its latest summaries that the caller may read."""

    def read(db: Db) -> ChatDetails:
        view = _view(db, ctx, chat)
        written = (entry for each in ctx.space.hooks.chat_history for entry in each.summaries(db, chat, MOST_SUMMARIES))
        summaries = [Summary(entry.at, entry.text) for entry in written if view.readers.may_see(entry.audience)]
        return ChatDetails(
            chat, view.chat.name, view.chat.is_group, bool(view.chat.last_at), view.taken_until, summaries
        )

    return await ctx.space.store.read(read)


@router.get("/messages")
async def list_chat_lines(
    ctx: Staff,
    chat: ChatId,
    cursor: Cursor = None,
    limit: Limit = 40,
    around: Annotated[int | None, Query(ge=0, le=END, description="Begin a little after this message.")] = None,
) -> Page[ChatLine]:
    """Newest first. Staff get the handed question and what follows it."""

    def read(db: Db) -> list[ChatLine]:
        view, before = _view(db, ctx, chat), cursor
        if before is None and around is not None:
            later = messages.following(db, chat, around, AFTER_A_HIT)
            before = later[-1].id if len(later) == AFTER_A_HIT else None
        found = view.latest(limit + 1, END if before is None else before)
        return [line_of(ctx, view, message) for message in reversed(found)]

    return page_of(await ctx.space.store.read(read), limit, lambda line: line.id)


@router.get("/messages/{message}/trace")
async def explain_message(ctx: Staff, message: Number) -> TurnTrace:
    """Why this message's turn ended as it did."""

    def read(db: Db) -> TurnTrace:
        found = messages.get(db, message)
        view = chat_access(ctx).view(db, caller_in(db, ctx), found.chat, ctx.now) if found else None
        trace = traces.get(db, found.trace) if found and found.trace and view and view.may_read(found) else None
        if trace is None or view is None or found is None:
            raise HTTPException(404, "That message has no trace that you may see.")
        lines = explain(db, trace, view.readers, ctx.language)
        shown = lines if view.may_explain(found) else [lines[0], HIDDEN.say(ctx.language)]
        return TurnTrace(trace.chat, trace.id, trace.seconds, shown)

    return await ctx.space.store.read(read)


@router.put("/takeover", status_code=204)
async def set_takeover(ctx: Staff, change: Takeover) -> None:
    """Keep Yizhan quiet in a chat for `handoff.pause`, or give the chat back."""

    def write(db: Db) -> None:
        view = _view(db, ctx, change.chat)
        (view.take_over if change.taken else view.end_takeover)(ctx.space.settings())
        db.signal(CHANGED)

    await ctx.space.store.write(write)
    ctx.note(
        Phrase("{chat} taken over" if change.taken else "{chat} given back", context="audit log", chat=change.chat)
    )


@router.post("/replies", status_code=204)
async def reply_as_staff(ctx: Staff, reply: StaffReply) -> None:
    """Send plain text under the caller's name. This takes the chat over."""
    settings = ctx.space.settings()
    await ctx.space.store.write(lambda db: _view(db, ctx, reply.chat).reply(settings, reply.text, reply.key))
    ctx.note(reply.chat)


def _view(db: Db, ctx: RequestContext, chat: str) -> ChatView:
    view = chat_access(ctx).view(db, caller_in(db, ctx), chat, ctx.now)
    if view is None:
        raise HTTPException(404, "No such chat is handed to you. It may have been given back.")
    return view


def _order(chat: Chat) -> tuple[float, str]:
    return chat.last_at, chat.id


def _listed(view: ChatView) -> ListedChat:
    chat, recent = view.chat, reversed(view.latest(4))
    latest = next((each.text for each in recent if each.role != "assistant" and view.may_read(each)), "")
    return ListedChat(chat.id, chat.name, chat.is_group, chat.last_at, latest[:PREVIEW], view.taken_over)
