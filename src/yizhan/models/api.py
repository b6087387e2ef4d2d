"""What a model API implements. It only translates: HTTP, keys, timeouts, failover and prices are the same for all."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from yizhan.config.models import ModelSettings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.models.quirks import Quirks

NATIVE = "native"
"""The key under which an assistant message brings back its `Answer.native`."""
MOST_TOKENS = 10**8


@frozen
class ApiRequest:
    settings: ModelSettings
    messages: list[Json]
    """In the shape of Chat Completions, like `tools`. Every call has its result, and no message is empty."""
    tools: Sequence[Json] = ()
    max_tokens: int | None = None
    json_object: bool = False
    stream: bool = True
    cache_key: str = ""
    """The same for all requests of one chat, which it does not name."""
    quirks: Quirks = frozenset()


@dataclass
class AnswerCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    """JSON text."""
    fields: Json = field(default_factory=dict)
    """Go back on this call, to the same model with the same key."""


@frozen
class Tokens:
    prompt: int = 0
    """Includes `cached` and `cache_written`."""
    output: int = 0
    """Includes reasoning."""
    cached: int = 0
    cache_written: int = 0


@dataclass
class Answer:
    text: str = ""
    calls: list[AnswerCall] = field(default_factory=list)
    ended: bool = False
    """The server said that it had finished. Until then, this is no answer."""
    cut_short: bool = False
    tokens: Tokens | None = None
    """Estimated if None."""
    fields: Json = field(default_factory=dict)
    """More fields of the stored message, which go back to the same model."""
    native: list[Json] = field(default_factory=list)
    """The output as the API gave it, if it holds signed reasoning. It goes back to the same model and key."""


@frozen
class ListedModel:
    name: str
    context_tokens: int | None = None


class ModelApi(ABC):
    """One is made for each request, so it may keep whatever it needs between events."""

    path: ClassVar[str]
    models_path: ClassVar[str] = "/models"

    def __init__(self) -> None:
        self.answer = Answer()

    @abstractmethod
    def body(self, request: ApiRequest) -> Json:
        """What to post, with `request.settings.extra_body` merged in."""

    @abstractmethod
    def read(self, event: Json) -> bool:
        """Add a whole response, or one event of a stream, to `self.answer`. False if it only keeps the line open.

        Raise `reported_failure` for the server's own error. A KeyError or the like means an unusable response.
        """

    @classmethod
    def root(cls, base_path: str) -> str:
        """What `path` and `models_path` are added to, given the path of `base_url`."""
        return base_path.removesuffix(cls.path)

    @classmethod
    def headers(cls, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @classmethod
    def listed(cls, body: Json) -> list[ListedModel]:
        """The models in the response to `models_path`."""
        windows = ("context_length", "context_window", "max_input_tokens", "max_model_len")
        return [
            # Gemini lists its models with this prefix, and takes them without.
            ListedModel(model["id"].removeprefix("models/"), max(count(model.get(name)) for name in windows) or None)
            for model in body["data"]
            if model.get("lifecycle") != "retired"
        ]


def count(value: object) -> int:
    """A number of tokens that a server reported, or 0 for nonsense."""
    return value if isinstance(value, int) and 0 < value <= MOST_TOKENS else 0


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def parts_of(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def arguments_text(arguments: object) -> str:
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
