"""A chat model, as the rest of Yizhan sees it. Messages and tools keep OpenAI's wire shape."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.json import Json, encode
from yizhan.core.language import Phrase

LONGEST_CALL = 900.0
"""Seconds after which even a stream that keeps producing is given up."""
PROMPT_SHARE = 0.75
"""Of a context window, for the messages and the tools. The rest is for reasoning and the answer."""


@frozen
class ModelRequest:
    messages: Sequence[Json]
    tools: Sequence[Json] = ()
    chat: str = ""
    """A chat keeps one API key, and its spending is counted."""
    person: str = ""
    purpose: str = "answer"
    background: bool = False
    """Nobody is waiting: yield to live turns, and stay away for a while after a 429."""
    prefer: str | None = None
    """The name of the configured model to try first."""
    vision: bool = False
    """It holds images, so only models that can see will do."""
    json_object: bool = False
    max_tokens: int | None = None
    shorten: Callable[[int], Sequence[Json]] | None = None
    """Gives the messages in this many tokens, for a model with a smaller window. Without it, that one is skipped."""
    waited: float = 0.0
    """Seconds of `chat.model_wait` that earlier tries have used up."""


@frozen
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost: float = 0.0
    unpriced_calls: int = 0
    """Calls to a model with no price, which `cost` leaves out."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cost + other.cost,
            self.unpriced_calls + other.unpriced_calls,
        )


@frozen
class ToolCall:
    id: str
    """Never empty, and unique within its message."""
    name: str
    arguments: str
    """As the model wrote them: perhaps empty, perhaps not JSON."""


@frozen
class Completion:
    text: str
    """What may be shown: no reasoning."""
    tool_calls: tuple[ToolCall, ...]
    message: Json
    """The whole assistant message, to be stored and sent back in later requests."""
    usage: Usage
    model: str
    cut_short: bool = False


class ModelError(Problem):
    """No completion came back."""


class ModelsDown(ModelError):
    """Every model failed in a way that may pass."""

    def __init__(self, what: str | Phrase, /, *, retry_after: float | None = None, **slots: Any) -> None:
        super().__init__(what, **slots)
        self.retry_after = retry_after


class ModelRefused(ModelError):
    """Waiting will not help: a bad key, no money, a spent budget, moderation, a rejected request."""


class BudgetSpent(ModelRefused):
    """One of the day's caps is reached."""


class NoRoomToAnswer(ModelRefused):
    """The limit on its output was reached before any of the answer came."""


class ContextOverflow(ModelError):
    """The prompt is too long."""


OnText = Callable[[str], None]
"""Given the whole visible text so far, which starts again if another model takes over."""


class Model(Protocol):
    @property
    def configured(self) -> bool: ...

    @property
    def sees_images(self) -> bool: ...

    @property
    def context_tokens(self) -> int:
        """The context window of the first model."""

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> Completion:
        """Try each model and key in turn, without sleeping. Raises ModelError."""


def estimate_tokens(text: str) -> int:
    """A little high for most tokenizers: 3.5 ASCII characters, or one other character, to a token."""
    ascii_count = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return int(ascii_count / 3.5) + len(text) - ascii_count + 1


def room_for_messages(context_tokens: int, tools: Sequence[Json] = ()) -> int:
    """The tokens that a prompt's messages may take in a window of this size."""
    return max(0, int(context_tokens * PROMPT_SHARE) - estimate_tokens(encode(tools).decode()))
