"""Hashes and checks passwords, off the event loop."""

import asyncio

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from yizhan.core.errors import Problem

SHORTEST = 10


class Passwords:
    def __init__(self) -> None:
        self._hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's argon2id setting
        self._one_at_a_time = asyncio.Lock()

    async def hash(self, password: str) -> str:
        if len(password) < SHORTEST:
            raise Problem(
                "That password is too short.", next_step="Use {shortest} characters or more.", shortest=SHORTEST
            )
        async with self._one_at_a_time:
            return await asyncio.to_thread(self._hasher.hash, password.encode(errors="replace"))

    async def check(self, hashed: str | None, password: str) -> bool:
        """Takes as long for an account that does not exist."""
        async with self._one_at_a_time:
            return await asyncio.to_thread(self._verify, hashed, password.encode(errors="replace"))

    def _verify(self, hashed: str | None, password: bytes) -> bool:
        if hashed is None:
            self._hasher.hash(password)
            return False
        try:
            return self._hasher.verify(hashed, password)
        except VerificationError:
            return False
