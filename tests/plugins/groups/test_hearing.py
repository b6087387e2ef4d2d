"""What is heard in a group without a mention."""

import pytest

from tests.support.embedder import EmbeddingServer
from yizhan.plugins.groups.hearing import without_name


def in_team(person, text, **fields):
    return person.asks(text, group="team", mentioned=False, **fields)


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Yizhan, lunch 12", "lunch 12"),
        ("hey yizhan what time is it?", "what time is it?"),
        ("@Little Bird $5 coffee", "$5 coffee"),
        ("Yizhan, /help", "/help"),
        ("Yizhan remind me at 5", "remind me at 5"),
        ("驿站，午饭35", "午饭35"),
        ("驿站帮我记一下", "帮我记一下"),
        ("when is lunch, Yizhan?", "when is lunch?"),
        ("hi Yizhan!", "hi"),
        ("thanks Yizhan", "thanks"),
        ("驿站明天九点提醒我开会", "明天九点提醒我开会"),
        ("Yizhan is handy", None),
        ("Yizhan's list is long", None),
        ("ok Yizhan is broken", None),
        ("ask Yizhan", None),
        ("we tried Slack, Notion, Yizhan", None),
        ("驿站有你的快递", None),
        ("驿站几点关门？", None),
        ("驿站", None),
        ("", None),
    ],
)
def test_a_name_calls_us_only_when_it_is_used_to_call(said, meant):
    assert without_name(said, ["Yizhan", "驿站", "Little Bird"]) == meant


async def test_its_name_is_no_part_of_a_request_in_a_direct_chat(world):
    assert "19:00 · stretch" in (reply := await world.ada.asks("Yizhan, remind me at 7pm to stretch"))
    assert reply.startswith("Reminder set")
    assert "已记账" in await world.ada.asks("小驿，午饭35")


async def test_the_answer_to_our_question_needs_no_mention_and_the_ring_names_its_person(start_world):
    world = await start_world()
    assert "When" in await in_team(world.ada, "Yizhan, remind me to call Bo", sender_name="Ada L")
    assert await in_team(world.bo, "at 4pm") == ""
    assert await in_team(world.ada, "hang on", sender_name="Ada L") == ""
    assert "15:00" in await in_team(world.ada, "at 3pm", sender_name="Ada L")
    assert "15:30" in await in_team(world.ada, "no, 3:30", sender_name="Ada L")
    assert await in_team(world.ada, "no, I am busy", sender_name="Ada L") == ""
    await world.advance(hours=6)
    assert world.received("team")[-1] == "⏰ Ada L · Reminder: call Bo"


@pytest.mark.parametrize(("between", "minutes"), [("when is lunch?", 0), ("nice", 6)])
async def test_what_may_answer_somebody_else_or_comes_late_is_left_alone(start_world, between, minutes):
    world = await start_world()
    await in_team(world.ada, "Yizhan, remind me to call Bo")
    await in_team(world.bo, between)
    await world.advance(minutes=minutes)
    assert await in_team(world.ada, "at 1pm") == ""


async def test_a_models_question_is_answered_by_the_askers_next_message_only(start_world):
    world = await start_world(model=True)
    world.model.will_say("For which city?")
    world.model.will_say("Mild.")
    await in_team(world.ada, "Yizhan, how is the climate?")
    assert await in_team(world.ada, "Lisbon") == "Mild."
    assert await in_team(world.ada, "let us go there") == ""


@pytest.mark.slow
async def test_a_topic_is_known_by_its_meaning(start_world):
    async with EmbeddingServer() as server:
        manners = {"join": ["sim:team"], "topics": ["car"], "share": 1}
        world = await start_world(model=True, config={"embedding": server.settings(), "manners": manners})
        await world.add_document("a.md", "Nothing much.")
        await world.space.index.catch_up()
        world.model.will_say("Congratulations!")
        assert await in_team(world.bo, "lovely weather today") == ""
        assert await in_team(world.ada, "new automobile today") == "Congratulations!"
