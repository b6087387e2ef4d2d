"""Slows down whoever guesses at passwords or codes, across all web processes."""

import math
from collections.abc import Awaitable, Callable

from yizhan.core.errors import Problem
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.web.access import hash_secret
from yizhan.web.tables import sign_in_attempts

WINDOW = 900.0
# One guesser is stopped long before an account is closed to its real holder elsewhere.
TRIES_AT_ACCOUNT_FROM_ADDRESS, TRIES_FROM_ADDRESS, TRIES_AT_ACCOUNT = 5, 30, 100


class Throttled(Problem):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            "There have been too many attempts.", next_step="Wait {seconds} min.", seconds=math.ceil(seconds / 60)
        )
        self.seconds = math.ceil(seconds)


async def throttled(store: Store, check: Callable[[], Awaitable[bool]], account: str, address: str, now: float) -> bool:
    """Counts as a failure until it has succeeded, so that guessing in parallel gains nothing. Raises Throttled."""
    attempt = await store.write(_begin, hash_secret(account), hash_secret(address), now)
    if right := await check():
        await store.write(sign_in_attempts.remove, attempt)
    return right


def _begin(db: Db, account: str, address: str, now: float) -> int:
    sign_in_attempts.remove_before(db, now - WINDOW)
    for matching, most in (
        ({"account": account, "address": address}, TRIES_AT_ACCOUNT_FROM_ADDRESS),
        ({"address": address}, TRIES_FROM_ADDRESS),
        ({"account": account}, TRIES_AT_ACCOUNT),
    ):
        # Those dated far ahead were made before the clock was put back.
        if len(times := [at for at in sign_in_attempts.times(db, **matching) if at < now + WINDOW]) >= most:
            raise Throttled(times[0] + WINDOW - now)
    return sign_in_attempts.add(db, account, address, now)
