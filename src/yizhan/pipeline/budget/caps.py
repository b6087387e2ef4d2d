"""Whether a model call fits under the day's caps."""

from collections.abc import Sequence
from math import inf
from typing import Literal

from yizhan.config.budget import Cap
from yizhan.core.frozen import frozen

SHORTEST_ANSWER = 200
"""Tokens. With less room than this a call is not worth making."""

Scope = Literal["total", "chat", "person", "channel"]


@frozen
class Amount:
    tokens: int = 0
    cost: float = 0.0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.cost + other.cost)


@frozen
class CostEstimate:
    """The most that a call can use."""

    prompt_tokens: int
    answer_tokens: int
    input_price: float
    output_price: float
    """For one token."""

    def with_answer(self, tokens: int) -> Amount:
        return Amount(self.prompt_tokens + tokens, self.prompt_tokens * self.input_price + tokens * self.output_price)


@frozen
class BudgetUsage:
    scope: Scope
    cap: Cap
    spent: Amount
    reserved: Amount
    """By calls that are under way."""


@frozen
class Grant:
    answer_tokens: int


@frozen
class CapReached:
    scope: Scope


@frozen
class BudgetContended:
    """It fits only if calls under way use less than they reserved, as they mostly do."""


def decide(quote: CostEstimate, standings: Sequence[BudgetUsage]) -> Grant | CapReached | BudgetContended:
    answer = float(quote.answer_tokens)
    for standing in standings:
        answer = min(answer, _room(quote, standing.cap, standing.spent))
        if answer < min(quote.answer_tokens, SHORTEST_ANSWER):
            return CapReached(standing.scope)
    if any(_room(quote, each.cap, each.spent + each.reserved) < int(answer) for each in standings):
        return BudgetContended()
    return Grant(int(answer))


def _room(quote: CostEstimate, cap: Cap, used: Amount) -> float:
    """How many tokens of answer fit after the prompt."""
    then = used + quote.with_answer(0)
    by_tokens = inf if cap.tokens is None else cap.tokens - then.tokens
    if cap.cost is None:
        return by_tokens
    if then.cost > cap.cost:
        return -1
    return min(by_tokens, (cap.cost - then.cost) / quote.output_price if quote.output_price else inf)
