"""The model server's APIs besides Chat Completions: what each refuses, and how it words an answer."""

import json
import re
from dataclasses import dataclass
from hashlib import sha256


@dataclass
class Said:
    """An answer in the shape of Chat Completions."""

    model: str
    message: dict
    finish_reason: str
    usage: dict

    @property
    def thought(self):
        return self.message.get("reasoning_content")

    @property
    def calls(self):
        return [(call["id"], *call["function"].values()) for call in self.message.get("tool_calls", ())]

    def tokens(self, detail):
        return self.usage.get("prompt_tokens_details", {}).get(detail, 0)


def pieces(text):
    size = max(5, len(text) // 40)
    return [text[start : start + size] for start in range(0, len(text), size)]


def signed(text):
    return sha256(text.encode()).hexdigest()


def first_fault(faults):
    return next((fault for fault, found in faults.items() if found), None)


def chat_call(call_id, name, arguments):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": written}}


def chat_body(body, messages, functions):
    tools = {"tools": [{"type": "function", "function": function} for function in functions]} if functions else {}
    return {"model": body["model"], "messages": messages, "stream": body.get("stream"), **tools}


class Responses:
    name, framing = "responses", "text/event-stream"

    def fault(self, body, headers):
        items = body["input"]
        ids = [item["call_id"] for item in items if item.get("type") == "function_call"]
        thoughts = [(item, after) for item, after in zip(items, [*items[1:], {}], strict=True) if "summary" in item]
        return first_fault(
            {
                "Unsupported parameter.": body.keys()
                & {"messages", "max_tokens", "reasoning_effort", "response_format"},
                "Missing required parameter: 'tools[0].name'.": any("name" not in t for t in body.get("tools", ())),
                "'max_output_tokens' must be at least 16.": body.get("max_output_tokens", 16) < 16,
                "Each 'call_id' must be distinct, and of at most 64 characters.": (
                    len(set(ids)) < len(ids) or any(len(call_id) > 64 for call_id in ids)
                ),
                "The encrypted content could not be verified.": any(
                    item.get("encrypted_content") != signed(item["id"]) for item, _ in thoughts
                ),
                "An item of type 'reasoning' was provided without its required following item.": any(
                    "id" not in after for _, after in thoughts
                ),
            }
        )

    def as_chat(self, body):
        messages = []
        for item in body["input"]:
            if item.get("type") == "function_call_output":
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            elif item.get("type") == "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant"})
                call = chat_call(item["call_id"], item["name"], item["arguments"])
                messages[-1].setdefault("tool_calls", []).append(call)
            elif "role" in item:
                messages.append({"role": item["role"], "content": item["content"]})
        return chat_body(body, messages, body.get("tools"))

    def render(self, said):
        items, text = [], said.message["content"]
        if said.thought:
            thought = f"rs_{signed(said.thought)[:8]}"
            items.append({"type": "reasoning", "id": thought, "summary": [], "encrypted_content": signed(thought)})
        if text:
            part = {"type": "output_text", "text": text, "annotations": []}
            items.append(
                {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
            )
        for call_id, name, arguments in said.calls:
            call = {"call_id": call_id, "name": name, "arguments": arguments}
            items.append({"type": "function_call", "id": f"fc_{call_id}", "status": "completed", **call})
        prompt, output = said.usage["prompt_tokens"], said.usage["completion_tokens"]
        usage = {
            "input_tokens": prompt,
            "input_tokens_details": {name: said.tokens(name) for name in ("cached_tokens", "cache_write_tokens")},
            "output_tokens": output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": prompt + output,
        }
        reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(said.finish_reason)
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": said.model}
        head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        ending = (
            {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {"status": "completed"}
        )
        whole = head | ending | {"output": items, "usage": usage}
        events = [
            ("created", {"response": head | {"status": "in_progress", "output": []}}),
            *(event for index, item in enumerate(items) for event in self._events_of(index, item)),
            (whole["status"], {"response": whole}),
        ]
        return whole, [{"type": f"response.{kind}", "sequence_number": n, **e} for n, (kind, e) in enumerate(events)]

    def _events_of(self, index, item):
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        yield "output_item.added", {"output_index": index, "item": item | empty}
        place = {"output_index": index, "item_id": item["id"]}
        for part in item.get("content", ()):
            yield "content_part.added", place | {"content_index": 0, "part": part | {"text": ""}}
            for piece in pieces(part["text"]):
                yield "output_text.delta", place | {"content_index": 0, "delta": piece, "logprobs": []}
        for piece in pieces(item.get("arguments", "")):
            yield "function_call_arguments.delta", place | {"delta": piece}
        yield "output_item.done", {"output_index": index, "item": item}


def blocks_in(turn):
    content = turn["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Anthropic:
    name, framing = "anthropic", "text/event-stream"

    def fault(self, body, headers):
        roles = [turn["role"] for turn in body["messages"]]
        blocks = [block for turn in body["messages"] for block in blocks_in(turn)]
        ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
        schemas = [tool.get("input_schema", {}) for tool in body.get("tools", ())]
        return first_fault(
            {
                "anthropic-version: header is required": "anthropic-version" not in headers,
                "A key is required": "x-api-key" not in headers and "Authorization" not in headers,
                "max_tokens: Field required": not body.get("max_tokens"),
                "max_tokens must be greater than thinking.budget_tokens": (
                    body.get("thinking", {}).get("budget_tokens", 0) >= body.get("max_tokens", 1)
                ),
                "messages: roles must alternate, and begin and end with the user": (
                    roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]
                ),
                "text content blocks must contain non-whitespace text": any(
                    block["type"] == "text" and not block["text"].strip() for block in blocks
                ),
                "tool_use ids must be unique, and match ^[a-zA-Z0-9_-]+$": (
                    len(set(ids)) < len(ids) or not all(re.fullmatch(r"[a-zA-Z0-9_-]+", each) for each in ids)
                ),
                "Invalid `signature` in `thinking` block": any(
                    block["signature"] != signed(block["thinking"]) for block in blocks if block["type"] == "thinking"
                ),
                "input_schema: must be an object, without oneOf, allOf or anyOf at the top level": any(
                    schema.get("type") != "object" or schema.keys() & {"oneOf", "allOf", "anyOf"} for schema in schemas
                ),
                "A maximum of 4 blocks with cache_control may be provided": json.dumps(body).count("cache_control") > 4,
            }
        )

    def as_chat(self, body):
        messages = [{"role": "system", "content": body["system"]}] if "system" in body else []
        for turn in body["messages"]:
            said = None
            for block in blocks_in(turn):
                if block["type"] == "tool_result":
                    messages.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]})
                    continue
                if said is None:
                    messages.append(said := {"role": turn["role"], "content": [], "tool_calls": []})
                if block["type"] == "tool_use":
                    said["tool_calls"].append(chat_call(block["id"], block["name"], block["input"]))
                else:
                    said["content"].append(block)
        return chat_body(body, messages, body.get("tools"))

    def render(self, said):
        blocks, events = [], []

        def add(block, empty, deltas):
            index = len(blocks)
            blocks.append(block)
            events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
            events.extend({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            events.extend([{"type": "ping"}, {"type": "content_block_stop", "index": index}])

        if thought := said.thought:
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(thought)]
            deltas.append({"type": "signature_delta", "signature": signed(thought)})
            block = {"type": "thinking", "thinking": thought, "signature": signed(thought)}
            add(block, {"thinking": "", "signature": ""}, deltas)
        if text := said.message["content"]:
            add({"type": "text", "text": text}, {"text": ""}, [{"type": "text_delta", "text": p} for p in pieces(text)])
        for call_id, name, arguments in said.calls:
            # A call that takes no arguments has one empty piece.
            written = [""] if arguments in ("", "{}") else pieces(arguments)
            whole_input = json.loads(arguments) if arguments.endswith("}") else {}
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in written]
            add({"type": "tool_use", "id": call_id, "name": name, "input": whole_input}, {"input": {}}, deltas)
        read, written = said.tokens("cached_tokens"), said.tokens("cache_write_tokens")
        usage = {"input_tokens": said.usage["prompt_tokens"] - read - written, "output_tokens": 1}
        usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        output = {"output_tokens": said.usage["completion_tokens"]}
        reasons = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
        end = {"stop_reason": reasons.get(said.finish_reason, said.finish_reason), "stop_sequence": None}
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": said.model}
        return head | end | {"content": blocks, "usage": usage | output}, [
            {"type": "message_start", "message": head | dict.fromkeys(end) | {"content": [], "usage": usage}},
            *events,
            {"type": "message_delta", "delta": end, "usage": output},
            {"type": "message_stop"},
        ]


