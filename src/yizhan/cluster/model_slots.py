"""Holds a model's `max_concurrency` across the cluster. Each slot is an advisory lock.

A process keeps a slot for a moment after taking it, so quick calls need no round trip. One whose live calls find none
free closes a turnstile, and nobody else takes a slot until it has one. Background work uses only the lower half.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

import psycopg

from yizhan.cluster import session
from yizhan.db.postgres import Postgres, number_for

KEEP = 0.5
"""Seconds after which a slot is given back, as soon as it is idle."""
ASK_EVERY = 0.05
"""While calls wait for another process's slots."""
BEAT_EVERY = 1.0
TURNSTILE = -1

_FREE_SLOTS = """ARRAY(
    SELECT slot FROM generate_series({first}, {last}, {step}) AS slot
    WHERE CASE WHEN slot = ANY(%(held)s::int[]) THEN false ELSE pg_try_advisory_lock(%(model)s::int, slot) END
    LIMIT %(wanted)s)"""
_TAKE = f"SELECT CASE WHEN pg_try_advisory_xact_lock_shared(%(model)s::int, {TURNSTILE}) THEN {_FREE_SLOTS} END"
_TAKE_LIVE = _TAKE.format(first="%(limit)s::int - 1", last=0, step=-1)
_TAKE_BACKGROUND = _TAKE.format(first=0, last="%(limit)s::int - 1", step=1)
_GIVE_BACK = "SELECT pg_advisory_unlock(%s::int, slot) FROM unnest(%s::int[]) AS slot"
_CLOSE_TURNSTILE = f"SELECT pg_try_advisory_lock(%s::int, {TURNSTILE})"


@dataclass(frozen=True, eq=False)
class _Slot:
    number: int
    taken: float


@dataclass
class _Model:
    key: int
    limit: int = 1
    held: set[_Slot] = field(default_factory=set)
    idle: set[_Slot] = field(default_factory=set)
    waiting: dict[bool, list["asyncio.Future[_Slot]"]] = field(default_factory=lambda: {False: [], True: []})
    """By whether they are background work."""
    at_turnstile: bool = False

    def share(self, background: bool) -> int:
        return max(1, self.limit // 2) if background else self.limit

    def admit(self) -> None:
        for background, queue in self.waiting.items():
            fresh = (slot for slot in self.idle if time.monotonic() - slot.taken < KEEP)
            usable = sorted((slot for slot in fresh if slot.number < self.share(background)), key=lambda it: it.number)
            while queue and usable:
                if not (call := queue.pop(0)).cancelled():
                    self.idle.remove(slot := usable.pop())
                    call.set_result(slot)


class ModelSlots:
    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._models: dict[str, _Model] = {}
        self._wake = asyncio.Event()

    @contextlib.asynccontextmanager
    async def hold(self, name: str, limit: int, background: bool) -> AsyncIterator[None]:
        model = self._models.setdefault(name, _Model(number_for(f"model {name}") % 2**31))
        model.limit = limit
        call: asyncio.Future[_Slot] = asyncio.get_running_loop().create_future()
        model.waiting[background].append(call)
        model.admit()
        if not call.done():
            self._wake.set()
        try:
            await call
            yield
        finally:
            if call in model.waiting[background]:
                model.waiting[background].remove(call)
            elif not call.cancelled() and (slot := call.result()) in model.held:
                model.idle.add(slot)
                model.admit()
                if time.monotonic() - slot.taken >= KEEP:
                    self._wake.set()

    async def run_forever(self) -> None:
        await self._wake.wait()
        while True:
            with contextlib.suppress(psycopg.Error):
                locks = await session.open_session(self._database)
                try:
                    await self._serve(locks)
                finally:
                    for model in self._models.values():
                        model.held, model.idle, model.at_turnstile = set(), set(), False
                    await locks.close()
            await asyncio.sleep(session.RETRY_AFTER)

    async def _serve(self, locks: session.Session) -> None:
        spoke = time.monotonic()
        while True:
            self._wake.clear()
            satisfied = [await _balance(locks, model) for model in list(self._models.values())]
            if time.monotonic() - spoke >= BEAT_EVERY:
                await locks.execute("SELECT 1")
                spoke = time.monotonic()
            if not all(satisfied):
                await asyncio.sleep(ASK_EVERY)
                continue
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(KEEP if any(each.held for each in self._models.values()) else BEAT_EVERY):
                    await self._wake.wait()


async def _balance(locks: session.Session, model: _Model) -> bool:
    """Gives back what is stale and takes what is needed. Returns whether there was enough."""
    if stale := {slot for slot in model.idle if time.monotonic() - slot.taken >= KEEP}:
        model.idle -= stale
        model.held -= stale
        await locks.execute(_GIVE_BACK, [model.key, [slot.number for slot in stale]])
    wanted, taken = await _take(locks, model, background=False)
    if wanted and not taken and not model.at_turnstile:
        [(model.at_turnstile,)] = await (await locks.execute(_CLOSE_TURNSTILE, [model.key])).fetchall()
    elif model.at_turnstile and (taken or not wanted):
        await locks.execute(_GIVE_BACK, [model.key, [TURNSTILE]])
        model.at_turnstile = False
    if taken < wanted:
        return False
    wanted, taken = await _take(locks, model, background=True)
    return taken == wanted


async def _take(locks: session.Session, model: _Model, *, background: bool) -> tuple[int, int]:
    """How many slots were wanted, and how many were taken."""
    if not (wanted := len(model.waiting[background])):
        return 0, 0
    held = [slot.number for slot in model.held]
    values = {"model": model.key, "limit": model.share(background), "held": held, "wanted": wanted}
    [(numbers,)] = await (await locks.execute(_TAKE_BACKGROUND if background else _TAKE_LIVE, values)).fetchall()
    taken = {_Slot(number, time.monotonic()) for number in numbers or ()}
    model.held |= taken
    model.idle |= taken
    model.admit()
    return wanted, len(taken)
