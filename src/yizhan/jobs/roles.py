"""The roles that a process can take. On SQLite each has one process at most, which holds its lock."""

import fcntl
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO

from yizhan.config.home import Home
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase

EVERY_ROLE = ("gateway", "worker", "memory", "web", "terminal")


@contextmanager
def holding(home: Home, roles: Iterable[str], *, shared: bool = False, next_step: str = "") -> Iterator[None]:
    """When `shared`, others may take the same roles, and the locks only show that the home is in use."""
    home.create()
    with ExitStack() as files:
        for role in roles:
            if not _lock(files.enter_context((home.run_folder / f"{role}.lock").open("a")), shared):
                raise Problem(
                    Phrase("Another Yizhan is already running as {role} in {path}.", role=role, path=home.path),
                    next_step=next_step or "Stop it first, or give this one a home of its own with --home.",
                )
        yield


def holding_all(home: Home) -> AbstractContextManager[None]:
    return holding(home, EVERY_ROLE, next_step="Stop it first.")


def is_taken(home: Home, role: str) -> bool:
    try:
        with holding(home, [role]):
            return False
    except Problem:
        return True


def _lock(file: IO[str], shared: bool) -> bool:
    # `is_taken` in another process holds it for a moment.
    for _ in range(6):
        with suppress(BlockingIOError):
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            return True
        time.sleep(0.05)
    return False
