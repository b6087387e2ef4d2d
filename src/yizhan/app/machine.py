"""What a process of a cluster keeps up for all its spaces at once."""

import asyncio
import contextlib
from typing import TYPE_CHECKING, cast

from yizhan.app.runtime import Runtime
from yizhan.db.database import DatabaseDown
from yizhan.jobs.supervision import keep_running
from yizhan.plugin_system.context import Context

if TYPE_CHECKING:
    from yizhan.db.postgres import Postgres

SYNC_EVERY = 1.0


def share_model_limits(runtime: Runtime, main: Context) -> "asyncio.Task[None]":
    from yizhan.cluster.model_slots import ModelSlots

    slots = ModelSlots(cast("Postgres", main.store.database))
    runtime.pool.shared_limit = slots.hold
    return asyncio.create_task(keep_running("Sharing the models' limits", slots.run_forever))


async def share_files(runtime: Runtime) -> "asyncio.Task[None]":
    """Returns once this machine has the others' skills and workflows."""

    async def sync(*, workspaces: bool) -> None:
        every = {each.name: each for space in runtime.spaces.values() for each in space.hooks.shared_folders}
        folders = [each for each in every.values() if workspaces or not each.per_person]
        if runtime.shared_files:
            await asyncio.to_thread(runtime.shared_files.sync_all, folders)

    async def keep_syncing() -> None:
        while True:
            await asyncio.sleep(SYNC_EVERY)
            with contextlib.suppress(DatabaseDown):
                await sync(workspaces=True)

    await sync(workspaces=False)
    return asyncio.create_task(keep_running("Sharing files", keep_syncing))
