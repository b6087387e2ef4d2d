import itertools
from contextlib import AsyncExitStack

import pytest
from hypothesis import settings

from tests.support.model_server import ModelServer
from tests.support.process import Product
from tests.support.world import World
from yizhan.core.clock import ManualClock
from yizhan.store.store import Store

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

MONDAY_AT_TEN = 1772416800.0  # 2026-03-02 10:00 in Shanghai


@pytest.fixture
def clock():
    return ManualClock(MONDAY_AT_TEN)


@pytest.fixture
async def store(tmp_path):
    opened = await Store.open(tmp_path / "space")
    yield opened
    await opened.close()


@pytest.fixture
async def start_world(tmp_path, clock):
    """With `model=True`, `world.model` is a scripted model server that the config names."""
    numbers = itertools.count(1)
    async with AsyncExitStack() as stack:

        async def start(*, model=False, config=None):
            server = await stack.enter_async_context(ModelServer()) if model else None
            world = World(tmp_path / f"home{next(numbers)}", clock, config or {}, server)
            await world.start()
            stack.push_async_callback(world.stop)
            return world

        yield start


@pytest.fixture
async def world(start_world):
    return await start_world()


@pytest.fixture
async def product(tmp_path):
    made = Product(tmp_path / "home")
    yield made
    await made.close()
