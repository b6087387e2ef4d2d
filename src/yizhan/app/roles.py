"""The roles that a process can take. On SQLite each has one process at most, which holds its lock."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from yizhan.config.home import Home
from yizhan.core.errors import Problem


@contextmanager
def holding(home: Home, roles: Iterable[str]) -> Iterator[None]:
    home.create()
    with ExitStack() as locks:
        for role in roles:
            try:
                locks.enter_context(FileLock(home.run_folder / f"{role}.lock", timeout=0.3))
            except Timeout:
                raise Problem(
                    f"Another Yizhan is already running as {role} in {home.path}.",
                    next_step="Stop it first, or give this one a home of its own with --home.",
                ) from None
        yield


def is_taken(home: Home, role: str) -> bool:
    try:
        with holding(home, [role]):
            return False
    except Problem:
        return True
