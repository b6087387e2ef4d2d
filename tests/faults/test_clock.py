"""The clock is set, either way, while work waits."""

import pytest

from tests.support.model_server import Fail
from yizhan.app.doctor import run_checks

YEAR = 365 * 86400


@pytest.mark.parametrize(("jump", "restart"), [(-3600, False), (-YEAR, True), (YEAR, False)])
async def test_a_message_that_was_waiting_is_answered_at_once(start_world, clock, jump, restart):
    world = await start_world(model=True)
    world.model.will(Fail(503))
    world.model.default = "Ten days."
    await world.ada.says("how much leave do I get?")
    await world.advance(1)
    await world.bo.says("how much sick leave do I get?")
    clock.time += jump
    if restart:
        await world.restart()
    await world.advance(10)
    assert (world.ada.received, world.bo.received) == (["Ten days."], ["Ten days."])


async def test_a_reminder_keeps_its_time_and_doctor_notices_the_jump(world, clock):
    await world.ada.asks("remind me at 3pm to call Bo")
    clock.time -= 3600
    assert ["gone back" in f.text async for f in run_checks(world.runtime) if f.subject == "clock main"] == [True]
    await world.advance(hours=5, minutes=59)
    assert len(world.ada.received) == 1
    await world.advance(minutes=2)
    assert "call Bo" in world.ada.received[1]


async def test_a_jump_is_logged_and_sleep_is_not(world, clock, caplog):
    clock.move_to(clock.now() + 3600)
    await world.settle()
    assert "The clock jumped" not in caplog.text
    clock.time += 3600
    await world.settle()
    assert "The clock jumped by +3600 s" in caplog.text
