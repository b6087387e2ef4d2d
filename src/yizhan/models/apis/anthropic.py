"""Anthropic's Messages API, which several other providers offer too."""

from collections.abc import Sequence
from itertools import takewhile

from yizhan.core.bodies import object_in
from yizhan.core.json import Json
from yizhan.models.api import NATIVE, AnswerCall, ApiRequest, ModelApi, Tokens, arguments_text, count, parts_of, text_of
from yizhan.models.failures import check_ending, joined, reported_failure
from yizhan.models.history import with_portable_ids

VERSION = "2023-06-01"
ANSWER_TOKENS = 16_384
"""The API demands a limit, and this is it unless the request or the operator gives one."""
_CACHE_UP_TO_HERE = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")
_COMBINATORS = ("allOf", "anyOf", "oneOf")


class AnthropicApi(ModelApi):
    path = "/messages"
    models_path = "/models?limit=1000"

    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Json] = {}
        self._usage: Json = {}
        self._block_is_open = False

    @classmethod
    def root(cls, base_path: str) -> str:
        """Providers publish this API's address without `/v1`, as Anthropic's SDK adds it."""
        return super().root(base_path).removesuffix("/v1") + "/v1"

    @classmethod
    def headers(cls, key: str) -> dict[str, str]:
        """Anthropic takes the key in either header, and servers that copy its API in one or the other."""
        return {"anthropic-version": VERSION} | super().headers(key) | ({"x-api-key": key} if key else {})

    def body(self, request: ApiRequest) -> Json:
        settings = request.settings
        system = list(takewhile(lambda message: message["role"] == "system", request.messages))
        turns = _turns(with_portable_ids(request.messages[len(system) :]))
        # All chats share the tools and the system prompt, and each request of a chat extends the one before.
        mark = {} if "cache_control" in settings.extra_body else _CACHE_UP_TO_HERE
        turns[-1]["content"][-1] = turns[-1]["content"][-1] | mark
        body: Json = {"model": settings.model, "messages": turns, "stream": request.stream, **settings.extra_body}
        if instructions := "\n\n".join(text_of(message["content"]) for message in system).strip():
            body["system"] = [{"type": "text", "text": instructions, **mark}]
        if request.tools:
            body["tools"] = [_tool(tool["function"]) for tool in request.tools]
        thinking = count((body.get("thinking") or {}).get("budget_tokens"))
        usual = thinking + min(ANSWER_TOKENS, settings.context_tokens // 4)
        body["max_tokens"] = request.max_tokens or body.get("max_tokens") or usual
        if request.max_tokens and thinking >= request.max_tokens:
            del body["thinking"]  # The API refuses a budget that leaves nothing for the answer.
        return body

    def read(self, event: Json) -> bool:
        kind = event.get("type")
        if event.get("error"):
            raise reported_failure(event["error"])
        if kind == "message":
            self._blocks = dict(enumerate(event["content"]))
            self._finish(event["stop_reason"], event.get("usage"))
        elif kind == "message_start":
            self._usage = dict(event["message"].get("usage") or {})
        elif kind == "content_block_start":
            self._blocks[event["index"]], self._block_is_open = event["content_block"], True
        elif kind == "content_block_delta":
            self._extend(self._blocks[event["index"]], event["delta"])
        elif kind == "content_block_stop":
            self._block_is_open = False
        elif kind == "message_delta" and event["delta"].get("stop_reason"):
            self._finish(event["delta"]["stop_reason"], event.get("usage"))
        else:
            # Thinking may be hidden, and then a ping is the only sign of it.
            return self._block_is_open
        return True

    def _extend(self, block: Json, delta: Json) -> None:
        for name in ("text", "thinking", "signature", "partial_json"):
            if name in delta:
                block[name] = joined(block.get(name) or "", delta[name])
        self.answer.text = joined(self.answer.text, delta.get("text", ""))

    def _finish(self, stop_reason: str | None, usage: Json | None) -> None:
        answer, blocks = self.answer, list(self._blocks.values())
        answer.cut_short = check_ending(stop_reason or "")
        answer.text, answer.calls = text_of(blocks), []
        for block in blocks:
            if block["type"] == "tool_use":
                written = block.pop("partial_json", "")
                # A call that was cut off before its first argument must not pass for one that takes none.
                if not written and not (answer.cut_short and block is blocks[-1]):
                    written = arguments_text(block["input"])
                block["input"] = object_in(written) or {}
                answer.calls.append(AnswerCall(block["id"], block["name"], written))
        if any(block["type"] in _THINKING for block in blocks):
            answer.native = [block for block in blocks if not _is_blank(block)]
        if counted := self._usage | {name: value for name, value in (usage or {}).items() if value}:
            cached, written_to_cache = (count(counted.get(f"cache_{how}_input_tokens")) for how in ("read", "creation"))
            prompt = count(counted.get("input_tokens")) + cached + written_to_cache
            answer.tokens = Tokens(prompt, count(counted.get("output_tokens")), cached, written_to_cache)
        answer.ended = True


def _turns(messages: Sequence[Json]) -> list[Json]:
    """The user and the assistant alternate, the user first. All results of a round are one turn."""
    turns: list[Json] = [{"role": "user", "content": []}]
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        blocks = [block for block in _blocks(message) if not _is_blank(block)]
        if blocks and role != turns[-1]["role"]:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    turns[0]["content"] = turns[0]["content"] or [{"type": "text", "text": "(The conversation begins.)"}]
    return turns


def _blocks(message: Json) -> list[Json]:
    if NATIVE in message:
        return list(message[NATIVE])
    if message["role"] == "tool":
        result = text_of(message["content"])
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": result}]
    return [*map(_block, parts_of(message["content"] or [])), *map(_tool_use, message.get("tool_calls", ()))]


def _block(part: Json) -> Json:
    if part["type"] != "image_url":
        return {"type": "text", "text": part["text"]}
    url = part["image_url"]["url"]
    kind, is_inline, data = url.removeprefix("data:").partition(";base64,")
    source = {"type": "base64", "media_type": kind, "data": data} if is_inline else {"type": "url", "url": url}
    return {"type": "image", "source": source}


def _tool_use(call: Json) -> Json:
    function = call["function"]
    arguments = object_in(function["arguments"]) or {}
    return {"type": "tool_use", "id": call["id"], "name": function["name"], "input": arguments}


def _is_blank(block: Json) -> bool:
    return block["type"] == "text" and not block["text"].strip()


def _tool(function: Json) -> Json:
    """One tool with a combinator at the top of its schema would have every request refused."""
    given = function.get("parameters") or {}
    schema = {name: value for name, value in given.items() if name not in _COMBINATORS} | {"type": "object"}
    for branch in (branch for name in _COMBINATORS for branch in given.get(name, ()) if isinstance(branch, dict)):
        schema["properties"] = branch.get("properties", {}) | schema.get("properties", {})
    return {"name": function["name"], "description": function.get("description", ""), "input_schema": schema}
