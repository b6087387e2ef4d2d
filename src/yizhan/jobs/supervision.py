"""Keeps a long-running task going."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable

from yizhan.core.errors import Problem, describe
from yizhan.jobs.backoff import backoff

STEADY_AFTER = 30.0
"""Seconds of running after which the next failure counts as a first."""

log = logging.getLogger(__name__)


async def keep_running(
    name: str, run: Callable[[], Awaitable[None]], on_failure: Callable[[str], None] | None = None
) -> None:
    """Run it again, with growing pauses, each time it raises. Ends when it returns."""
    failures = 0
    while True:
        began = time.monotonic()
        try:
            return await run()
        except Exception as error:
            failures = 1 if time.monotonic() - began > STEADY_AFTER else failures + 1
            pause = backoff(failures, first=0.1, longest=60)
            expected = isinstance(error, Problem | OSError)
            log.warning("%s failed, and starts again in %g s: %s", name, pause, describe(error))
            log.debug("The cause:", exc_info=None if expected else error)
            if on_failure:
                on_failure(describe(error))
        await asyncio.sleep(pause)


async def cancel_all(tasks: Iterable["asyncio.Task[None]"]) -> None:
    every = list(tasks)
    for task in every:
        task.cancel()
    await asyncio.gather(*every, return_exceptions=True)
