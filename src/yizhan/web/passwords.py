"""Hashes passwords off the event loop, and slows down whoever guesses at them."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from yizhan.core.clock import Clock
from yizhan.core.errors import Problem

SHORTEST = 10
WINDOW = 900.0
# One guesser is stopped long before an account is closed to its real holder elsewhere.
TRIES_AT_ACCOUNT_FROM_ADDRESS, TRIES_FROM_ADDRESS, TRIES_AT_ACCOUNT = 5, 30, 100


class Throttled(Problem):
    def __init__(self, seconds: float) -> None:
        super().__init__("There have been too many attempts.", next_step=f"Wait {math.ceil(seconds / 60)} min.")
        self.seconds = math.ceil(seconds)


class Passwords:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's argon2id setting
        self._one_at_a_time = asyncio.Lock()
        self._failures: dict[tuple[str | None, str | None], list[float]] = {}

    async def hash(self, password: str) -> str:
        if len(password) < SHORTEST:
            raise Problem("That password is too short.", next_step=f"Use {SHORTEST} characters or more.")
        async with self._one_at_a_time:
            return await asyncio.to_thread(self._hasher.hash, password.encode(errors="replace"))

    async def check(self, hashed: str | None, password: str, *, account: str, address: str) -> bool:
        """Takes as long for an account that does not exist. Raises Throttled."""
        try:
            with self._attempt(account, address):
                async with self._one_at_a_time:
                    await asyncio.to_thread(self._verify, hashed, password.encode(errors="replace"))
        except VerificationError:
            return False
        return True

    def _verify(self, hashed: str | None, password: bytes) -> None:
        if hashed is None:
            self._hasher.hash(password)
            raise VerificationError
        self._hasher.verify(hashed, password)

    @contextmanager
    def _attempt(self, account: str, address: str) -> Iterator[None]:
        """Counts as a failure until it has succeeded, so that guessing in parallel gains nothing."""
        now = self._clock.now()
        recent = ((key, [at for at in times if at > now - WINDOW]) for key, times in self._failures.items())
        self._failures = {key: times for key, times in recent if times}
        limits: dict[tuple[str | None, str | None], int] = {
            (account, address): TRIES_AT_ACCOUNT_FROM_ADDRESS,
            (None, address): TRIES_FROM_ADDRESS,
            (account, None): TRIES_AT_ACCOUNT,
        }
        for key, most in limits.items():
            if len(times := self._failures.get(key, [])) >= most:
                raise Throttled(times[0] + WINDOW - now)
        for key in limits:
            self._failures.setdefault(key, []).append(now)
        yield
        for key in limits:
            if now in self._failures.get(key, []):
                self._failures[key].remove(now)
