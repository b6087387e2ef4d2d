"""A press is its command, typed by whoever pressed, and counts once."""

import pytest

from yizhan.plugin import Button, Command, Hooks, Outcome, Phrase, Plugin, answered
from yizhan.plugins.handoff.tables import feedback

DESK = {"people": {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}}
GYM = "What are the opening hours of the gym?"


async def test_each_person_s_press_acts_once_even_across_a_restart(start_world):
    votes = []

    async def poll(turn, _):
        return Outcome(answered("poll"), "Lunch?", buttons=(Button("Yes", "/vote yes"), Button("No", "/vote no")))

    async def vote(turn, choice):
        return Outcome(answered("vote"), "Counted.", effects=(lambda _: votes.append((turn.asker.name, choice)),))

    commands = [Command(run.__name__, Phrase("a poll", "投票"), run) for run in (poll, vote)]
    world = await start_world(plugins=[Plugin(name="poll", setup=lambda _: Hooks(commands=commands))])
    assert await world.ada.asks("/poll", group="all") == "Lunch?"
    assert await world.ada.presses("Yes", group="all") == "Counted."
    await world.restart()
    assert await world.ada.presses("Yes", group="all") == ""
    await world.bo.presses("Yes", group="all")
    await world.ada.presses("No", group="all")
    assert votes == [("ada", "yes"), ("bo", "yes"), ("ada", "no")]


async def test_a_press_gives_no_right_that_typing_would_not(start_world):
    world = await start_world(config=DESK)
    await world.ada.asks(GYM)
    await world.hana.asks("/answer 1 From six until ten.")
    await world.bo.says("/share 1 everyone", kind="press")
    await world.bo.says("not a command", kind="press")
    await world.advance(5)
    assert world.bo.received == ["Nothing with that number is waiting for you. /pending lists what is."]
    assert "everyone" in await world.hana.presses("Share with everyone")
    assert "six" in await world.bo.asks(GYM)


async def test_a_rating_is_of_the_answer_under_which_it_stands(world):
    await world.add_document("pay.md", "# Pay\nThe salary ceiling is 48500.")
    await world.ada.asks("What is the salary ceiling?")
    rated, (_, bad) = (await world.last_trace()).id, world.replies[-1].buttons
    await world.ada.asks("hello")
    assert "not answered you" in await world.bo.asks(bad.command)
    assert "noted" in await world.ada.presses("Not helpful")
    assert [(each.trace, each.person, each.good) for each in await world.store.read(feedback.page)] == [
        (rated, "sim:ada", False)
    ]


@pytest.mark.parametrize(("label", "command"), [("", "/a"), ("x" * 31, "/a"), ("a", "yes"), ("a", "/" + "字" * 22)])
def test_a_button_that_some_platform_would_refuse_cannot_be_made(label, command):
    with pytest.raises(ValueError, match="A button needs"):
        Button(label, command)
