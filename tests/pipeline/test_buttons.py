"""A press is its command, typed by whoever pressed, and counts once."""

import pytest

from yizhan.channels.markup import render
from yizhan.pipeline.buttons import as_text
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

    commands = [Command(run.__name__, Phrase("a poll"), run) for run in (poll, vote)]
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


async def test_a_ring_s_buttons_act_on_that_ring_and_only_for_its_owner(world):
    for text in ("in 5 minutes stretch", "in 6 minutes call Mum", "tomorrow at 9am pay the rent"):
        await world.ada.asks(f"/remind {text}", group="all")
    assert "No such" in await world.ada.asks("/done", group="all")
    await world.advance(minutes=7)
    (done, snooze), _ = (reply.buttons for reply in world.replies if reply.buttons)
    assert "No such" in await world.bo.presses("Done", group="all")
    assert "stretch" in await world.ada.asks(snooze.command, group="all")
    assert "call Mum" in await world.ada.presses("Snooze 10 min", group="all")
    assert await world.ada.presses("Snooze 10 min", group="all") == ""
    assert "done: stretch" in await world.ada.asks(done.command, group="all")
    known = len(world.received("all"))
    await world.advance(days=1)
    assert world.received("all")[known:] == ["⏰ ada · Reminder: call Mum", "⏰ ada · Reminder: pay the rent"]


@pytest.mark.parametrize(("said", "minutes"), [("/snooze", 10), ("/snooze 1 hour", 60), ("/snooze 1小时", 60)])
async def test_snooze_takes_a_length(world, said, minutes):
    await world.ada.asks("/remind in 5 minutes stretch")
    await world.advance(minutes=6)
    await world.ada.asks(said)
    await world.advance(minutes=minutes - 1)
    rings = sum(bool(reply.buttons) for reply in world.replies)
    await world.advance(minutes=2)
    assert (rings, sum(bool(reply.buttons) for reply in world.replies)) == (1, 2)


async def test_a_ring_with_its_commands_written_out_can_be_quoted(world):
    await world.ada.asks("/remind in 5 minutes stretch")
    await world.ada.asks("/remind in 6 minutes call Mum")
    await world.advance(minutes=7)
    ring = world.replies[-2]
    quoted = f"{ring.text}\n\n{render(as_text(ring.buttons, ring.text), 'plain')}"
    assert "stretch" in await world.ada.asks("snooze", quoted=quoted)
