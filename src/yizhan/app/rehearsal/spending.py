"""What a rehearsal will spend on models, and the cap that holds it."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace

from yizhan.app.rehearsal.recording import RecordedTurn
from yizhan.config.settings import Settings
from yizhan.core.model import (
    Completion,
    ContextOverflow,
    Model,
    ModelError,
    ModelRefused,
    ModelRequest,
    ModelsDown,
    OnText,
    estimate_tokens,
)
from yizhan.core.rehearsal import Estimate, Spend
from yizhan.pipeline.turn import parse_command

TYPICAL_PROMPT, TYPICAL_ANSWER = 3000, 300
RETRY_PAUSES = (1.0, 5.0, 20.0)


def estimate(turns: Sequence[RecordedTurn], settings: Settings) -> Estimate:
    """What these turns really used, at the candidate's price. If none used a model, a typical call for each answer."""
    if not settings.models:
        return Estimate(len(turns), Spend())
    calls = sum(turn.trace.model_calls for turn in turns)
    prompt = sum(turn.trace.prompt_tokens for turn in turns)
    answer = sum(turn.trace.completion_tokens for turn in turns)
    if not prompt:
        calls = calls or sum(turn.trace.verdict != "ignored" and not parse_command(turn.question) for turn in turns)
        prompt, answer = calls * TYPICAL_PROMPT, calls * TYPICAL_ANSWER
    price = settings.models[0].price
    cost = (prompt * price.input + answer * price.output) / 1e6 if price else 0.0
    return Estimate(len(turns), Spend(calls, prompt + answer, cost))


class CappedModel:
    """Once a call cannot be made the rehearsal is over: answers made without the model would pass for changes."""

    def __init__(self, model: Model, max_tokens: int) -> None:
        self.spent = Spend()
        self.stopped = ""
        self._model, self._max_tokens = model, max_tokens
        self._one_at_a_time = asyncio.Lock()

    @property
    def configured(self) -> bool:
        return self._model.configured

    @property
    def sees_images(self) -> bool:
        return self._model.sees_images

    @property
    def context_tokens(self) -> int:
        return self._model.context_tokens

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> Completion:
        prompt = estimate_tokens(json.dumps([request.messages, request.tools], ensure_ascii=False))
        async with self._one_at_a_time:
            if not self.stopped and self.spent.tokens + prompt + TYPICAL_ANSWER > self._max_tokens:
                self.stopped = f"The next model call would pass the cap of {self._max_tokens:,} tokens."
            if self.stopped:
                raise ModelRefused(self.stopped)
            try:
                # The day's total pays for it, and not the allowance of the person whose message is replayed.
                completion = await self._patiently(replace(request, chat="", person="", purpose="rehearsal"))
            except ContextOverflow:
                raise
            except ModelError as error:
                self.stopped = str(error)
                raise ModelRefused(self.stopped) from None
            usage = completion.usage
            tokens = usage.prompt_tokens + usage.completion_tokens or prompt + estimate_tokens(completion.text)
            self.spent += Spend(1, tokens, usage.cost)
        return completion

    async def _patiently(self, request: ModelRequest) -> Completion:
        """An outage lasts in real time, which the replay's own retries, on a virtual clock, would not wait for."""
        for pause in RETRY_PAUSES:
            try:
                return await self._model.complete(request)
            except ModelsDown:
                await asyncio.sleep(pause)
        return await self._model.complete(request)
