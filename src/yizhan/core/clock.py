"""Time, as seconds since the Unix epoch. Work waits by a job's due time, so a clock only has to tell the time."""

import sys
import time
from dataclasses import dataclass
from typing import Protocol

DAY = 86400

# Each of these goes on counting while its system sleeps.
if sys.platform == "linux":
    _UPTIME = time.CLOCK_BOOTTIME
else:
    _UPTIME = time.CLOCK_MONOTONIC


class Clock(Protocol):
    def now(self) -> float: ...

    def elapsed(self) -> float:
        """Seconds that have really passed, sleep included, since some moment. Setting the clock does not move it."""


class SystemClock:
    def now(self) -> float:
        return time.time()

    def elapsed(self) -> float:
        return time.clock_gettime(_UPTIME)


@dataclass
class ManualClock:
    """Moves only when told to: for simulations, rehearsals and tests."""

    time: float
    """Assigning to it sets the clock, with no time passing."""
    _elapsed: float = 0.0

    def now(self) -> float:
        return self.time

    def elapsed(self) -> float:
        return self._elapsed

    def move_to(self, time: float) -> None:
        """Lets time pass."""
        self._elapsed += max(0.0, time - self.time)
        self.time = max(self.time, time)
