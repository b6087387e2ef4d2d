"""Weekdays and workdays, from the request to the message that arrives."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.tools import call

SHANGHAI = ZoneInfo("Asia/Shanghai")


async def rings_between(world, start, end):
    def move_to(day):
        return world.advance(datetime.fromisoformat(day).replace(tzinfo=SHANGHAI).timestamp() - world.clock.now())

    await move_to(start)
    before = len(world.ada.received)
    await move_to(end)
    return len(world.ada.received) - before


@pytest.mark.parametrize(("weekday", "date"), [(2, "2026-03-03"), (0, "2026-03-08"), (7, "2026-03-08")])
async def test_cron_counts_weekdays_from_sunday_which_is_both_0_and_7(start_world, weekday, date):
    world = await start_world(model=True)
    await call(world, world.ada, "set_reminder", text="bins", when=f"0 19 * * {weekday}")

    assert await rings_between(world, f"{date} 18:59", f"{date} 19:01") == 1
    assert world.ada.received[1:] == ["⏰ Reminder: bins"]


async def test_a_workday_reminder_rings_on_a_make_up_day_and_not_on_a_holiday(world):
    await world.restart(down_for=59 * 86400)
    await world.ada.asks("每个工作日8:25提醒我打卡")

    assert await rings_between(world, "2026-05-01 00:00", "2026-05-06 00:00") == 0
    assert await rings_between(world, "2026-05-09 08:24", "2026-05-09 08:26") == 1
