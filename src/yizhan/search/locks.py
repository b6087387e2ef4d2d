"""Lets one process at a time do a batch of the index's upkeep."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

POLL_SECONDS = 0.05


@contextmanager
def held(path: Path) -> Iterator[None]:
    """Raises `TimeoutError` at once when it is taken: the holder may be doing the very work that is wanted."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path, timeout=0):
        yield
