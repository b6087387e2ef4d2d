"""What a rehearsal will spend on models, and the cap that holds it."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace

from yizhan.app.rehearsal.recording import RecordedTurn
from yizhan.config.settings import Settings
from yizhan.core.language import Phrase
from yizhan.core.model import (
    Completion,
    ContextOverflow,
    Model,
    ModelError,
    ModelRefused,
    ModelRequest,
    ModelsDown,
    estimate_tokens,
)
from yizhan.core.rehearsal import Estimate, Spend
from yizhan.pipeline.turn import parse_command

TYPICAL_PROMPT, TYPICAL_ANSWER = 3000, 300
OVER_THE_CAP = Phrase("The next model call would pass the cap of {cap} tokens.")
RETRY_PAUSES = (1.0, 5.0, 20.0)


def estimate(turns: Sequence[RecordedTurn], present: Settings, candidate: Settings | None) -> Estimate:
    """At best the candidate's requests are all the present set-up's, and at worst none of them is."""
    now, then = _replay_cost(turns, present), _replay_cost(turns, candidate) if candidate else Spend()
    first_models = {
        (each.base_url, each.model) for setup in (present, candidate or present) for each in setup.models[:1]
    }
    shared = len(first_models) == 1 and bool(present.models)
    return Estimate(len(turns), now if shared else now + then, now + then)


def _replay_cost(turns: Sequence[RecordedTurn], settings: Settings) -> Spend:
    """What these turns really used, at this config's price. If none used a model, a typical call for each answer."""
    if not settings.models:
        return Spend()
    calls = sum(turn.trace.model_calls for turn in turns)
    prompt = sum(turn.trace.prompt_tokens for turn in turns)
    answer = sum(turn.trace.completion_tokens for turn in turns)
    if not prompt:
        calls = calls or sum(turn.trace.verdict != "ignored" and not parse_command(turn.question) for turn in turns)
        prompt, answer = calls * TYPICAL_PROMPT, calls * TYPICAL_ANSWER
    price = settings.models[0].price
    cost = (prompt * price.input + answer * price.output) / 1e6 if price else 0.0
    return Spend(calls, prompt + answer, cost)


class SpendingCap:
    """Once a call cannot be made the rehearsal is over: answers made without the model would pass for changes."""

    def __init__(self, max_tokens: int) -> None:
        self.spent = Spend()
        self.stopped = ""
        self._max_tokens = max_tokens
        self._one_at_a_time = asyncio.Lock()

    async def complete(self, model: Model, request: ModelRequest) -> Completion:
        prompt = estimate_tokens(json.dumps([request.messages, request.tools], ensure_ascii=False))
        async with self._one_at_a_time:
            if not self.stopped and self.spent.tokens + prompt + TYPICAL_ANSWER > self._max_tokens:
                self.stopped = OVER_THE_CAP.filled(cap=f"{self._max_tokens:,}").en
            if self.stopped:
                raise ModelRefused(self.stopped)
            try:
                # The day's total pays for it, and not the allowance of the person whose message is replayed.
                completion = await _patiently(model, replace(request, chat="", person="", purpose="rehearsal"))
            except ContextOverflow:
                raise
            except ModelError as error:
                self.stopped = str(error)
                raise ModelRefused(self.stopped) from None
            usage = completion.usage
            tokens = usage.prompt_tokens + usage.completion_tokens or prompt + estimate_tokens(completion.text)
            self.spent += Spend(1, tokens, usage.cost)
        return completion


async def _patiently(model: Model, request: ModelRequest) -> Completion:
    """An outage lasts in real time, which the replay's own retries, on a virtual clock, would not wait for."""
    for pause in RETRY_PAUSES:
        try:
            return await model.complete(request)
        except ModelsDown:
            await asyncio.sleep(pause)
    return await model.complete(request)
