"""Reserves the most that a model call can use, in the statement that checks it against the day's caps."""

import json
from datetime import datetime, time, timedelta
from math import inf

from yizhan.config.budget import Cap
from yizhan.config.models import ModelSettings
from yizhan.config.settings import Settings
from yizhan.core.json import Json
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.core.model import LONGEST_CALL, ModelRequest, estimate_tokens
from yizhan.db.connection import Db
from yizhan.identity.end_users import account_of
from yizhan.identity.tables import people
from yizhan.pipeline.budget.caps import (
    Amount,
    BudgetContended,
    BudgetUsage,
    CapReached,
    CostEstimate,
    Grant,
    Scope,
    decide,
)
from yizhan.pipeline.owners import notify_owners
from yizhan.pipeline.tables import budget
from yizhan.pipeline.tables.budget import Limit, Meter

MARGIN = 1.25
"""Over our estimate of a prompt, since every provider counts in its own way."""
IMAGE_TOKENS = 2000
SPARE_SECONDS = 60
ROUNDING = 1e-12
"""The database adds costs up in another order than `decide`."""

REACHED: dict[Scope, Phrase] = {
    "total": Phrase("Today's model budget is used up."),
    "chat": Phrase("The chat {who} has used up its model budget for today."),
    "person": Phrase("{who} has used up their model budget for today."),
    "channel": Phrase("The visitors of {who} have used up their model budget for today."),
}
WHAT_NOW = Phrase("Until midnight, answers come from rules and documents with no model. To allow more, raise `{key}`.")
UNPRICED = Phrase(
    "`budget` caps cost, so a model with no `price` is not called: {names}. Give it a `price`, or cap tokens instead."
)


def estimate_max_cost(request: ModelRequest, settings: Settings) -> CostEstimate:
    """At the dearest price, as any of the models may end up answering."""
    prices = [model.price for model in settings.models if model.price]
    prompt = sum(map(_tokens_in, request.messages)) + estimate_tokens(json.dumps(request.tools, ensure_ascii=False))
    return CostEstimate(
        int(prompt * MARGIN),
        request.max_tokens or min([settings.budget.answer_tokens, *_own_limits(settings.models)]),
        max((price.input for price in prices), default=0) / 1e6,
        max((price.output for price in prices), default=0) / 1e6,
    )


def reserve(
    db: Db, settings: Settings, call: str, request: ModelRequest, quote: CostEstimate, now: float
) -> Grant | CapReached | BudgetContended:
    day = datetime.fromtimestamp(now, settings.zone).date()
    start, end = (datetime.combine(day + timedelta(n), time(), settings.zone).timestamp() for n in (0, 1))
    if names := escape(", ".join(settings.unpriced_models)):
        notify_owners(db, settings, lambda language: UNPRICED.say(language, names=names), now, cause=f"unpriced:{day}")
    person = account_of(request.person)
    caps, whose = _caps_on(request, settings), {"total": "", "chat": account_of(request.chat), "person": person}
    whose["channel"] = request.chat.partition(":")[0]
    meters = {scope: [Meter(scope, whose[scope], start, end)] for scope in caps}
    if "person" in caps:
        others = (account.identity for account in people.linked(db, person) if account.identity != person)
        meters["person"] += [Meter("person", identity, start, end) for identity in others]
    limits = [_limit(cap, meters[scope]) for scope, cap in caps.items()]

    def take(grant: Grant) -> Grant | None:
        most, until = quote.with_answer(grant.answer_tokens), now + _longest_call(settings)
        return grant if budget.reserve(db, call, limits, most.tokens, most.cost, now, until) else None

    if whole := take(Grant(quote.answer_tokens)):
        return whole
    decision = decide(quote, [_standing(db, scope, cap, meters[scope], now) for scope, cap in caps.items()])
    if isinstance(decision, Grant):
        return take(decision) or BudgetContended()
    if isinstance(decision, CapReached):
        scope, key = decision.scope, key_of(decision.scope)

        def notice(language: Language) -> str:
            return f"{REACHED[scope].say(language, who=escape(whose[scope]))} {WHAT_NOW.say(language, key=key)}"

        notify_owners(db, settings, notice, now, cause=f"budget:{day}:{scope}")
    return decision


def key_of(scope: Scope) -> str:
    """The config key that sets this cap."""
    return "daily_tokens/daily_cost" if scope == "channel" else f"budget.{scope}"


def _caps_on(request: ModelRequest, settings: Settings) -> dict[Scope, Cap]:
    guest = settings.guest(request.chat)
    caps: dict[Scope, Cap | None] = {
        "total": settings.budget.total,
        "chat": settings.budget.chat if request.chat else None,
        "person": settings.budget.person if request.person else None,
        "channel": Cap(tokens=guest.daily_tokens, cost=guest.daily_cost) if guest else None,
    }
    return {scope: cap for scope, cap in caps.items() if cap}


def _limit(cap: Cap, meters: list[Meter]) -> Limit:
    return Limit(meters, inf if cap.tokens is None else cap.tokens, inf if cap.cost is None else cap.cost + ROUNDING)


def _standing(db: Db, scope: Scope, cap: Cap, meters: list[Meter], now: float) -> BudgetUsage:
    spent = sum((Amount(*budget.spent(db, meter)) for meter in meters), Amount())
    reserved = sum((Amount(*budget.reserved(db, meter, now)) for meter in meters), Amount())
    return BudgetUsage(scope, cap, spent, reserved)


def _tokens_in(message: Json) -> int:
    parts = message["content"] if isinstance(message.get("content"), list) else []
    images = sum("text" not in part for part in parts)
    shown = {**message, "content": [part.get("text") for part in parts]} if parts else message
    return estimate_tokens(json.dumps(shown, ensure_ascii=False)) + images * IMAGE_TOKENS


def _own_limits(models: tuple[ModelSettings, ...]) -> list[int]:
    """A request's `max_tokens` replaces the operator's, and must not raise it."""
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    given = (model.extra_body.get(name) for model in models for name in names)
    return [limit for limit in given if isinstance(limit, int) and limit > 0]


def _longest_call(settings: Settings) -> float:
    """After this a reservation is taken to belong to a process that died."""
    return sum(model.timeout * max(1, len(model.api_keys)) for model in settings.models) + LONGEST_CALL + SPARE_SECONDS
