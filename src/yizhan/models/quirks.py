"""Learning from a server's complaint how it differs from OpenAI's API, so that few need `quirks` configured."""

import re
from collections.abc import Iterator

from yizhan.config.models import Quirk

Quirks = frozenset[Quirk]

_COMPLAINTS: dict[Quirk, str] = {
    "always_reasoning": r"reasoning_content.*(missing|must be passed|required)|missing.*reasoning_content",
    "no_reasoning": r"reasoning|encrypted.content|thinking.{0,30}block|item with id",
    "thought_signatures": r"thought.?signature",
    "stream_only": r"only supports? stream|enable the stream|non-streaming calls|stream.{0,12} must be (set to )?true",
    "no_stream_usage": r"stream_options|include_usage",
    "no_stream": r"stream.*(not supported|unsupported)|(not support|verified to).*stream",
    "no_tools": r"auto-tool-choice|--jinja|not support (tool|function)|(tools|tool use|calling).{0,20}not supported",
    "no_json_mode": r"response_format|json_object",
    "max_completion_tokens": r"max_completion_tokens",
    "short_call_ids": r"tool.call.id was|tool_calls\[\d+\]\.id|tool_use\.id",
    "no_user_after_tool": r"role .user. after role .tool.",
    "blank_call_text": r"\bcontent\b.*(null|none|string|empty|tool.calls)|tool.calls.*\bcontent\b",
}
_NEEDS_RESPONSES = r"\buse\b.{0,12}(/responses|responses api)|only (supported|available).{0,30}responses"
_STALE_REASONING = r"signature|could not be (verified|decrypted)|invalid_encrypted|item with id|thinking.{0,30}block"


def needs_responses_api(complaint: str) -> bool:
    return re.search(_NEEDS_RESPONSES, complaint, re.IGNORECASE) is not None


def is_about_this_history(quirk: Quirk, complaint: str) -> bool:
    """Signed reasoning can go stale in one chat, which is no cause to withhold it from all others."""
    return quirk == "no_reasoning" and re.search(_STALE_REASONING, complaint, re.IGNORECASE) is not None


def suggested_by(complaint: str) -> Iterator[Quirk]:
    """Guesses, likeliest first. One is kept only if the request then succeeds."""
    return (quirk for quirk, pattern in _COMPLAINTS.items() if re.search(pattern, complaint, re.IGNORECASE))
