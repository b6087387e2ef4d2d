"""The JSON body of a chat completion request."""

from yizhan.config.models import ModelSettings
from yizhan.core.json import Json
from yizhan.core.model import ModelRequest
from yizhan.models.history import Origin, history_for
from yizhan.models.quirks import Quirks


def request_body(request: ModelRequest, settings: ModelSettings, to: Origin, quirks: Quirks, *, watched: bool) -> Json:
    """Holds no sampling parameter that the operator did not set: some models refuse all but their own."""
    body: Json = {"model": settings.model, "messages": history_for(request.messages, to, quirks), **settings.extra_body}
    if request.tools and "no_tools" not in quirks:
        body["tools"] = list(request.tools)
    if request.max_tokens is not None:
        renamed = "max_completion_tokens" in quirks or "max_completion_tokens" in body
        body["max_completion_tokens" if renamed else "max_tokens"] = request.max_tokens
    if request.json_object and "no_json_mode" not in quirks:
        body["response_format"] = {"type": "json_object"}
        # OpenAI and Qwen refuse JSON mode unless the prompt has the word in it.
        if not any("json" in str(message.get("content")).lower() for message in body["messages"]):
            body["messages"].append({"role": "user", "content": "Reply with one JSON object."})
    if "stream_only" in quirks or (watched and "no_stream" not in quirks):
        body["stream"] = True
        if "no_stream_usage" not in quirks:
            body["stream_options"] = {"include_usage": True}
    return body
