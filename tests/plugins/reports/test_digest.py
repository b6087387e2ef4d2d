import pytest
from pydantic import ValidationError

from yizhan.jobs.work import is_scheduled
from yizhan.plugins.reports.config import DigestSettings
from yizhan.plugins.reports.digest import SendDailyDigest

CONFIG = {"digest": {"at": "18:30"}, "people": {"owners": ["sim:hana"]}}


async def test_owners_get_counts_once_a_day_and_nothing_after_a_quiet_one(start_world):
    world = await start_world(config=CONFIG)
    await world.ada.asks("spent 35 on pangolin lunch")
    await world.bo.asks("where do the herons nest?")

    await world.advance(hours=8)
    assert world.hana.received == []
    await world.advance(days=3)

    (digest,) = world.hana.received
    assert "People: 2" in digest and "Answered: 1" in digest and "Not known: 1" in digest
    assert "pangolin" not in digest and "heron" not in digest


async def test_one_missed_while_down_arrives_and_none_is_scheduled_while_it_is_off(start_world):
    world = await start_world(config=CONFIG)
    await world.ada.asks("lunch 35")
    await world.restart(down_for=10 * 3600)
    await world.settle()
    assert len(world.hana.received) == 1

    await world.configure(digest={"at": "21:00"})
    await world.advance(hours=2)
    assert len(world.hana.received) == 2

    await world.configure(digest={})
    assert not await world.store.read(is_scheduled, SendDailyDigest())


@pytest.mark.parametrize("at", [1110, "25:00", "soon", True])
def test_a_time_that_is_not_one_is_refused(at):
    with pytest.raises(ValidationError, match="time of day"):
        DigestSettings(at=at)
