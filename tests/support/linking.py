"""Linking two of a person's identities."""

import re

from yizhan.identity.directory import person_of


async def code_of(speaker):
    return re.search(r"/link (\S+)", await speaker.asks("/link"))[1]


async def link(first, second):
    await second.asks(f"/link {await code_of(first)}")
    return await second.asks("/link confirm")


async def person(world, name):
    return await world.store.read(person_of, world.space.settings(), f"sim:{name}")
