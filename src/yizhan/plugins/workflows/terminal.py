"""Sees one run through from a terminal. A server runs it if there is one, and otherwise this process does."""

import asyncio
from contextlib import suppress

from filelock import BaseFileLock, FileLock, Timeout

from yizhan.app.backup_jobs import job_handlers
from yizhan.jobs import roles
from yizhan.jobs.dispatcher import Dispatcher
from yizhan.jobs.supervision import cancel_all
from yizhan.plugin import Context, Db, Problem
from yizhan.plugins.workflows import service
from yizhan.plugins.workflows.progress import CHANGED, queue_of

PATIENCE = 60.0
"""A run whose next step is further off than this is left waiting."""
LOOK_EVERY = 2.0


async def run_in_terminal(space: Context, run: int) -> None:
    """Returns once the run has ended, or has nothing to do but wait."""
    try:
        with _lock(space, run):
            while await has_server(space):
                await space.store.write(service.move_jobs, run, space.clock.now(), to_terminal=False)
                with suppress(TimeoutError):
                    return await asyncio.wait_for(_until_quiet(space, run), LOOK_EVERY)
            await _serve(space, run)
    except Timeout:
        raise Problem(
            "Another command is already following run {run}.", next_step="Wait for it, or stop it.", run=run
        ) from None


async def has_server(space: Context) -> bool:
    return await asyncio.to_thread(roles.is_taken, space.home, "worker")


async def adopt(space: Context, run: int) -> None:
    """For a server: take over a run whose command was killed."""
    with suppress(Timeout), _lock(space, run):
        await space.store.write(service.move_jobs, run, space.clock.now(), to_terminal=False)


async def _serve(space: Context, run: int) -> None:
    queue = queue_of(run, at_terminal=True)
    dispatcher = Dispatcher(queue, job_handlers(space), space.store, space.clock, space.secrets)
    await space.store.write(service.move_jobs, run, space.clock.now(), to_terminal=True)
    claiming = asyncio.create_task(dispatcher.run_forever())
    try:
        await _until_quiet(space, run)
    finally:
        await cancel_all([claiming])
        await dispatcher.stop()
        await space.store.write(service.move_jobs, run, space.clock.now(), to_terminal=False)


async def _until_quiet(space: Context, run: int) -> None:
    changed = asyncio.Event()
    stop_listening = space.store.signals.listen(CHANGED, lambda which: changed.set() if which == str(run) else None)
    try:
        while not await space.store.read(_is_quiet, run, space.clock.now()):
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), LOOK_EVERY)
            changed.clear()
    finally:
        stop_listening()


def _is_quiet(db: Db, run: int, now: float) -> bool:
    if (found := service.find(db, run)).state == "running":
        return False
    return all(row.due is None or row.due > now + PATIENCE for _, row in service.active_nodes(db, found))


def _lock(space: Context, run: int) -> BaseFileLock:
    return FileLock(space.home.run_folder / f"flow-{space.name}-{run}.lock", timeout=0)
