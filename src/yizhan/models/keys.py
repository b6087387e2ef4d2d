"""A model's API keys: which one a chat uses, and which are resting after a failure."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from yizhan.models.failures import Failure
from yizhan.models.history import fingerprint

RESTS = (0.5, 1.0, 2.0, 4.0)
"""Seconds, by failures in a row. Short, as every waiting chat is answered only once the rest has ended."""
REFUSED_RESTS = (1.0, 5.0, 30.0)
"""The first is short too: a firewall's 403 for one message looks just like a bad key."""
CHATS_REMEMBERED = 20_000


@dataclass
class Cooldown:
    """Time off for a model or a key that has failed."""

    until: float = 0.0
    failures: int = 0
    reason: Failure | None = None
    """The last failure, until something succeeds."""

    def begin(self, failure: Failure, now: float) -> None:
        if now >= self.until:  # Requests that were in flight together count as one failure.
            self.failures += 1
        rests = RESTS if failure.cause.passes else REFUSED_RESTS
        self.until = max(self.until, now + (failure.retry_after or rests[min(self.failures, len(rests)) - 1]))
        self.reason = failure

    def refused(self, now: float) -> bool:
        return now < self.until and self.reason is not None and not self.reason.cause.passes

    def succeeded(self, now: float) -> None:
        """A request that began before the failure proves nothing, so a rest is never cut short."""
        if now >= self.until:
            self.failures, self.reason = 0, None


@dataclass(eq=False)
class Key:
    secret: str = field(repr=False)
    """Empty for a server that needs none."""
    fingerprint: str
    busy: int = 0
    rest: Cooldown = field(default_factory=Cooldown)


class KeyRing:
    def __init__(self, secrets: Sequence[str], earlier: "KeyRing | None" = None) -> None:
        """Chats keep the keys they had in the `earlier` ring, where those are still configured."""
        self.keys = [Key(secret, fingerprint(secret)) for secret in secrets or [""]]
        self._kept: OrderedDict[str, str] = earlier._kept if earlier else OrderedDict()

    def choose(self, chat: str, usable: Sequence[Key]) -> Key:
        if len(self.keys) == 1:
            return usable[0]
        kept = self._kept.pop(chat, None)
        # Ties go by hash, so on a quiet server a chat gets the same key after a restart, and its prompt cache with it.
        key = min(usable, key=lambda key: (key.fingerprint != kept, key.busy, fingerprint(chat + key.fingerprint)))
        if chat:
            self._kept[chat] = key.fingerprint
            if len(self._kept) > CHATS_REMEMBERED:
                self._kept.popitem(last=False)
        return key
