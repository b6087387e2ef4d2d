import pytest

from yizhan.core.events import Attachment
from yizhan.pipeline.tables import messages

LEAVE = "# 年假\n员工每年有12天年假。"
QUESTION = "年假有多少天"
WIFI = {"rules": [{"match": "contains", "pattern": "wifi", "reply": "Guest-5G"}]}


async def burst(world, *texts):
    before = len(world.ada.received)
    for text in texts:
        await world.ada.says(text)
    await world.advance(10)
    return world.ada.received[before:]


@pytest.mark.parametrize(("errand", "done"), [("午饭35", "35"), ("明天8点提醒我开会", "开会"), ("wifi", "Guest-5G")])
async def test_an_errand_and_a_question_in_one_burst_are_both_dealt_with(start_world, errand, done):
    world = await start_world(config=WIFI)
    await world.add_document("leave.md", LEAVE)

    first, second = await burst(world, errand, QUESTION)
    assert done in first and "年假" not in first and "12天" in second

    await world.advance(hours=1)
    first, second = await burst(world, QUESTION, errand)
    assert "12天" in first and done in second and "年假" not in second


async def test_one_errand_in_two_messages_stays_whole(world):
    (reply,) = await burst(world, "提醒我开会", "明天8点")
    assert "开会" in reply and "8:00" in reply


async def test_one_mention_covers_both_parts_of_a_burst(world):
    await world.add_document("leave.md", LEAVE)
    await world.ada.says("午饭35", group="team", mentioned=True)
    await world.ada.says(QUESTION, group="team")
    await world.advance(10)

    assert "35" in "".join(world.ada.received + world.received("team"))
    assert "12天" in "".join(world.received("team"))


async def test_the_model_is_shown_that_the_errand_was_done(start_world):
    world = await start_world(model=True)
    world.model.will_say("12天。")

    await burst(world, "午饭35", QUESTION)

    (request,) = world.model.requests
    assert request.user_text.endswith(f":\n{QUESTION}") and "Earlier, you said" in request.user_text


async def test_a_burst_too_big_for_one_turn_loses_no_message(start_world):
    world = await start_world(model=True)
    world.model.default = "Got it."
    await burst(world, "alpha " * 5333, "and the last word is zebra")
    assert "zebra" in world.model.requests[-1].user_text

    for n in range(12):
        await world.bo.says("", attachments=(Attachment("voice", f"ref-{n}", transcript=f"clip number {n}"),))
    await world.advance(10)
    assert "clip number 11" in world.model.requests[-1].user_text
    assert await world.store.read(messages.waiting, "sim:bo") == []
