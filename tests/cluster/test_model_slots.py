"""Each `ModelSlots` has its own session, as a process would."""

import asyncio

import pytest

from tests.support.channels.contract import until
from yizhan.cluster import model_slots
from yizhan.db.locate import locate
from yizhan.jobs.supervision import cancel_all

pytestmark = pytest.mark.slow


@pytest.fixture
async def two(url, tmp_path, monkeypatch):
    monkeypatch.setattr(model_slots, "KEEP", 0.1)
    made = [model_slots.ModelSlots(locate(tmp_path, url, "main")) for _ in range(2)]
    tasks = [asyncio.create_task(each.run_forever()) for each in made]
    yield made
    await cancel_all(tasks)


async def test_a_busy_process_cannot_keep_the_only_slot_from_another(two):
    inside, served = [], []

    async def call(number):
        async with two[number].hold("main", 1, False):
            inside.append(number)
            await asyncio.sleep(0.01)
            served.append([*inside])
            inside.remove(number)

    async def keep_calling():
        while True:
            await call(0)

    busy = [asyncio.create_task(keep_calling()) for _ in range(3)]
    await until(lambda: served)
    await asyncio.wait_for(call(1), 30)
    await cancel_all(busy)
    assert {len(each) for each in served} == {1}


async def test_background_work_leaves_half_the_slots_to_people(two):
    inside = []

    async def call(slots, background):
        async with slots.hold("main", 4, background):
            inside.append(background)
            await asyncio.Event().wait()

    calls = [asyncio.create_task(call(slots, True)) for slots in two * 2]
    await until(lambda: len(inside) >= 2)
    calls += [asyncio.create_task(call(slots, False)) for slots in two * 2]
    await until(lambda: len(inside) >= 4)
    await asyncio.sleep(0.2)
    assert inside == [True, True, False, False]
    await cancel_all(calls)
