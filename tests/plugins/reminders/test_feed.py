import re
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from icalendar import Calendar

from yizhan.core.channel import Callback
from yizhan.plugins.reminders.feed import to_ical
from yizhan.testing import START


async def fetch(world, reply):
    path = re.search(r"/hooks/calendar/(\w+\.ics)", reply)[1]
    return await dict(world.space.hooks.webhooks)["calendar"].callback(Callback("GET", path, {}, {}, b""))


async def test_the_feed_has_each_ring_of_its_own_person_at_the_right_moment(start_world):
    world = await start_world(config={"timezone": "America/New_York", "web": {"public_url": "https://y.example"}})
    text = "带上护照; 合同\\副本" + "很长" * 40
    await world.ada.calls("set_reminder", text=text, when="2026-03-04T09:00")
    await world.ada.asks("remind me every Friday at 3pm until 14 March to swim")
    await world.bo.asks("remind me tomorrow at 3pm to hide")
    link = await world.ada.asks("/calendar")
    assert "https://y.example/hooks/calendar/" in link

    response = await fetch(world, link)
    events = Calendar.from_ical(response.body).walk("VEVENT")
    assert [(event["summary"], event.start) for event in events] == [
        (text, datetime(2026, 3, 4, 14, tzinfo=UTC)),
        ("swim", datetime(2026, 3, 6, 20, tzinfo=UTC)),
        ("swim", datetime(2026, 3, 13, 19, tzinfo=UTC)),
    ]
    assert len({event["uid"] for event in events}) == 3


async def test_a_link_is_private_and_ends_when_replaced_revoked_or_erased(start_world):
    world = await start_world()
    assert "hooks" not in await world.ada.asks("/calendar", group="team")
    first = world.ada.received[-1]
    assert "already" in await world.ada.asks("/calendar")
    assert (await fetch(world, first)).status == 200
    second = await world.ada.asks("/calendar new")
    assert [(await fetch(world, each)).status for each in (first, second)] == [404, 200]
    await world.ada.asks("/calendar off")
    assert (await fetch(world, second)).status == 404
    third = await world.ada.asks("/calendar")
    await world.erase("sim:ada")
    assert (await fetch(world, third)).status == 404


@pytest.mark.parametrize("text", ["a;b,c\\d: END:VEVENT " + "很长😀，" * 30, "x, " * 70])
def test_any_text_comes_back_whole_from_lines_of_75_bytes(text):
    data = to_ical([(START, SimpleNamespace(key="k", identity="sim:ada", text=text))], START)

    assert [event["summary"] for event in Calendar.from_ical(data).walk("VEVENT")] == [text]
    assert max(map(len, data.split(b"\r\n"))) <= 75
