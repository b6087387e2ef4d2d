"""Each job has a prompt of its own, and a scheduled check knows that it is one."""

import pytest

from tests.support.model_server import Fail, Say
from tests.support.tools import OWNER

CHECK = "/schedule every hour tell me only if the price of tea drops"


@pytest.fixture
async def world(start_world):
    return await start_world(model=True, config=OWNER)


@pytest.mark.parametrize(
    ("config", "group", "personal"),
    [
        ({}, None, True),
        ({}, "team", False),
        ({"tools": {"disabled": ["*_reminder*"]}}, None, False),
        ({"profiles": {"desk": {"documents_only": True, "channels": ["*"]}}}, None, False),
    ],
)
async def test_a_plugin_s_line_and_tools_are_in_the_personal_prompt_alone(world, config, group, personal):
    await world.configure(**config)
    world.model.default = "At what time?"
    await world.bo.asks("could you wake me before my flight", group=group)
    (request,) = world.model.requests
    assert ("set_reminder" in request.tool_names) == ("set reminders" in request.text) == personal


@pytest.mark.parametrize("nothing", ["[SILENT]", "Still 12 yuan. [SILENT]", Say("")])
async def test_a_check_with_nothing_to_report_says_nothing(world, nothing):
    await world.configure(handoff={"to": "staff"}, people={"groups": {"staff": ["sim:hana"]}})
    await world.bo.asks(CHECK)
    world.model.default = nothing
    await world.advance(hours=3, minutes=1)

    assert len(world.replies) == 1 and len(world.model.requests) == 3
    assert "task that they scheduled" in world.model.requests[0].user_text
    assert (await world.last_trace()).code == "nothing_to_report"


async def test_a_check_is_shown_what_its_last_run_found_and_stays_out_of_the_conversation(world):
    await world.bo.asks(CHECK)
    for reply in ("[SILENT] 12 yuan", "[SILENT] 13 yuan", "[SILENT]"):
        world.model.will_say(reply)
    await world.advance(hours=3, minutes=1)
    await world.restart()
    world.model.will_say("Jasmine.")
    await world.bo.asks("which flower is that?")
    assert "price of tea" not in world.model.requests[-1].text

    world.model.will_say("It fell from 13 to 9 yuan.")
    await world.advance(hours=1)
    assert 'found: "13 yuan"' in world.model.requests[-1].user_text
    assert world.bo.received[-1] == "It fell from 13 to 9 yuan."
    assert len({request.messages[0]["content"] for request in world.model.requests}) == 1


async def test_a_check_that_could_not_run_says_which(world):
    await world.bo.asks(CHECK)
    world.model.default = Fail(503)
    await world.advance(hours=1, minutes=5)
    assert "could not be done" in world.bo.received[-1] and "price of tea" in world.bo.received[-1]