class Ollama:
    name, framing = "ollama", "application/x-ndjson"

    def fault(self, body, headers):
        calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
        return first_fault(
            {
                "cannot unmarshal into content of type string": any(
                    not isinstance(message["content"], str) for message in body["messages"]
                ),
                "cannot unmarshal into arguments": any(not isinstance(c["function"]["arguments"], dict) for c in calls),
            }
        )

    def as_chat(self, body):
        messages = [
            message | {"tool_calls": [chat_call(c["id"], **c["function"]) for c in message.get("tool_calls", ())]}
            for message in body["messages"]
        ]
        return chat_body(body, messages, [tool["function"] for tool in body.get("tools", ())])

    def render(self, said):
        head, blank = {"model": said.model, "done": False}, {"role": "assistant", "content": ""}
        text, thought = said.message["content"] or "", said.thought or ""
        calls = [{"id": id_, "function": {"name": name, "arguments": json.loads(a)}} for id_, name, a in said.calls]
        end = {"done": True, "done_reason": "length" if said.finish_reason == "length" else "stop"}
        end |= {"prompt_eval_count": said.usage["prompt_tokens"], "eval_count": said.usage["completion_tokens"]}
        parts = [*({"thinking": p} for p in pieces(thought)), *({"content": p} for p in pieces(text))]
        events = [head | {"message": blank | part} for part in [*parts, *({"tool_calls": [call]} for call in calls)]]
        whole = blank | {"content": text, "thinking": thought, "tool_calls": calls}
        return head | end | {"message": whole}, [*events, head | end | {"message": blank}]


WIRES = {"/v1/responses": Responses(), "/v1/messages": Anthropic(), "/api/chat": Ollama()}
