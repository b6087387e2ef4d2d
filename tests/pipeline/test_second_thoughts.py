"""Edits, recalls, /stop and old backlog reach the history with no turn, and may race one."""

from dataclasses import replace

import pytest

from yizhan.channels.local import LocalChannel
from yizhan.core.channel import SendLater
from yizhan.pipeline import outbox
from yizhan.pipeline.tables import messages

BLOCKS = {"screening": {"block": [{"person": "sim:bo"}, {"keyword": "casino"}]}}


async def amend(world, event, kind, text=""):
    await world.space.intake.accept("sim", [replace(event, kind=kind, text=text)])


async def stopped(world):
    await world.bo.says("the zebra plan", group="team")
    await world.bo.says("/stop", group="team")


async def in_the_backlog(world):
    await world.bo.says("the zebra plan", group="team", backlog=True)


async def edited_in(world):
    said = await world.hana.says("nice weather", group="team")
    await world.advance(5)
    await amend(world, said, "edit", "the zebra casino")


@pytest.mark.parametrize("way_in", [stopped, in_the_backlog, edited_in])
async def test_what_is_shut_out_has_no_way_into_a_prompt(start_world, way_in):
    world = await start_world(model=True, config=BLOCKS)
    world.model.default = "Nothing much."
    await world.ada.says("the giraffe plan", group="team", backlog=True)
    await way_in(world)
    await world.advance(5)

    await world.ada.asks("what is the plan?", group="team")

    prompt = world.model.requests[-1].text
    assert "giraffe" in prompt and "zebra" not in prompt


async def test_a_blocked_sender_cannot_wipe_a_groups_conversation(start_world):
    world = await start_world(model=True, config=BLOCKS)
    world.model.default = "Friday."
    said = await world.bo.says("spam", group="team")
    await world.ada.asks("when is the launch?", group="team")

    await amend(world, said, "edit", "more spam")
    await world.ada.asks("and where is the party?", group="team")

    first, second = world.model.requests
    assert second.messages[: len(first.messages)] == first.messages


async def test_a_message_recalled_during_someone_elses_answer_leaves_the_prompt(start_world):
    world = await start_world(model=True, config={"chat": {"merge_window": 0}})
    world.model.default = "Friday."
    said = await world.bo.says("the door code is 4471", group="team")
    await world.settle()
    world.model.hold()
    await world.ada.says("when is the launch?", group="team", mentioned=True)
    world.in_background(world.settle())
    await world.model.wait_for_request()

    await amend(world, said, "recall")
    world.model.release()
    await world.until(lambda: world.received("team"))
    await world.ada.asks("and where is the party?", group="team")

    assert "4471" not in world.model.requests[-1].text


async def test_a_recall_calls_off_an_answer_that_has_not_left_but_not_a_receipt(world, monkeypatch):
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave a year.")
    await world.store.write(outbox.post, "sim:ada", "first in line", world.clock.now(), cause="test")
    with monkeypatch.context() as busy:
        busy.setattr(LocalChannel, "send", refuse)
        asked = []
        for text in ("how many days of annual leave do staff get?", "lunch 35"):
            asked.append(await world.ada.says(text))
            await world.advance(2)
        for event in asked:
            await amend(world, event, "recall")
    await world.advance(minutes=2)

    _, receipt = world.ada.received
    assert "35" in receipt


async def refuse(*_):
    raise SendLater("Too many requests.")


async def test_a_reply_that_was_called_off_does_not_come_back_when_its_job_expires(world):
    def post_and_call_off(db):
        reply = outbox.post(db, "gone:ada", "too late", world.clock.now(), cause="test", fallbacks=["sim:ada"])
        messages.rewrite(db, reply, text="too late", details={"called_off": "paused"}, state="recalled")

    await world.store.write(post_and_call_off)
    await world.advance(minutes=5)

    assert world.ada.received == []
