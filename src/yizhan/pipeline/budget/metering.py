"""Every model call of a space passes through here, and is counted and held to the day's caps."""

import asyncio
import secrets
from dataclasses import replace

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.model import BudgetSpent, Completion, Model, ModelRequest, ModelsDown, OnText
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.pipeline.budget.caps import Amount, BudgetContended, CapReached, CostEstimate
from yizhan.pipeline.budget.reservations import estimate_max_cost, key_of, reserve
from yizhan.pipeline.tables import budget, spending

CROWDED_RETRY = 1.0


@frozen
class MeteredModel:
    model: Model
    store: Store
    settings: CurrentSettings
    clock: Clock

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
        settings = self.settings()
        if (settings.budget.caps or settings.guest(request.chat)) and self.configured:
            return await self._within_caps(request, on_text)
        completion = await self.model.complete(request, on_text)
        self.store.write_behind_in([request.chat], spending.add, request, completion, self.clock.now())
        return completion

    async def _within_caps(self, request: ModelRequest, on_text: OnText | None) -> Completion:
        call, quote, now = secrets.token_hex(12), estimate_max_cost(request, self.settings()), self.clock.now()
        try:
            bounded = replace(request, max_tokens=await self._reserve(call, request, quote, now))
            completion = await self.model.complete(bounded, on_text)
        except BaseException as error:
            # A call that we broke off is paid for as far as it went, and otherwise /stop would be a way round the cap.
            used = quote.with_answer(0) if isinstance(error, asyncio.CancelledError) else Amount()
            self.store.write_behind_in([budget.LOCK], budget.settle, call, used.tokens, used.cost)
            raise
        self.store.write_behind_in([budget.LOCK, request.chat], _settle, call, request, completion, now)
        return completion

    async def _reserve(self, call: str, request: ModelRequest, quote: CostEstimate, now: float) -> int:
        """Returns the longest answer allowed."""
        decision = await self.store.write_in([budget.LOCK], reserve, self.settings(), call, request, quote, now)
        if isinstance(decision, CapReached):
            raise BudgetSpent("Today's budget is used up.", next_step=f"Raise `{key_of(decision.scope)}`, or wait.")
        if isinstance(decision, BudgetContended):
            raise ModelsDown("The rest of today's budget is reserved by calls under way.", retry_after=CROWDED_RETRY)
        return decision.answer_tokens


def _settle(db: Db, call: str, request: ModelRequest, completion: Completion, now: float) -> None:
    usage = completion.usage
    budget.settle(db, call, usage.prompt_tokens + usage.completion_tokens, usage.cost)
    spending.add(db, request, completion, now)
