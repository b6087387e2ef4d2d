from datetime import UTC, datetime

import pytest

from yizhan.agent.citations import UNKNOWN_MARK
from yizhan.plugins.groups import openers
from yizhan.plugins.groups.config import GroupChatSettings
from yizhan.plugins.groups.group_state import GroupState

OPENER = "How did the interview go?"
NEWS = "the interview is at ten"
MANNERS = {"speak_first": ["sim:all", "sim:ada"], "share": 1}


@pytest.fixture
async def world(start_world):
    config = {"manners": MANNERS, "memory": {"digest": False}, "people": {"owners": ["sim:hana"]}}
    world = await start_world(model=True, config=config)
    world.model.default = lambda request: OPENER if "gone quiet" in request.user_text else "Good luck."
    return world


async def test_it_follows_up_once_where_it_is_told_to_and_then_idles_for_nothing(world):
    await world.bo.asks("my salary review is today")
    await world.bo.asks(NEWS, group="all", mentioned=False)
    await world.bo.asks("the bus was late", group="other", mentioned=False)
    await world.restart()
    await world.advance(minutes=29)
    assert world.received("all") == []

    await world.advance(days=12)

    assert (world.received("all"), world.received("other"), world.bo.received) == ([OPENER], [], ["Good luck."])
    _, asked = world.model.requests
    assert NEWS in asked.text and "salary" not in asked.text and not asked.tools
    assert "we spoke first" in await world.bo.asks("/why", group="all")
    await world.bo.asks("it went well", group="all")
    assert OPENER in world.model.requests[-1].text


async def test_a_direct_chat_earns_its_share_and_a_pass_uses_it_up(world):
    await world.configure(manners=MANNERS | {"share": 0.5})
    for n in range(4):
        await world.ada.asks(f"interview {n} is next")
        if n == 1:
            world.model.will_say(UNKNOWN_MARK)
        await world.advance(hours=1)
    assert world.ada.received == ["Good luck."] * 4 + [OPENER]
    assert len(world.model.requests) == 6


async def test_it_gives_way_to_someone_who_writes_meanwhile(world):
    await world.bo.asks(NEWS, group="all", mentioned=False)
    world.model.hold()
    lull = world.in_background(world.advance(minutes=31))
    await world.model.wait_for_request()
    await world.bo.says("it went badly", group="all")
    world.model.release()
    await lull
    assert world.received("all") == []


async def test_a_bar_that_comes_during_the_lull_holds(world):
    bars = {
        "manners": MANNERS | {"sleep": "09:00-20:00"},
        "budget": {"total": {"tokens": 10}},
        "drafts": {"chats": {"sim": "unsure"}},
        "screening": {"block": [{"chat": "sim:all"}]},
        "profiles": {"desk": {"documents_only": True, "channels": ["*"]}},
    }
    for section, bar in bars.items():
        await world.bo.asks(NEWS, group="all", mentioned=False)
        await world.configure(**{section: bar})
        await world.advance(minutes=31)
        assert not world.model.requests, section
        await world.configure(**{section: MANNERS if section == "manners" else {}})

    await world.configure(handoff={"pause": 7200})
    await world.bo.asks(NEWS, group="all", mentioned=False)
    await world.hana.asks("/pause sim:all")
    await world.advance(minutes=31)
    assert not world.model.requests

    await world.hana.asks("/resume sim:all")
    await world.bo.asks(NEWS, group="all", mentioned=False)
    await world.advance(minutes=31)
    assert world.received("all") == [OPENER]


@pytest.mark.parametrize(
    ("hour", "quiet_minutes", "credit", "tried_hours_ago", "verdict"),
    [
        (12, 30, 1, [25, 2, 1], None),
        (12, 30, 1, [23, 2, 1], openers.ENOUGH_TODAY),
        (12, 30, 0.9, [], openers.NO_SHARE),
        (3, 30, 1, [], openers.AT_NIGHT),
        (12, 5, 1, [], openers.NO_LULL),
        (12, 61, 1, [], openers.NO_LULL),
    ],
)
def test_the_limits(hour, quiet_minutes, credit, tried_hours_ago, verdict):
    now = datetime(2026, 3, 2, hour, tzinfo=UTC)
    state = GroupState(credit=credit)
    for hours in tried_hours_ago:
        state = GroupState(credit=credit, opened=openers.after_attempt(state, now.timestamp() - hours * 3600).opened)
    assert openers.reason_not_to_open(state, GroupChatSettings(), now.timestamp() - quiet_minutes * 60, now) == verdict
