"""OpenAI's chat API, for existing chat clients. A request is one message in a web chat: its account's or its user's."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Header, HTTPException, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

from yizhan.agent.tasks import task_turn
from yizhan.config.settings import WEB_CHANNEL
from yizhan.core.errors import Problem
from yizhan.core.events import Event, Reply
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.identity.end_users import end_user
from yizhan.jobs import work as jobs
from yizhan.jobs.tables.jobs import lane_has_work
from yizhan.pipeline.build_turn import LONGEST_TEXT
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables import conversations, messages, traces
from yizhan.pipeline.tables.traces import Trace
from yizhan.pipeline.turn import CUT_SHORT, parse_command
from yizhan.web.client_history import Line, Transcript, begin_conversation, find_conversation, is_decision, reply_to
from yizhan.web.request_context import Member, RequestContext, unaudited

MODEL = "yizhan"
MODEL_OBJECT = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
LOOK_EVERY = 0.5
"""A turn that ends in silence gives no signal."""
LONGEST_WAIT = 600
LONGEST_USER = 128
MOST_MESSAGES, LONGEST_MESSAGES = 1000, 1_000_000
SYSTEM_ROLES = ("system", "developer")

router = APIRouter(prefix="/v1", tags=["openai"])


class Part(BaseModel):
    type: str
    text: str = ""


class Said(BaseModel):
    role: str
    content: str | list[Part] | None = None
    tool_calls: list[Json] | None = None


class StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    model: str = MODEL
    messages: list[Said] = Field(min_length=1, max_length=MOST_MESSAGES)
    user: str | None = Field(default=None, max_length=LONGEST_USER)
    safety_identifier: str | None = Field(default=None, max_length=LONGEST_USER)
    conversation: Literal["current"] | None = Field(
        default=None, description="Go on in the current conversation, for a client that keeps no history."
    )
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = 1


@frozen
class Progress:
    text: str
    """All of it so far."""
    usage: Json | None = None
    """Given at the end."""
    finish_reason: str = "stop"


@router.get("/models")
async def list_models(ctx: Member) -> Json:
    """The one model, `yizhan`."""
    return {"object": "list", "data": [MODEL_OBJECT]}


@router.get("/models/{name}")
async def read_model(ctx: Member, name: str) -> Json:
    """The one model, `yizhan`."""
    if name != MODEL:
        raise HTTPException(404, Phrase("There is no such model. The only one is {model}.", model=MODEL))
    return MODEL_OBJECT


@router.post("/chat/completions")
@unaudited
async def complete_chat(
    ctx: Member,
    request: ChatRequest,
    x_openwebui_user_id: Annotated[str | None, Header(max_length=LONGEST_USER)] = None,
) -> Response:
    """Answer the last message, given those before it. Each `user` has a history and a memory of their own."""
    account, user = ctx.caller.account.name, request.user or request.safety_identifier or x_openwebui_user_id
    transcript = await asyncio.to_thread(_transcript, request.messages, ctx.host.main.hooks.masked)
    if transcript.instructions and not ctx.host.main.model.configured:
        raise Problem("A system message needs a model, and none is configured.", next_step="Leave it out.")
    if request.conversation and transcript.history:
        raise Problem("The current conversation has its own history.", next_step="Send only the new message.")
    event = Event(uuid.uuid4().hex, end_user(account, user) if user else account, transcript.question)
    stays = bool(request.conversation or (parse_command(event.text) and not transcript.history))
    answering = _ask(ctx, event, partial(_store, ctx, event, transcript, stays))
    # The first step stores the question, so that a refusal has its own status even in a stream.
    answer = await anext(answering)
    head = {"id": f"chatcmpl-{event.id}", "created": int(ctx.now), "model": MODEL}
    if request.stream:
        counted = bool(request.stream_options and request.stream_options.include_usage)
        chunks = _chunks(_starting_with(answer, answering), head, counted)
        return StreamingResponse(chunks, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
    async for progress in answering:
        answer = progress
    message = {"role": "assistant", "content": answer.text}
    choice = {"index": 0, "message": message, "finish_reason": answer.finish_reason}
    return JSONResponse(head | {"object": "chat.completion", "choices": [choice], "usage": answer.usage})


def _transcript(said: list[Said], mask: Callable[[str], str]) -> Transcript:
    *earlier, (role, question) = [(each.role, _text_of(each)) for each in said]
    if role != "user" or not question:
        raise Problem("There is nothing to answer.", next_step="End `messages` with a user's message that has text.")
    instructions = "\n\n".join(text for role, text in earlier if role in SYSTEM_ROLES and text)
    if len(instructions) > LONGEST_TEXT:
        raise Problem(
            "The system messages have over {longest_text:,} characters.",
            next_step="Shorten them.",
            longest_text=LONGEST_TEXT,
        )
    if len(question) + sum(len(text) for _, text in earlier) > LONGEST_MESSAGES:
        raise Problem(
            "The messages have over {longest_messages:,} characters.",
            next_step="Start a new chat.",
            longest_messages=LONGEST_MESSAGES,
        )
    # Masked as the stored messages were, so that the model sees no more of them this time.
    history = [
        Line("user", mask(text)) if role == "user" else Line("assistant", text)
        for role, text in earlier
        if role not in SYSTEM_ROLES and text
    ]
    return Transcript(mask(instructions), tuple(history), mask(question))


def _text_of(said: Said) -> str:
    if said.role not in ("user", "assistant", *SYSTEM_ROLES) or said.tool_calls:
        raise Problem("A client's own tool calls and results are not taken here.", next_step="Leave them out.")
    parts = said.content if isinstance(said.content, list) else [Part(type="text", text=said.content or "")]
    if any(part.type != "text" for part in parts):
        raise Problem("Only text is taken here.", next_step="Send files to /api/chat/messages.")
    return "\n".join(part.text for part in parts).strip()


def _store(ctx: RequestContext, event: Event, transcript: Transcript, stays: bool, db: Db) -> bool:
    """Puts the question in its conversation. False while an earlier message, which would move with it, still waits."""
    main, chat, now = ctx.host.main, f"{WEB_CHANNEL}:{event.chat}", ctx.now
    if messages.waiting(db, chat) and not stays:
        return False
    known = None if stays else find_conversation(db, chat, transcript.history)
    goes_on = stays or (known is not None and conversations.switch(db, chat, known, now))
    unscreened = [transcript.instructions, *(line.text for line in transcript.history if not goes_on)]
    if text := "\n".join(filter(None, unscreened)):
        turn = task_turn(db, main.settings(), event.id, chat, chat, text, now)
        if main.hooks.blocked(db, turn):
            raise Problem("This user, or a word in the earlier messages, is blocked.", next_step="Ask an owner.")
    main.intake.store_events(db, WEB_CHANNEL, [event])
    if asked := messages.by_key(db, chat, event.id):
        messages.rewrite(db, asked.id, text=asked.text, details=asked.details | transcript.details, state=asked.state)
        if not goes_on:
            begin_conversation(db, chat, transcript.history, asked.id, now)
    jobs.move(db, TakeTurn(chat), now)
    return True


async def _ask(ctx: RequestContext, event: Event, store: Callable[[Db], bool]) -> AsyncIterator[Progress]:
    main, chat, woken, latest = ctx.host.main, f"{WEB_CHANNEL}:{event.chat}", asyncio.Event(), ""

    def previewed(reply: Reply) -> None:
        nonlocal latest
        if reply.reply_to == event.id:
            latest = reply.text
            woken.set()

    # Two requests at once would be merged into one turn, as a burst is.
    async with ctx.host.chat.turn_of(event.sender):
        with ctx.host.chat.watching(event.sender, previewed), ExitStack() as stack:
            stack.callback(main.store.signals.listen(POSTED, lambda posted: woken.set() if posted == chat else None))
            give_up, stored = ctx.now + LONGEST_WAIT, False
            while True:
                stored = stored or await main.store.write(store)
                if stored and (answer := await main.store.read(_answer, chat, event.id)):
                    break
                if ctx.now > give_up:
                    raise Problem("No answer came in time.", next_step="Send /stop, and then ask again.")
                yield Progress(latest)
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), LOOK_EVERY)
                woken.clear()
    yield answer


async def _starting_with(first: Progress, rest: AsyncIterator[Progress]) -> AsyncIterator[Progress]:
    yield first
    async for progress in rest:
        yield progress


def _answer(db: Db, chat: str, key: str) -> Progress | None:
    asked = messages.by_key(db, chat, key)
    # A decision lets a held turn go on, and the client can be given its answer only now.
    if asked and (asked.state == "waiting" or (is_decision(asked.text) and lane_has_work(db, TakeTurn(chat).lane))):
        return None
    trace = traces.get(db, asked.trace) if asked and asked.trace else None
    if asked is None or trace is None:
        raise Problem("The message was withdrawn before it was answered.", next_step="Send it again.")
    cut_short = any(step["kind"] == "model" and step["text"].endswith(CUT_SHORT) for step in trace.steps)
    return Progress(reply_to(db, asked), _usage(trace), "length" if cut_short else "stop")


def _usage(trace: Trace) -> Json:
    used = {"prompt_tokens": trace.prompt_tokens, "completion_tokens": trace.completion_tokens}
    return used | {"total_tokens": sum(used.values())}


async def _chunks(answering: AsyncIterator[Progress], head: Json, counted: bool) -> AsyncIterator[str]:
    def chunk(**fields: object) -> str:
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk'} | fields)}\n\n"

    def delta(finish: str | None = None, **fields: str) -> str:
        return chunk(choices=[{"index": 0, "delta": fields, "finish_reason": finish}])

    yield delta(role="assistant", content="")
    shown = ""
    try:
        async for progress in answering:
            if not shown.startswith(progress.text):
                # A stream cannot take words back, so text that starts afresh gets a paragraph of its own.
                carries_on = progress.text.startswith(shown)
                yield delta(content=progress.text[len(shown) :] if carries_on else f"\n\n{progress.text}")
                shown = progress.text
    except Problem as problem:
        yield chunk(error={"message": str(problem)})
        return
    yield delta(progress.finish_reason)
    if counted:
        yield chunk(choices=[], usage=progress.usage)
    yield "data: [DONE]\n\n"
