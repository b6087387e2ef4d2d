"""A person's rate limit, kept as one time: when their allowance will be whole again."""

from yizhan.core.verdict import Verdict
from yizhan.plugin import Phrase
from yizhan.plugins.rules.config import ScreeningSettings

TOO_FAST = Verdict("ignored", "rate_limited", Phrase("the sender wrote faster than the rate limit allows"))
SPARE_FOR_COMMANDS = 10
"""So that someone over the limit can still ask /why."""


def over_limit(whole_at: float, at: float, limits: ScreeningSettings, *, command: bool) -> Verdict | None:
    return TOO_FAST if round(_used(whole_at, at, limits), 3) > limits.burst - 1 + SPARE_FOR_COMMANDS * command else None


def charged(whole_at: float, at: float, limits: ScreeningSettings) -> float:
    return at + (_used(whole_at, at, limits) + 1) * 60 / limits.per_minute


def _used(whole_at: float, at: float, limits: ScreeningSettings) -> float:
    used = max(0.0, whole_at - at) * limits.per_minute / 60
    # Far more than anyone could have used means that the clock went back, as it does to rehearse old messages.
    return used if used <= 2 * (limits.burst + SPARE_FOR_COMMANDS) else 0.0
