import re

import pytest


@pytest.mark.parametrize("question", ["what can you do?", "你能做什么"])
async def test_every_example_that_help_gives_works(start_world, question):
    world = await start_world(config={"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}})
    examples = re.findall("“(.*?)”", await world.ada.asks(question))
    assert len(examples) > 9
    for example in examples:
        await world.advance(minutes=1)
        await world.ada.asks(example)
        trace = await world.last_trace()
        assert trace.verdict == "answered" or trace.code == "handoff_requested", example


async def test_help_tells_only_of_what_is_there(start_world):
    world = await start_world(config={"plugins": {"disabled": ["ledger"]}})
    assert re.findall("reminders|ledger|documents|person|conversation", await world.ada.asks("help")) == ["reminders"]
    await world.add_document("leave.md", "Staff get 12 days.")
    assert "documents" in await world.ada.asks("help")
