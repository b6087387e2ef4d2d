"""A scripted model server on loopback that speaks each built-in API, and is as strict as the strictest real ones.

async with ModelServer() as server:
    server.will_call(("search", {"query": "leave"}))
    server.will(lambda request: Say(f"You asked: {request.user_text}"))
    config = {"models": [server.settings()]}
"""

import asyncio
import inspect
import itertools
import json
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.model_wires import WIRES, Said, pieces
from yizhan.core.model import estimate_tokens


@dataclass
class Say:
    text: str
    finish_reason: str = "stop"
    fields: dict = field(default_factory=dict)
    """More of the assistant message, such as `reasoning_content`, which other APIs render in their own way."""
    usage: dict | None = None
    ends_after: Callable | None = None
    """Awaited in a stream, after its text."""


class Call:
    """Calls given as `(name, arguments)`; several run in parallel. Arguments given as text are sent as they are."""

    def __init__(self, *calls, text=None, fields=None, usage=None):
        self.calls, self.text, self.fields, self.usage = calls, text, fields or {}, usage
        self.finish_reason = "tool_calls"
        self.ends_after = None


@dataclass
class Fail:
    status: int
    message: str = "The server had an error."
    code: str | None = None
    retry_after: float | str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Exactly this body: an object as JSON, a list as server-sent events (bytes in it go out unframed), or bytes."""

    body: dict | list | bytes
    status: int = 200
    framing: str = "text/event-stream"


class Drop:
    """Close the connection without answering."""


@dataclass
class Request:
    body: dict
    """In the shape of Chat Completions, whichever API it came by."""
    key: str | None
    api: str = "chat"
    sent: dict | None = None
    """The body as it came."""

    @property
    def messages(self):
        return self.body.get("messages") or []

    @property
    def tools(self):
        """The definitions as sent."""
        return self.body.get("tools") or []

    @property
    def tool_names(self):
        return [tool["function"]["name"] for tool in self.tools]

    @property
    def tool_results(self):
        return [_text_of(message) for message in self.messages if message["role"] == "tool"]

    @property
    def user_text(self):
        """The last user message."""
        return next((_text_of(message) for message in reversed(self.messages) if message["role"] == "user"), "")

    @property
    def text(self):
        """The whole prompt."""
        return "\n".join(map(_text_of, self.messages))


class ModelServer:
    """A request with no scripted response and no `default` fails the test when the server closes."""

    def __init__(self, *, default=None, context_limit=None):
        self.default = default
        """A response, a text or a callable, for when the script is empty."""
        self.context_limit = context_limit
        """In tokens, as `estimate_tokens` counts them."""
        self.requests = []
        self.rejections = []
        """Why each malformed or overlong request got a 400."""
        self.listed = [{"id": "scripted", "object": "model", "created": 1, "owned_by": "tests"}]
        self._script = deque()
        self._mistakes = []
        self._call_numbers = itertools.count(1)
        self._arrived = asyncio.Condition()
        self._released = asyncio.Event()
        self._released.set()

    async def __aenter__(self):
        app = web.Application(client_max_size=64 << 20)
        for path in ("/v1/chat/completions", *WIRES):
            app.router.add_post(path, self._handle)
        app.router.add_get("/v1/models", self._list)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, error_type, *_):
        await self._runner.cleanup()
        if self._mistakes and error_type is None:
            raise self._mistakes[0]

    def settings(self, **overrides):
        """An item for the config's `models` list."""
        return {"name": "main", "base_url": self.url, "model": "scripted", "api_keys": ["sk-scripted-1"], **overrides}

    def will(self, response):
        """Add a response, a text, or a function (perhaps async) from the `Request` to either of those."""
        self._script.append(response)

    def will_say(self, text, **options):
        self.will(Say(text, **options))

    def will_call(self, *calls, **options):
        self.will(Call(*calls, **options))

    def will_fail(self, status, *args, **options):
        self.will(Fail(status, *args, **options))

    def hold(self):
        """Record requests and pick their responses, but send none until `release`."""
        self._released.clear()

    def release(self):
        self._released.set()

    async def wait_for_request(self, number=1, *, timeout=20):
        """The nth request since the server started, once it has arrived."""
        async with asyncio.timeout(timeout), self._arrived:
            await self._arrived.wait_for(lambda: len(self.requests) >= number)
        return self.requests[number - 1]

    async def _list(self, http):
        return web.json_response({"object": "list", "data": self.listed}, status=200 if _key_in(http) else 401)

    async def _handle(self, http):
        sent, wire = await http.json(), WIRES.get(http.path)
        fault = wire and wire.fault(sent, http.headers)
        request = Request(wire.as_chat(sent) if wire else sent, _key_in(http), wire.name if wire else "chat", sent)
        self.requests.append(request)
        response = self._rejection(request, fault) or (self._script.popleft() if self._script else self.default)
        async with self._arrived:
            self._arrived.notify_all()
        response = await self._resolve(response, request)
        await self._released.wait()
        return await _send(http, self._rendered(response, request, wire))

    def _rejection(self, request, fault):
        fault = fault or fault_in(request)
        if not fault and self.context_limit and estimate_tokens(request.text) > self.context_limit:
            fault = f"This model's maximum context length is {self.context_limit} tokens."
        if fault:
            self.rejections.append(fault)
            return Fail(400, fault)
        return None

    async def _resolve(self, response, request):
        try:
            if callable(response):
                response = response(request)
            if inspect.isawaitable(response):
                response = await response
            assert response is not None, f"The model was not expected to be asked: {request.user_text[-300:]!r}"
        except Exception as mistake:  # noqa: BLE001 - raised again when the server closes
            self._mistakes.append(mistake)
            return Fail(400, "The test has no response for this request.")
        return Say(response) if isinstance(response, str) else response

    def _rendered(self, response, request, wire):
        if not isinstance(response, Say | Call):
            return response
        message = {"role": "assistant", "content": response.text, **response.fields}
        if isinstance(response, Call):
            message["tool_calls"] = [self._tool_call(*call) for call in response.calls]
        prompt, completion = estimate_tokens(request.text), estimate_tokens(_text_of(message))
        counted = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
        usage = response.usage or counted
        if wire:
            whole, events = wire.render(Said(request.body["model"], message, response.finish_reason, usage))
            return Raw(events, framing=wire.framing) if request.body.get("stream") else Raw(whole)
        head = {"id": f"chatcmpl-{len(self.requests)}", "created": 1, "model": request.body["model"]}
        if not request.body.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": response.finish_reason}
            return Raw({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
        head |= {"object": "chat.completion.chunk", "usage": None}
        steps = [*((delta, None) for delta in _deltas(message)), ({}, response.finish_reason)]
        chunks = [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": end}]} for delta, end in steps]
        if request.body.get("stream_options", {}).get("include_usage"):
            chunks.append({**head, "choices": [], "usage": usage})
        return Raw([*chunks, *filter(None, [response.ends_after]), "[DONE]"])

    def _tool_call(self, name, arguments):
        written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        function = {"name": name, "arguments": written}
        return {"id": f"call_{next(self._call_numbers)}", "type": "function", "function": function}


async def _send(http, response):
    if isinstance(response, Drop):
        http.transport.abort()
        return web.Response()
    if isinstance(response, Fail):
        wait = {} if response.retry_after is None else {"Retry-After": str(response.retry_after)}
        error = {"message": response.message, "type": "api_error", "code": response.code}
        return web.json_response({"error": error}, status=response.status, headers=wait | response.headers)
    if isinstance(response.body, dict):
        return web.json_response(response.body, status=response.status)
    if isinstance(response.body, bytes):
        return web.Response(body=response.body, status=response.status)
    stream = web.StreamResponse(status=response.status, headers={"Content-Type": response.framing})
    await stream.prepare(http)
    for event in response.body:
        if callable(event):
            await event()
            continue
        await stream.write(event if isinstance(event, bytes) else _framed(event, response.framing).encode())
        await asyncio.sleep(0)
    return stream


def _framed(event, framing):
    data = json.dumps(event, ensure_ascii=False) if isinstance(event, dict) else event
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{data}\n" if "ndjson" in framing else f"{name}data: {data}\n\n"


def _key_in(http):
    return http.headers.get("x-api-key") or http.headers.get("Authorization", "").removeprefix("Bearer ") or None


def _deltas(message):
    yield {**message, "content": "", "tool_calls": None}
    yield from ({"content": piece} for piece in pieces(message["content"] or ""))
    for index, call in enumerate(message.get("tool_calls", ())):
        yield {"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _text_of(message):
    content = message.get("content") or ""
    parts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls") or ()]
    return "\n".join(filter(None, [*parts, *calls]))


def fault_in(request):
    body, names = request.body, request.tool_names
    bad_names = [name for name in names if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)]
    faults = {
        "'model' is required.": not body.get("model"),
        "'messages' must not be empty.": not request.messages,
        "'tools' must not be an empty array.": body.get("tools") == [],
        f"Invalid tool name: {bad_names}.": bad_names,
        "Tool names must be unique.": len(set(names)) < len(names),
        "'stream_options' is only allowed when 'stream' is true.": "stream_options" in body and not body.get("stream"),
        "'messages' must contain the word 'json' to use 'response_format'.": (
            body.get("response_format") == {"type": "json_object"} and "json" not in request.text.lower()
        ),
    }
    return next((fault for fault, found in faults.items() if found), None) or _fault_in_history(request.messages)


def _fault_in_history(messages):
    unanswered = []
    for position, message in enumerate(messages):
        role = message.get("role")
        if role == "tool":
            if message.get("tool_call_id") not in unanswered:
                return f"messages[{position}]: role 'tool' must be a response to a preceding message with 'tool_calls'."
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        if role not in ("system", "user", "assistant"):
            return f"messages[{position}]: unknown role {role!r}."
        if not message.get("content") and not message.get("tool_calls"):
            return f"messages[{position}] with role {role!r} must not be empty."
        unanswered = [call.get("id") for call in message.get("tool_calls") or ()]
        if not all(unanswered) or len(set(unanswered)) < len(unanswered):
            return f"messages[{position}]: tool call ids must be present and distinct."
    return f"These tool calls have no result: {unanswered}." if unanswered else None
