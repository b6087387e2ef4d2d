"""A model's reply about a person's records says what was really done."""

import pytest

from yizhan.plugins.memory.tables import facts
from yizhan.plugins.reminders import repository

ADA = frozenset({"sim:ada"})
VAGUE = "sort out that dentist thing we spoke of"


@pytest.fixture
async def world(start_world):
    return await start_world(model=True)


async def after(world, *calls, says="Done.", asked=VAGUE):
    for call in calls:
        world.model.will_call(call)
    world.model.will_say(says)
    return await world.ada.asks(asked)


async def known(world):
    return [fact.text for fact in await world.store.read(facts.of_people, ADA) if fact.until is None]


async def test_the_confirmation_has_the_stored_time_and_can_be_corrected_and_undone(world):
    call = ("set_reminder", {"text": "dentist", "when": "2026-03-03T15:00"})
    reply = await after(world, call, says="I'll remind you at 4pm. Take your card.")
    assert reply == "Take your card.\n\nReminder set: 2026-03-03 Tuesday 15:00 · dentist"
    assert "15:30" in await world.ada.asks("no, 3:30")
    await world.ada.asks("undo")
    await world.ada.asks("undo")
    assert await world.store.read(repository.pending, ADA) == []


@pytest.mark.parametrize(
    "claim",
    [
        "Sure! I'll remind you tomorrow at 3pm.",
        "Done. Your reminder has been set for 3pm.",
        "I've set an alarm for 3pm.",
        "好的，我会在明天3pm提醒你。",
        "已为你设置3pm的提醒。",
        "I've logged 3pm's lunch as an expense.",
        "I added 3pm tea to your shopping list.",
    ],
)
async def test_a_claim_with_no_change_behind_it_is_taken_out(world, claim):
    reply = await after(world, says=claim)
    assert reply.startswith("No ")
    assert "3pm" not in reply


async def test_nor_does_a_call_that_saved_nothing_support_one(world):
    call = ("set_reminder", {"text": "dentist", "when": "2020-01-01T15:00"})
    assert (await after(world, call, says="Reminder set!")).startswith("No reminder was saved")


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        (VAGUE, "Tell me a time and I'll remind you."),
        (VAGUE, "Shall I set a reminder?"),
        (VAGUE, "You have no reminder set for that."),
        (VAGUE, "On an iPhone, tap Save and the alarm is set."),
        ("翻译成英文：我会提醒你", "I will remind you."),
    ],
)
async def test_other_talk_of_reminders_is_left_alone(world, asked, reply):
    assert await after(world, says=reply, asked=asked) == reply


async def test_a_zone_that_the_model_sets_holds_for_its_next_call(world):
    zone, reminder = {"zone": "Europe/London"}, {"text": "dentist", "when": "2026-03-03T15:00"}
    assert "Europe/London" in await after(world, ("set_time_zone", zone), ("set_reminder", reminder))
    assert (await world.store.read(repository.pending, ADA))[0].schedule["zone"] == "Europe/London"


async def test_the_model_corrects_a_fact_and_can_only_propose_forgetting_one(world):
    await world.ada.asks("remember that my bike is the red one")
    await after(world, ("save_memory", {"fact": "I ride a blue Brompton", "replaces": "my bike is the red one"}))
    assert await known(world) == ["I ride a blue Brompton"]
    assert "Do you mean this?" in await after(world, ("forget_memory", {"what": "Brompton"}), says="Forgotten!")
    assert await known(world) == ["I ride a blue Brompton"]
    await world.ada.asks("yes")
    assert await known(world) == []


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("alarm", "set_reminder"),
        ("wake me", "set_reminder"),
        ("闹钟", "set_reminder"),
        ("spent money", "ledger_add"),
        ("budget", "ledger_budget"),
        ("groceries", "change_list"),
        ("todo", "show_list"),
        ("timezone", "set_time_zone"),
        ("forget", "forget_memory"),
    ],
)
async def test_tools_are_found_by_everyday_words(world, words, name):
    assert f'"{name}"' in await world.ada.calls("find_tools", query=words)
