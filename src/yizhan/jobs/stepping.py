"""Drives dispatchers by hand, on a clock that moves only when told to."""

import asyncio
from collections.abc import Sequence

from yizhan.core.clock import ManualClock
from yizhan.jobs.dispatcher import Dispatcher


async def run_due_jobs(dispatchers: Sequence[Dispatcher]) -> float | None:
    """Run jobs until none is due, and return when the next will be."""
    while True:
        # A job that ends while the queues are being asked may have added work to one that was asked already.
        busy = any(dispatcher.tasks for dispatcher in dispatchers)
        started = [dispatcher.started for dispatcher in dispatchers]
        dues = await asyncio.gather(*(dispatcher.start_due() for dispatcher in dispatchers))
        if tasks := [task for dispatcher in dispatchers for task in dispatcher.tasks]:
            # The time-out lets work that a slow job adds on its way start without waiting for it.
            await asyncio.wait(tasks, timeout=0.05, return_when=asyncio.FIRST_COMPLETED)
        elif not busy and started == [dispatcher.started for dispatcher in dispatchers]:
            return min((due for due in dues if due is not None), default=None)


async def advance(dispatchers: Sequence[Dispatcher], clock: ManualClock, to: float) -> None:
    """Move the clock, running each job at its own due time."""
    while (due := await run_due_jobs(dispatchers)) is not None and due <= to:
        clock.move_to(due)
    clock.move_to(to)
