"""Simulations and rehearsals outlast a request. They are kept in memory, one of each for an owner and a space."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import field, replace
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from yizhan.core.clock import ManualClock
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Event
from yizhan.core.frozen import frozen
from yizhan.core.verdict import VerdictKind
from yizhan.db.signals import Signals
from yizhan.db.tables import erasures
from yizhan.pipeline.tables.traces import Trace
from yizhan.plugin_system.context import Context

if TYPE_CHECKING:
    from yizhan.core.rehearsal import Progress, RehearsalReport

MOST_SHOWN = 200
IDLE_SECONDS = 3600.0
"""A scratch copy takes space, and a report quotes people who may since have been erased."""

log = logging.getLogger(__name__)


class Sent(Protocol):
    @property
    def chat(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def at(self) -> float: ...


class Simulation(Protocol):
    clock: ManualClock

    @property
    def space(self) -> Context: ...
    def new_id(self) -> str: ...
    async def move_to(self, time: float) -> None: ...
    async def play(self, event: Event, channel: str = ...) -> Trace | None: ...
    def take_sent(self) -> Sequence[Sent]: ...


@frozen
class SimulatedReply:
    chat: str
    text: str
    at: float


@frozen
class SimulatedTurn:
    """With no sender, time only passed."""

    at: float
    replies: list[SimulatedReply]
    sender: str = ""
    chat: str = ""
    text: str = ""
    verdict: VerdictKind | None = None
    trace: list[str] = field(default_factory=list)
    fresh_copy: bool = False
    """The set-up had changed, so this ran on a new copy, which knows nothing of the turns before it."""


class Simulator:
    """The scratch copy is made at its first use, and again once the real set-up is another."""

    def __init__(
        self, opening: Callable[[], AbstractAsyncContextManager[Simulation]], version: Callable[[], Awaitable[object]]
    ) -> None:
        self.turns: list[SimulatedTurn] = []
        self._opening, self._version = opening, version
        self._copied: object = None
        self._renewed = False
        self._simulation: Simulation | None = None
        self._stack, self._lock, self._closed = AsyncExitStack(), asyncio.Lock(), False

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator[Simulation]:
        async with self._lock:
            if self._closed:
                raise Problem("That simulation has ended.", next_step="Send it again to begin another.")
            version = await self._version()
            if self._simulation is None or version != self._copied:
                self._simulation, self._renewed = None, bool(self.turns)
                await self._stack.aclose()
                self._simulation, self._copied = await self._stack.enter_async_context(self._opening()), version
            yield self._simulation

    def keep(self, turn: SimulatedTurn) -> SimulatedTurn:
        turn, self._renewed = replace(turn, fresh_copy=self._renewed), False
        self.turns = [*self.turns, turn][-MOST_SHOWN:]
        return turn

    async def close(self) -> None:
        self._closed = True
        async with self._lock:
            await self._stack.aclose()


class Rehearsal:
    """Starts at once. `changed` is called as it goes."""

    def __init__(self, run: Callable[["Progress"], Awaitable["RehearsalReport"]], changed: Callable[[], None]) -> None:
        self.done = self.total = 0
        self.report: RehearsalReport | None = None
        self.problem = ""
        self._changed = changed
        self._task = asyncio.create_task(self._supervise(run))

    @property
    def running(self) -> bool:
        return self.report is None and not self.problem

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def _supervise(self, run: Callable[["Progress"], Awaitable["RehearsalReport"]]) -> None:
        try:
            self.report = await run(self._note)
        except Exception as error:
            self.problem = describe(error)
            if not isinstance(error, Problem):
                log.exception("A rehearsal failed.")
        self._changed()

    def _note(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self._changed()


class Closable(Protocol):
    async def close(self) -> None: ...


T = TypeVar("T", bound=Closable)
Key = tuple[str, str]
"""An account's name and a space's."""


class IdleCache(Generic[T]):
    """Closes whatever nobody has asked for in an hour, and any copy of a space in which someone is erased."""

    def __init__(self) -> None:
        self._held: dict[Key, tuple[T, asyncio.TimerHandle]] = {}
        self._unwatch: dict[str, Callable[[], object]] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def get(self, key: Key) -> T | None:
        if key not in self._held:
            return None
        trial, timer = self._held.pop(key)
        timer.cancel()
        return self._hold(key, trial)

    def put(self, key: Key, trial: T, signals: Signals) -> T:
        """`signals` are those of the real space."""
        self.drop(key)
        if (space := key[1]) not in self._unwatch:
            self._unwatch[space] = signals.watch(erasures.TOPIC, lambda: self._drop_all_of(space))
        return self._hold(key, trial)

    def _drop_all_of(self, space: str) -> None:
        for key in [key for key in self._held if key[1] == space]:
            self.drop(key)

    def _hold(self, key: Key, trial: T) -> T:
        self._held[key] = trial, asyncio.get_running_loop().call_later(IDLE_SECONDS, self.drop, key)
        return trial

    def drop(self, key: Key) -> None:
        if key in self._held:
            trial, timer = self._held.pop(key)
            timer.cancel()
            self._closing.add(task := asyncio.create_task(trial.close()))
            task.add_done_callback(self._closing.discard)

    async def aclose(self) -> None:
        while self._unwatch:
            self._unwatch.popitem()[1]()
        for key in list(self._held):
            self.drop(key)
        await asyncio.gather(*self._closing)
