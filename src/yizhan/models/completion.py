"""An API's answer, as a completion: what may be shown, what is called, what is stored and what it cost."""

import re
import secrets
from dataclasses import replace

from yizhan.config.models import Price
from yizhan.core.bodies import object_in
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.model import Completion, ToolCall, Usage, estimate_tokens
from yizhan.models.api import NATIVE, Answer, AnswerCall, ApiRequest, Tokens, text_of
from yizhan.models.failures import Cause, Failure
from yizhan.models.history import MADE_BY, Origin, made_by
from yizhan.models.markup import without_thinking
from yizhan.models.written_calls import split_calls

CACHE_WRITE_FACTOR = 1.25
"""Of the input price: what Anthropic charges for writing to its cache."""


def completion_of(answer: Answer, request: ApiRequest, origin: Origin) -> Completion:
    """Raises Failure if it ends with a tool call that cannot be read."""
    text, calls = _text_and_calls(answer, request)
    message: Json = {"role": "assistant", "content": text, **answer.fields}
    if calls:
        message["tool_calls"] = list(map(_stored_call, calls))
    if answer.native and calls == answer.calls and text == answer.text.strip() and not answer.cut_short:
        message[NATIVE] = answer.native
    if answer.fields or NATIVE in message or any(call.fields for call in calls):
        message[MADE_BY] = made_by(message, origin)
    return Completion(
        text=text,
        tool_calls=tuple(ToolCall(call.id, call.name, call.arguments) for call in calls),
        message=message,
        usage=priced(answer.tokens or _estimated(request, message), request.settings.price),
        model=request.settings.name,
        cut_short=answer.cut_short,
    )


def whole_characters(text: str) -> str:
    """Join the halves of an emoji that two chunks split. A half alone could not be stored."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _text_and_calls(answer: Answer, request: ApiRequest) -> tuple[str, list[AnswerCall]]:
    written = split_calls(without_thinking(whole_characters(answer.text)), request.tools)
    # Calls decide, never the reason for stopping: some servers end them with "stop".
    calls = [call for call in answer.calls if call.name] or written.calls
    if answer.cut_short and calls and object_in(calls[-1].arguments) is None:
        calls = calls[:-1]
    if written.ends_unread and not calls and not answer.cut_short:
        raise Failure(Cause.UNUSABLE, Phrase("it wrote a tool call that cannot be run").en)
    fenced = request.json_object and re.fullmatch(r"```(?:json)?(.*)```", written.text, re.DOTALL)
    return fenced[1].strip() if fenced else written.text, _with_distinct_ids(calls)


def _with_distinct_ids(calls: list[AnswerCall]) -> list[AnswerCall]:
    distinct: dict[str, AnswerCall] = {}
    for call in calls:
        call_id = call.id if call.id and call.id not in distinct else f"call_{secrets.token_hex(8)}"
        distinct[call_id] = replace(call, id=call_id)
    return list(distinct.values())


def _stored_call(call: AnswerCall) -> Json:
    """Some servers parse the arguments in history, and would refuse a chat for ever over one broken call."""
    function = {"name": call.name, "arguments": "{}" if object_in(call.arguments) is None else call.arguments}
    return {"id": call.id, "type": "function", "function": function, **call.fields}


def _estimated(request: ApiRequest, message: Json) -> Tokens:
    """So that a budget still counts a server that reports nothing."""
    without_images = [{**sent, "content": text_of(sent.get("content"))} for sent in request.messages]
    return Tokens(estimate_tokens(str((without_images, request.tools))), estimate_tokens(str(message)))


def priced(tokens: Tokens, price: Price | None) -> Usage:
    cached = min(tokens.prompt, tokens.cached)
    if price is None:
        return Usage(tokens.prompt, tokens.output, cached, unpriced_calls=1)
    written = min(tokens.prompt - cached, tokens.cache_written)
    cost = (
        (tokens.prompt - cached - written) * price.input
        + cached * (price.input if price.cached_input is None else price.cached_input)
        + written * (price.input * CACHE_WRITE_FACTOR if price.cache_write is None else price.cache_write)
        + tokens.output * price.output
    )
    return Usage(tokens.prompt, tokens.output, cached, cost / 1e6)
