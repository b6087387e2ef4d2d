"""OpenAI's Responses API. Nothing is stored at the provider, so reasoning travels with the history, encrypted."""

from collections.abc import Iterator

from yizhan.core.json import Json
from yizhan.models.api import NATIVE, AnswerCall, ApiRequest, ModelApi, Tokens, count, text_of
from yizhan.models.failures import check_ending, joined, reported_failure
from yizhan.models.history import with_portable_ids

FEWEST_OUTPUT_TOKENS = 16
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesApi(ModelApi):
    path = "/responses"

    def __init__(self) -> None:
        super().__init__()
        self._items: list[Json] = []
        self._item_is_open = False

    @classmethod
    def root(cls, base_path: str) -> str:
        return super().root(base_path).removesuffix("/chat/completions")

    def body(self, request: ApiRequest) -> Json:
        items = [item for message in with_portable_ids(request.messages) for item in _items(message)]
        body: Json = {"model": request.settings.model, "input": items, "store": False, "stream": request.stream}
        if "no_reasoning" not in request.quirks:
            body["include"] = ["reasoning.encrypted_content"]
        if request.cache_key:
            body["prompt_cache_key"] = request.cache_key
        body |= _renamed(request.settings.extra_body)
        if request.tools:
            # Strict is the default here, and would make the model fill in every optional argument.
            body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in request.tools]
        if request.max_tokens is not None:
            body["max_output_tokens"] = max(request.max_tokens, FEWEST_OUTPUT_TOKENS)
        if request.json_object:
            body["text"] = {**body.get("text", {}), "format": {"type": "json_object"}}
        return body

    def read(self, event: Json) -> bool:
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            raise reported_failure(event.get("error") or event)
        if kind is None or kind in _LAST_EVENTS:
            self._finish(event["response"] if kind else event)
        elif kind in ("response.output_text.delta", "response.refusal.delta"):
            self.answer.text = joined(self.answer.text, event["delta"])
        elif kind == "response.output_item.added":
            self._item_is_open = True
        elif kind == "response.output_item.done":
            self._item_is_open = False
            self._items.append(event["item"])
        elif not kind.endswith(".delta"):
            # Reasoning is not shown, so while it lasts a keep-alive event is the only sign of it.
            return self._item_is_open
        return True

    def _finish(self, response: Json) -> None:
        if response.get("error") or response.get("status") in ("failed", "cancelled"):
            raise reported_failure(response.get("error") or f"the response {response['status']}")
        # Some gateways leave the items out of the last event, having sent each before.
        answer, items = self.answer, response["output"] or self._items
        if response.get("status") == "incomplete":
            check_ending((response.get("incomplete_details") or {}).get("reason") or "")
            answer.cut_short = True
        texts = [_text(item) for item in items if item["type"] == "message"]
        answer.text = "\n\n".join(filter(None, texts)) or answer.text
        calls = (item for item in items if item["type"] == "function_call")
        answer.calls = [AnswerCall(call.get("call_id") or "", call["name"], call["arguments"]) for call in calls]
        if any(item["type"] == "reasoning" or item.get("phase") for item in items):
            answer.native = items
        if usage := response.get("usage"):
            details = usage.get("input_tokens_details") or {}
            counted = (usage.get("input_tokens"), usage.get("output_tokens"))
            cache = (details.get("cached_tokens"), details.get("cache_write_tokens"))
            answer.tokens = Tokens(*map(count, counted + cache))
        answer.ended = True


def _text(item: Json) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])


def _items(message: Json) -> Iterator[Json]:
    role, content = message["role"], message.get("content")
    if NATIVE in message:
        yield from message[NATIVE]
    elif role == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text_of(content)}
    else:
        if content:
            parts = content if isinstance(content, str) else list(map(_part, content))
            yield {"type": "message", "role": role, "content": parts}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _part(part: Json) -> Json:
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
    return {"type": "input_text", "text": part["text"]}


def _renamed(extra_body: Json) -> Json:
    """An entry written for Chat Completions keeps working when its model turns out to need this API."""
    body = dict(extra_body)
    for name in ("max_tokens", "max_completion_tokens"):
        if name in body:
            body["max_output_tokens"] = body.pop(name)
    for name, section, key in (("reasoning_effort", "reasoning", "effort"), ("verbosity", "text", "verbosity")):
        if name in body:
            body[section] = {**body.get(section, {}), key: body.pop(name)}
    return body
