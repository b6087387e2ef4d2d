"""A cost in words. One that is not known never reads as 0."""

from yizhan.core.language import Language, Phrase

NOT_KNOWN = Phrase("not known (no price is set)")
AT_LEAST = Phrase("at least {cost} (a model has no price)")


def is_unknown(cost: float, unpriced_calls: int) -> bool:
    return bool(unpriced_calls) and not cost


def describe_cost(cost: float, unpriced_calls: int, language: Language = "en", style: str = ".4g") -> str:
    if is_unknown(cost, unpriced_calls):
        return NOT_KNOWN.say(language)
    return AT_LEAST.say(language, cost=format(cost, style)) if unpriced_calls else format(cost, style)
