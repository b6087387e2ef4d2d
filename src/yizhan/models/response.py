"""One assistant message, put together from a whole response or from the chunks of a stream."""

import json
import secrets
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from yizhan.config.models import ModelSettings, Price
from yizhan.core.json import Json, decode
from yizhan.core.model import Completion, ToolCall, Usage, estimate_tokens
from yizhan.models.failures import Cause, Failure, failure_in_success, too_long
from yizhan.models.history import MADE_BY, Origin
from yizhan.models.markup import calls_in_text, without_thinking

Part = TypeVar("Part", str, list[Any])

LONGEST_TEXT = 500_000
"""Of the answer, of the reasoning, and of each call's arguments."""
MOST_CALLS = 500
MOST_TOKENS = 10**8
_MODERATED = ("content_filter", "sensitive")
_BROKEN_OFF = ("error", "network_error", "insufficient_system_resource")


@dataclass
class _Call:
    index: int | None = None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extras: Json = field(default_factory=dict)


@dataclass
class Response:
    text: str = ""
    finish_reason: str | None = None
    began: bool = False
    _calls: list[_Call] = field(default_factory=list)
    _extras: Json = field(default_factory=dict)
    _usage: Json = field(default_factory=dict)

    def read(self, data: bytes) -> None:
        """Take a whole response, or one chunk. Raises Failure."""
        try:
            self._add(decode(data))
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise Failure(Cause.OUTAGE, "the response is not a chat completion") from None

    def completion(self, body: Json, settings: ModelSettings, origin: Origin) -> Completion:
        """`body` is the request that this answers."""
        text = without_thinking(whole_characters(self.text))
        # Calls decide, never `finish_reason`: some servers end them with "stop".
        calls = [call for call in self._calls if call.name]
        if not calls:
            text, written = calls_in_text(text, [tool["function"]["name"] for tool in body.get("tools", ())])
            calls = [_Call(name=function["name"], arguments=_as_text(function["arguments"])) for function in written]
        _give_distinct_ids(calls)
        message: Json = {"role": "assistant", "content": text, **self._extras}
        if calls:
            message["tool_calls"] = list(map(_stored_call, calls))
        if self._extras or any(call.extras for call in calls):
            message[MADE_BY] = asdict(origin)
        return Completion(
            text=text,
            tool_calls=tuple(ToolCall(call.id, call.name, call.arguments) for call in calls),
            message=message,
            usage=_priced(self._usage or _estimated_usage(body, message), settings.price),
            model=settings.name,
            cut_short=self.finish_reason == "length",
        )

    def _add(self, chunk: Json) -> None:
        if chunk.get("error") or ("choices" not in chunk and chunk.get("code")):
            raise failure_in_success(chunk.get("error") or chunk)
        choice = (chunk.get("choices") or [{}])[0]
        self.began |= bool(choice)
        self._usage = dict(chunk.get("usage") or choice.get("usage") or self._usage)
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if self.finish_reason in _MODERATED or self.finish_reason in _BROKEN_OFF:
            cause = Cause.MODERATED if self.finish_reason in _MODERATED else Cause.OUTAGE
            raise Failure(cause, f"it stopped with {self.finish_reason!r}")
        whole = choice.get("message")
        for name, value in (choice.get("delta") or whole or {}).items():
            if name in ("content", "refusal"):
                self.text = _joined(self.text, _content_text(value))
            elif name == "tool_calls":
                for fragment in value or ():
                    self._add_to_call(fragment, whole=bool(whole))
            elif (value and name not in ("role", "index")) or (name, value) == ("reasoning_content", ""):
                grows = name.startswith("reasoning") and name in self._extras
                self._extras[name] = _joined(self._extras[name], value) if grows else value

    def _add_to_call(self, fragment: Json, *, whole: bool) -> None:
        function = fragment.get("function") or {}
        index, call_id, name = fragment.get("index"), str(fragment.get("id") or ""), str(function.get("name") or "")
        call = None if whole else next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        # With no index, or the same one for every call, a second name or a new id is what starts the next call.
        if call is None or (name and call.name and (index is None or call_id not in ("", call.id))):
            self._calls = _joined(self._calls, [call := _Call(index)], MOST_CALLS)
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments = _joined(call.arguments, _as_text(function.get("arguments")))
        call.extras |= {k: v for k, v in fragment.items() if v and k not in ("index", "id", "type", "function")}


def whole_characters(text: str) -> str:
    """Join the halves of an emoji that two chunks split. A half alone could not be stored."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _joined(first: Part, more: Part, longest: int = LONGEST_TEXT) -> Part:
    if len(first) + len(more) > longest:
        raise too_long()
    return first + more


def _content_text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _as_text(arguments: object) -> str:
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _give_distinct_ids(calls: list[_Call]) -> None:
    taken = {""}
    for call in calls:
        if call.id in taken:
            call.id = f"call_{secrets.token_hex(8)}"
        taken.add(call.id)


def _stored_call(call: _Call) -> Json:
    """Some servers parse the arguments in history, and would refuse a chat for ever over one broken call."""
    try:
        valid = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        valid = False
    function = {"name": call.name, "arguments": call.arguments if valid else "{}"}
    return {"id": call.id, "type": "function", "function": function, **call.extras}


def _estimated_usage(body: Json, message: Json) -> Json:
    """So that a budget still counts a server that reports nothing."""
    prompt = [_without_images(sent) for sent in body["messages"]], body.get("tools")
    return {"prompt_tokens": estimate_tokens(str(prompt)), "completion_tokens": estimate_tokens(str(message))}


def _without_images(message: Json) -> Json:
    return {**message, "content": _content_text(message.get("content"))}


def _priced(usage: Json, price: Price | None) -> Usage:
    details = usage.get("prompt_tokens_details")
    in_details = details.get("cached_tokens") if isinstance(details, dict) else None
    prompt = _count(usage.get("prompt_tokens"))
    cached = min(prompt, _count(in_details or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")))
    # Some servers count reasoning, which is paid for as output, in the total alone.
    output = max(_count(usage.get("completion_tokens")), _count(usage.get("total_tokens")) - prompt)
    if price is None:
        return Usage(prompt, output, cached, unpriced_calls=1)
    cached_price = price.input if price.cached_input is None else price.cached_input
    cost = (prompt - cached) * price.input + cached * cached_price + output * price.output
    return Usage(prompt, output, cached, cost / 1e6)


def _count(value: object) -> int:
    return value if isinstance(value, int) and 0 < value <= MOST_TOKENS else 0
