"""A model never says the same thing twice. So both replays get one reply to one request, and it is paid for once."""

import hashlib
import json
from dataclasses import dataclass, field, replace

from yizhan.app.rehearsal.spending import SpendingCap
from yizhan.config.models import ModelSettings
from yizhan.config.settings import Settings
from yizhan.core.model import Completion, Model, ModelRequest, OnText
from yizhan.models.api import Tokens
from yizhan.models.completion import priced

_SHAPES_A_REPLY = {"base_url", "model", "api", "quirks", "extra_body"}

Replies = dict[str, tuple[Completion, ModelSettings | None]]
"""By the digest of their requests, each with the model that was asked first."""


@dataclass
class ReplayModel:
    """The models of one of the two replays."""

    model: Model
    settings: Settings
    cap: SpendingCap
    replies: Replies
    briefs: set[str] = field(default_factory=set)
    """Of the latest turn's requests, all but the conversation: the model, its instructions and its tools."""

    @property
    def configured(self) -> bool:
        return self.model.configured

    @property
    def sees_images(self) -> bool:
        return self.model.sees_images

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> Completion:
        able = (each for each in self.settings.models if each.vision or not request.vision)
        first = min(able, key=lambda each: each.name != request.prefer, default=None)
        instructions = [each for each in request.messages if each["role"] == "system"]
        brief = _digest(first and first.model_dump(include=_SHAPES_A_REPLY), instructions, request.tools)
        if not request.background:
            self.briefs.add(brief)
        key = _digest(brief, request.messages, request.json_object)
        if key not in self.replies:
            self.replies[key] = await self.cap.complete(self.model, request), first
        completion, asked = self.replies[key]
        if first is None or asked is None or first.price == asked.price:
            return completion
        used = completion.usage
        tokens = Tokens(used.prompt_tokens, used.completion_tokens, used.cached_tokens)
        return replace(completion, usage=priced(tokens, first.price))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
