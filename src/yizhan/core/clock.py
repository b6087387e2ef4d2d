"""Time, as seconds since the Unix epoch. Work waits by a job's due time, so a clock only has to tell the time."""

import time
from dataclasses import dataclass
from typing import Protocol

DAY = 86400


class Clock(Protocol):
    def now(self) -> float: ...


class SystemClock:
    def now(self) -> float:
        return time.time()


@dataclass
class ManualClock:
    """Moves only when told to: for simulations, rehearsals and tests."""

    time: float

    def now(self) -> float:
        return self.time

    def move_to(self, time: float) -> None:
        self.time = max(self.time, time)
