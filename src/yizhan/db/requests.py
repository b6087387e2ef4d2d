"""Work that waits for the database, and which of it may go next."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.db.locks import Interleaved
from yizhan.db.signals import Signal

LARGEST_GROUP = 128
MOST_LOCKS = 256
"""For one transaction. By default PostgreSQL has room for 6,400 in all."""
FOLLOWED = "followed"


@dataclass(slots=True, eq=False)
class Request:
    work: Callable[[Db], Any]
    done: "asyncio.Future[Any]"
    locks: frozenset[str] | None = None
    """None for a read, and for a write that locks the whole space."""
    result: Any = None
    error: BaseException | None = None


@frozen
class Follower:
    """Answers a signal in the very transaction that gives it, which saves a transaction and its wait for the disk."""

    work: Callable[[Db], bool]
    """Runs after the transaction's other writes. If it returns True, the signal is given with the detail FOLLOWED."""
    on_failure: Callable[[], object]
    """Called on the event loop if the transaction failed after `work` began. It may have committed all the same."""


@dataclass(slots=True)
class Committed:
    signals: list[Signal] = field(default_factory=list)
    callbacks: list[Callable[[], object]] = field(default_factory=list)
    put_back: list[Request] = field(default_factory=list)
    """Those that a batch left undone, to be run in the ordinary way."""


def take_exclusive(waiting: list[Request]) -> list[Request]:
    """Those at the front that lock the whole space."""
    front = waiting[:LARGEST_GROUP]
    count = next((place for place, write in enumerate(front) if write.locks is not None), len(front))
    del waiting[:count]
    return front[:count]


def take_batch(waiting: list[Request], held: set[str]) -> list[Request]:
    """No write passes an earlier one that has a lock in common with it, or that locks the whole space."""
    taken: list[Request] = []
    passed: list[Request] = []
    blocked, locks = set(held), set[str]()
    for write in waiting:
        if write.locks is None or len(taken) == LARGEST_GROUP or len(locks) + len(write.locks) > MOST_LOCKS:
            break
        if blocked.isdisjoint(write.locks):
            taken.append(write)
            locks |= write.locks
        else:
            passed.append(write)
            blocked |= write.locks
    waiting[: len(taken) + len(passed)] = passed
    return taken


def predecessors(writes: Sequence[Request]) -> dict[Request, list[Request]]:
    """For each write of a batch, those that must have ended before it begins."""
    latest: dict[str, Request] = {}
    found = {}
    for write in writes:
        names = [name for name in write.locks or () if not isinstance(name, Interleaved)]
        found[write] = [latest[name] for name in names if name in latest]
        latest.update(dict.fromkeys(names, write))
    return found
