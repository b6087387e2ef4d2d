"""One configured model: its keys, its concurrency limit, its quirks and whether it is resting."""

import logging
import math
import re
import time
from contextlib import nullcontext

import aiohttp

from yizhan.config.models import ModelSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.model import Completion, ModelRequest, OnText
from yizhan.core.secrets import Secrets
from yizhan.models.api import ListedModel, ModelApi
from yizhan.models.dialect import Dialect
from yizhan.models.endpoint import Endpoint
from yizhan.models.failures import Cause, Failure
from yizhan.models.keys import Cooldown, Key, KeyRing
from yizhan.models.patience import Patience
from yizhan.models.slots import PrioritySemaphore, SharedLimit

log = logging.getLogger(__name__)

BACKGROUND_PAUSE = 30.0
"""Seconds for which background work leaves a rate-limited model to people."""
_LONGEST_DETAIL = 400
_KEY_CAUSES = (Cause.RATE_LIMIT, Cause.BAD_KEY, Cause.NO_MONEY)


@frozen
class ModelHealth:
    name: str
    model: str
    problem: str | None
    """Why its last request failed. None while it works, and before it is first used."""
    busy: int
    waiting: int
    quirks: tuple[str, ...]


class Provider:
    def __init__(
        self,
        settings: ModelSettings,
        api: type[ModelApi],
        http: aiohttp.ClientSession,
        clock: Clock,
        earlier: "Provider | None",
    ) -> None:
        """`earlier` is this model before a config reload, whose requests may still be running."""
        self.settings = settings
        self._clock = clock
        self.dialect = Dialect(settings, api, Endpoint(settings.base_url, http, clock))
        secrets = [key.get_secret_value() for key in settings.api_keys]
        self.ring: KeyRing = KeyRing(secrets, earlier.ring if earlier else None)
        self._slots: PrioritySemaphore = earlier._slots if earlier else PrioritySemaphore(settings.max_concurrency)
        self._slots.resize(settings.max_concurrency)
        self._rest = Cooldown()
        self._background_after = 0.0
        self._noted_at = 0.0

    @property
    def is_probing(self) -> bool:
        """It was down, and some request is already finding out whether it is back."""
        return self._rest.failures > 0 and self._slots.busy > 0

    async def complete(
        self, request: ModelRequest, on_text: OnText | None, patience: Patience, shared: SharedLimit | None
    ) -> Completion:
        """Try each key at most once. Raises Failure, with the time left to wait."""
        untried = list(self.ring.keys)
        self._usable(untried, request)
        name, limit = self.settings.name, self.settings.max_concurrency
        async with (
            self._slots.hold(background=request.background),
            shared(name, limit, request.background) if shared else nullcontext(),
        ):
            while True:
                key = self.ring.choose(request.chat, self._usable(untried, request))
                untried.remove(key)
                began = time.monotonic()
                try:
                    return await self.attempt(request, key, on_text, patience.left)
                except Failure as failure:
                    patience.spend(time.monotonic() - began)
                    if failure.cause is not Cause.OUTAGE and failure.cause not in _KEY_CAUSES:
                        raise
                    if failure.cause is Cause.OUTAGE:
                        untried.clear()

    async def attempt(
        self, request: ModelRequest, key: Key, on_text: OnText | None = None, patience: float = math.inf
    ) -> Completion:
        """Ask with this key, resting or not, and note how it went."""
        key.busy += 1
        try:
            completion = await self.dialect.ask(request, key, on_text, min(patience, self.settings.timeout))
        except Failure as raw:
            failure = Failure(raw.cause, self._scrubbed(raw.detail), raw.retry_after)
        else:
            self._rest.succeeded(self._clock.now())
            key.rest.succeeded(self._clock.now())
            return completion
        finally:
            key.busy -= 1
        self._note(failure, key)
        raise failure.copy()  # Outside the `except`, so that no traceback shows the unscrubbed one.

    async def listed(self) -> list[ListedModel]:
        """Raises Failure."""
        try:
            return await self.dialect.listed(self.ring.keys[0])
        except Failure as raw:
            failure = Failure(raw.cause, self._scrubbed(raw.detail))
        raise failure

    def describe(self, failure: Failure) -> str:
        return Phrase(
            "The model {name!r} {what:phrase} ({detail:phrase}).",
            name=self.settings.name,
            what=failure.cause.value[0],
            detail=failure.detail,
        ).en

    def health(self) -> ModelHealth:
        failing = [key for key in self.ring.keys if key.rest.reason]
        reason = self._rest.reason or (failing[0].rest.reason if len(failing) == len(self.ring.keys) else None)
        return ModelHealth(
            name=self.settings.name,
            model=self.settings.model,
            problem=f"{self.describe(reason)} {reason.cause.value[1]}" if reason else None,
            busy=self._slots.busy,
            waiting=self._slots.waiting,
            quirks=tuple(sorted(self.dialect.quirks)),
        )

    def _usable(self, untried: list[Key], request: ModelRequest) -> list[Key]:
        now = self._clock.now()
        if now < self._noted_at:  # The clock went back, and a rest of a second must not last until it catches up.
            for rest in (self._rest, *(key.rest for key in self.ring.keys)):
                rest.until -= self._noted_at - now
            self._background_after -= self._noted_at - now
            self._noted_at = now
        opens = max(self._rest.until, self._background_after if request.background else 0.0)
        if now >= opens and (usable := [key for key in untried if now >= key.rest.until]):
            return usable
        # The key to wait for is the first to come back, among those whose trouble may pass.
        best = min((key.rest for key in self.ring.keys), key=lambda rest: (rest.refused(now), rest.until))
        if best.refused(now) or best.until > opens:
            reason = best.reason
        else:
            reason = self._rest.reason if opens == self._rest.until else None
        reason = reason or Failure(Cause.RATE_LIMIT, Phrase("background work is paused").en)
        raise Failure(reason.cause, reason.detail, max(0.0, max(opens, best.until) - now))

    def _note(self, failure: Failure, key: Key) -> None:
        now = self._noted_at = self._clock.now()
        rest = self._rest if failure.cause is Cause.OUTAGE else key.rest if failure.cause in _KEY_CAUSES else None
        if rest is None or rest.reason is None:
            log.warning("%s %s", self.describe(failure), failure.cause.value[1])
        if rest:
            rest.begin(failure, now)
        if failure.cause is Cause.UNUSABLE and now >= self._rest.until:
            self._rest.reason = failure  # For `health`. No rest follows, as one prompt can be the cause.
        if failure.cause is Cause.RATE_LIMIT:
            self._background_after = now + BACKGROUND_PAUSE

    def _scrubbed(self, detail: str) -> str:
        secrets = Secrets()
        for key in self.ring.keys:
            secrets.add(key.secret)
        # Providers also echo a key with only its middle starred out.
        return re.sub(r"[\w-]+\*{3,}[\w-]*|\*{3,}[\w-]+", "[secret]", secrets.scrub(detail)[:_LONGEST_DETAIL])
