"""Making and restoring a backup."""

import asyncio

from yizhan.app import backups
from yizhan.core.secrets import Secrets
from yizhan.pipeline.tables import messages


def back_up(world, to=None):
    return asyncio.to_thread(backups.back_up, world.home, world.runtime.settings(), world.clock.now(), to)


def restore(home, archive, replace=False):
    return backups.restore(home, archive, Secrets(), replace=replace)


async def said(world):
    return [each.text for each in await world.store.read(messages.latest, "sim:ada", 50) if each.role == "user"]
