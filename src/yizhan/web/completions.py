"""OpenAI's chat API, for existing chat clients. A request is one message in its account's own web chat."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

from yizhan.config.settings import WEB_CHANNEL
from yizhan.conversation.inbox import TakeTurn
from yizhan.conversation.outbox import POSTED
from yizhan.core.errors import Problem
from yizhan.core.events import Event, Reply
from yizhan.core.json import Json
from yizhan.jobs import work as jobs
from yizhan.store import messages, traces
from yizhan.store.db import Db
from yizhan.store.traces import Trace
from yizhan.turns.why import VERDICTS
from yizhan.web.visits import Member, Visit, unaudited

MODEL = "yizhan"
LOOK_EVERY = 0.5
"""A turn that ends in silence gives no signal."""
LONGEST_WAIT = 600

router = APIRouter(prefix="/v1", tags=["openai"])


class Part(BaseModel):
    type: str
    text: str = ""


class Said(BaseModel):
    role: str
    content: str | list[Part] | None = None


class StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    model: str = MODEL
    messages: list[Said] = Field(min_length=1)
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = 1


@dataclass(frozen=True)
class Progress:
    text: str
    """All of it so far."""
    usage: Json | None = None
    """Given at the end."""


@router.get("/models")
async def list_models(visit: Member) -> Json:
    """The one model, `yizhan`."""
    return {"object": "list", "data": [{"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}]}


@router.post("/chat/completions")
@unaudited
async def complete_chat(visit: Member, request: ChatRequest) -> Response:
    """Answer the last message. Yizhan keeps the history itself, so the earlier ones are not read."""
    event = Event(uuid.uuid4().hex, visit.caller.account.name, _question(request.messages[-1]))
    head = {"id": f"chatcmpl-{event.id}", "created": int(visit.now), "model": MODEL}
    if request.stream:
        counted = bool(request.stream_options and request.stream_options.include_usage)
        chunks = _chunks(_ask(visit, event), head, counted)
        return StreamingResponse(chunks, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
    async for progress in _ask(visit, event):
        answer = progress
    choice = {"index": 0, "message": {"role": "assistant", "content": answer.text}, "finish_reason": "stop"}
    return JSONResponse(head | {"object": "chat.completion", "choices": [choice], "usage": answer.usage})


def _question(said: Said) -> str:
    parts = said.content if isinstance(said.content, list) else [Part(type="text", text=said.content or "")]
    if any(part.type != "text" for part in parts):
        raise Problem("Only text is taken here.", next_step="Send files to /api/chat/messages.")
    text = "\n".join(part.text for part in parts).strip()
    if said.role != "user" or not text:
        raise Problem("There is nothing to answer.", next_step="End `messages` with a user's message that has text.")
    return text


async def _ask(visit: Visit, event: Event) -> AsyncIterator[Progress]:
    main, chat, woken, latest = visit.host.main, visit.caller.identity, asyncio.Event(), ""

    def previewed(reply: Reply) -> None:
        nonlocal latest
        if reply.reply_to == event.id:
            latest = reply.text
            woken.set()

    # Two requests at once would be merged into one turn, as a burst is.
    async with visit.host.chat.turn_of(event.sender):
        with visit.host.chat.watching(event.sender, previewed), ExitStack() as stack:
            stack.callback(main.store.signals.listen(POSTED, lambda posted: woken.set() if posted == chat else None))
            await main.arrivals.accept(WEB_CHANNEL, [event])
            await main.store.write(jobs.move, TakeTurn(chat), visit.now)
            give_up = visit.now + LONGEST_WAIT
            while (answer := await main.store.read(_answer, chat, event.id)) is None:
                if visit.now > give_up:
                    raise Problem("No answer came in time.", next_step="It will appear in web chat when it does.")
                yield Progress(latest)
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), LOOK_EVERY)
                woken.clear()
    yield answer


def _answer(db: Db, chat: str, key: str) -> Progress | None:
    asked = messages.by_key(db, chat, key)
    if asked and asked.state == "waiting":
        return None
    trace = traces.get(db, asked.trace) if asked and asked.trace else None
    if trace is None:
        raise Problem("The message was withdrawn before it was answered.", next_step="Send it again.")
    said = [each.text for each in messages.of_trace(db, trace.id) if (each.role, each.chat) == ("assistant", chat)]
    return Progress("\n\n".join(said) or VERDICTS[trace.verdict].say("en", reason=trace.reason), _usage(trace))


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
    yield delta("stop")
    if counted:
        yield chunk(choices=[], usage=progress.usage)
    yield "data: [DONE]\n\n"
