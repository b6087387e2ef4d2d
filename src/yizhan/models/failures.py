"""What a provider's error means. Providers share no codes, so the status and the text are read together."""

import math
import re
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from enum import Enum
from typing import Any, TypeVar

from yizhan.core.language import Phrase

Part = TypeVar("Part", str, list[Any])

LONGEST_RETRY_AFTER = 120.0
LONGEST_TEXT = 500_000
"""Of the answer, of the reasoning, and of each call's arguments."""
LONGEST_ERROR = 2000
"""Some servers quote the whole request, and every pattern for errors would be run over it."""


class Cause(Enum):
    """Each has words for what happened and for what to do next."""

    OUTAGE = (
        Phrase("is not answering"),
        Phrase("Check base_url and the network, or wait for the provider to recover."),
    )
    RATE_LIMIT = (Phrase("is rate limited"), Phrase("Wait, add a key to api_keys, or lower max_concurrency."))
    BAD_KEY = (Phrase("refused the API key"), Phrase("Check api_keys, and that the key belongs to this base_url."))
    NO_MONEY = (Phrase("is out of credit"), Phrase("Top up the account with the provider."))
    NOT_FOUND = (
        Phrase("was not found"),
        Phrase("Check model and base_url: some addresses end in /v1 and some do not."),
    )
    REJECTED = (
        Phrase("rejected the request"),
        Phrase("Check model, extra_body and quirks against the provider's manual."),
    )
    UNUSABLE = (
        Phrase("gave an unusable answer"),
        Phrase("Check that base_url is the API's address, and that `api` is its kind."),
    )
    OVERFLOW = (Phrase("found the prompt too long"), Phrase("Lower context_tokens to the model's real window."))
    MODERATED = (Phrase("blocked the content"), Phrase("Reword the message."))

    @property
    def passes(self) -> bool:
        return self in (Cause.OUTAGE, Cause.RATE_LIMIT)


class Failure(Exception):
    """One attempt on one model went wrong."""

    def __init__(self, cause: Cause, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after

    def copy(self) -> "Failure":
        """Never keep the one that is raised: its traceback holds the whole prompt, and often whoever keeps it."""
        return Failure(self.cause, self.detail, self.retry_after)


_NO_MONEY = (
    r"insufficient[_ ](user_|account )?(quota|balance|credit|fund)|arrearage|exceeded_current_quota"
    r"|balance is (too low|insufficient|not enough)|billing_hard_limit|FreeTierOnly|余额不足|欠费"
)
# DashScope words its limit on tokens a minute as OpenAI words an empty account. Only the link differs.
_TOKENS_A_MINUTE = r"error-code#token-limit|Throttling\.AllocationQuota"
_RATE_LIMIT = r"rate[_ ]limit|too many requests|throttl"
_BAD_KEY = r"api[_ ]key[_ ](not valid|invalid|expired)|valid[_ ]api[_ ]key|incorrect api key"
_MODERATED = r"content_filter|data_?inspection_?failed|content exists risk|content_policy|high risk|\b1301\b.*敏感"
_OVERFLOW = (
    r"maximum context length|exceeds? the context window|context_length_exceeded|range of input length should be"
    r"|exceeded model token limit|prompt (is )?too long|prompt exceeds max length|\bcode 1261\b"
    r"|input token count.*exceeds the maximum|exceed_context_size|exceeds the available context size"
    r"|longer than the model's context length|exceed context limit|maximum context limit|current length is.*limit is"
    r"|`inputs` tokens \+ `max_new_tokens` must be|input tokens exceed the configured limit|maximum input length is"
)
_CUT_SHORT = ("length", "max_tokens", "max_output_tokens", "model_length")
_BAD_ENDINGS = {
    Cause.UNUSABLE: r"function_call_filter|malformed|unexpected_tool_call|schema_enforcement_failed",
    Cause.MODERATED: r"content_filter|sensitive|refusal|safety|prohibited_content|recitation|blocklist",
    Cause.OVERFLOW: r"model_context_window_exceeded",
    Cause.OUTAGE: r"error|network_error|insufficient_system_resource|abort",
}


def cause_of(status: int, detail: str) -> Cause:
    def says(pattern: str) -> bool:
        return re.search(pattern, detail, re.IGNORECASE) is not None

    # In this order: an empty account can be a 429 or a 403, and a rate limit's text can mention tokens.
    clues = (
        (Cause.NO_MONEY, status == 402 or (says(_NO_MONEY) and not says(_TOKENS_A_MINUTE))),
        (Cause.RATE_LIMIT, status == 429 or says(_RATE_LIMIT) or says(_TOKENS_A_MINUTE)),
        (Cause.OVERFLOW, status == 413 or says(_OVERFLOW)),
        (Cause.MODERATED, says(_MODERATED)),
        (Cause.BAD_KEY, status in (401, 403) or says(_BAD_KEY)),
        (Cause.NOT_FOUND, status in (404, 405) or 300 <= status < 400),
        (Cause.REJECTED, 400 <= status < 500 and status not in (408, 409)),
    )
    return next((cause for cause, found in clues if found), Cause.OUTAGE)


def error_text(body: object) -> str:
    """The message, type and code of an error, from any of the shapes that providers use."""
    if isinstance(body, list) and len(body) == 1:
        return error_text(body[0])
    if not isinstance(body, dict):
        return " ".join(str(body).split())
    if body.get("error"):
        return error_text(body["error"])
    message = body.get("message") or body.get("msg") or body.get("detail") or str(body)
    labels = ", ".join(f"{name} {body[name]}" for name in ("type", "code") if body.get(name))
    return f"{error_text(message)} [{labels}]" if labels else error_text(message)


def reported_failure(error: object) -> Failure:
    """For an error that came with HTTP 200. Some gateways put the real status in its code."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    detail = error_text(error)[:LONGEST_ERROR]
    implied = 400 if "invalid_request" in detail else 500
    return Failure(cause_of(int(code) if re.fullmatch(r"[45]\d\d", code) else implied, detail), detail)


def check_ending(reason: str) -> bool:
    """Whether this reason for stopping means cut short. Raises Failure if it means that there is no answer."""
    for cause, pattern in _BAD_ENDINGS.items():
        # Gemini adds its own word, as in "content_filter: PROHIBITED_CONTENT".
        if re.match(pattern, reason, re.IGNORECASE):
            raise Failure(cause, Phrase("it stopped with {reason!r}", reason=reason[:100]).en)
    return reason.lower() in _CUT_SHORT


def too_long() -> Failure:
    return Failure(Cause.UNUSABLE, Phrase("the response is far longer than any answer").en)


def joined(first: Part, more: Part) -> Part:
    """For a text that a stream keeps adding to. Raises Failure once it is too long."""
    if len(first) + len(more) > LONGEST_TEXT:
        raise too_long()
    return first + more


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = _seconds(headers[name], unit, now)
        except (KeyError, ValueError, OverflowError):
            continue
        if math.isfinite(seconds) and seconds > 0:
            return min(seconds, LONGEST_RETRY_AFTER)
    return None


def _seconds(header: str, unit: float, now: float) -> float:
    try:
        return float(header) * unit
    except ValueError:
        return parsedate_to_datetime(header).timestamp() - now
