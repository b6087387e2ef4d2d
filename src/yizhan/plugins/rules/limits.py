"""A person's rate limit, which refuses, and a chat's cooldown, which only delays."""

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.identity.end_users import account_of
from yizhan.jobs.job import RetryAt
from yizhan.pipeline.addressing import Addressing
from yizhan.plugin import Db, Outcome, Phrase, Turn, escape
from yizhan.plugins.rules import token_bucket
from yizhan.plugins.rules.config import ScreeningSettings
from yizhan.plugins.rules.tables import rate_limits
from yizhan.plugins.rules.tables.rate_limits import RateLimitState

SLOW_DOWN = Phrase(
    "{name}, that is more than I can take at once, so I am skipping some. Wait a minute, then ask again."
)


@frozen
class RateLimits:
    settings: CurrentSettings
    addressing: Addressing

    def screen(self, db: Db, turn: Turn) -> Verdict | None:
        limits, command = self.settings().section(ScreeningSettings), turn.command is not None
        if not self.addressing.to_us(turn):
            return None
        if self._is_limited(turn):
            # By when they wrote, so that what piled up during an outage is not taken for a flood.
            whole_at = rate_limits.get(db, "person", _account(turn)).free_at
            if verdict := token_bucket.over_limit(whole_at, turn.messages[-1].at, limits, command=command):
                return verdict
        if limits.cooldown and not command:
            ends = rate_limits.get(db, "chat", turn.chat.id).free_at
            if turn.now < ends <= turn.now + limits.cooldown:
                raise RetryAt(ends, "the chat is cooling down")
        return None

    def after_turn(self, db: Db, turn: Turn, outcome: Outcome, trace: int) -> None:
        limits = self.settings().section(ScreeningSettings)
        if outcome.verdict == token_bucket.TOO_FAST:
            self._tell_once(db, turn, trace)
        if outcome.verdict.kind == "ignored":
            return
        if self._is_limited(turn):
            pace, at = rate_limits.get(db, "person", _account(turn)), turn.messages[-1].at
            still_flooding = pace.told and at < pace.free_at
            rate_limits.put(
                db,
                "person",
                _account(turn),
                RateLimitState(token_bucket.charged(pace.free_at, at, limits), still_flooding),
            )
        if limits.cooldown and not turn.command:
            rate_limits.put(db, "chat", turn.chat.id, RateLimitState(turn.now + limits.cooldown))

    def _is_limited(self, turn: Turn) -> bool:
        typed = any(not message.injected for message in turn.messages)
        return typed and bool(self.settings().section(ScreeningSettings).per_minute) and not turn.asker.owner

    def _tell_once(self, db: Db, turn: Turn, trace: int) -> None:
        pace = rate_limits.get(db, "person", _account(turn))
        if not pace.told:
            rate_limits.put(db, "person", _account(turn), RateLimitState(pace.free_at, told=True))
            self.addressing.explain_silence(db, turn, SLOW_DOWN.say(turn.language, name=escape(turn.asker.name)), trace)


def _account(turn: Turn) -> str:
    """Linked accounts share one allowance, and so do the end users of one token."""
    return min(map(account_of, turn.asker.identities))
