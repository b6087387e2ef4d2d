"""Requests and replies that every model API is tried with."""

import json

SCHEMA = {"type": "object", "properties": {"q": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "search", "description": "Search.", "parameters": SCHEMA}}]
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "年假有几天？"}]
THOUGHT = {"reasoning_content": "The handbook will say."}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,cGljdHVyZQ=="}}
NO_TOOLS_HERE = (
    "Function tools with reasoning_effort are not supported for gpt-6-sol in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def after(completion):
    results = [{"role": "tool", "tool_call_id": call.id, "content": "15 天"} for call in completion.tool_calls]
    return [*ASKED, json.loads(json.dumps(completion.message)), *results]
