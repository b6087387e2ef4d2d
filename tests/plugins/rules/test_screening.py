from yizhan.core.events import Attachment, Event
from yizhan.pipeline.tables import traces

CONFIG = {"people": {"owners": ["sim:hana"]}, "rules": [{"match": "regex", "pattern": ".", "reply": "Yes"}]}


async def test_an_owner_blocks_someone_for_a_while_and_nobody_else_can(start_world):
    world = await start_world(config=CONFIG)
    assert "Only an owner" in await world.bo.asks("/block person ada")
    assert "12:00" in await world.hana.asks("/block person ada 2h")
    await world.restart()

    assert await world.ada.asks("anyone?") == ""
    assert (await world.last_trace()).reason == "the sender is blocked"
    assert await world.bo.asks("anyone?") == "Yes"
    assert "sim:ada" not in await world.hana.asks("/block", group="all")
    assert "block person sim:ada" in world.hana.received[-1]
    await world.advance(hours=2)
    assert await world.ada.asks("anyone?") == "Yes"


async def test_a_blocked_chat_can_be_unblocked_from_inside(start_world):
    world = await start_world(config=CONFIG)
    await world.hana.asks("/block chat", group="all")
    assert await world.ada.asks("anyone?", group="all") == ""
    assert "Removed" in await world.hana.asks("/unlist chat", group="all")
    assert await world.ada.asks("anyone?", group="all") == "Yes"


async def test_keywords_are_whole_words_in_any_script_and_a_phrase_can_be_spared(start_world):
    screening = {
        "block": [{"keyword": "kill"}, {"keyword": "赌博", "until": "2026-03-03"}],
        "allow": [{"keyword": "kill the process"}],
    }
    world = await start_world(config=CONFIG | {"screening": screening})
    said = ["KILL him", "a new skill", "kill the process", "kill the process, kill him", "賭 博"]
    assert [await world.ada.asks(text) for text in said] == ["", "Yes", "Yes", "", ""]
    assert await world.ada.asks("", attachments=(Attachment("voice", "x", transcript="kill him"),)) == ""
    await world.advance(hours=14)
    assert await world.ada.asks("赌博") == "Yes"


async def test_a_stored_allowance_admits_a_stranger_until_it_ends(start_world):
    channel = {"id": "tg", "type": "telegram", "token": "1:a", "enabled": False}
    world = await start_world(config=CONFIG | {"channels": [channel]})

    async def verdict(key):
        await world.space.intake.accept("tg", [Event(key, "42", "anyone?")])
        await world.advance(2)
        return (await world.store.read(traces.latest, 1, "tg:42"))[0].verdict

    await world.hana.asks("/allow keyword anyone")
    assert await verdict("1") == "ignored"
    await world.hana.asks("/allow person tg:42 for 1m")
    assert await verdict("2") == "answered"
    await world.advance(60)
    assert await verdict("3") == "ignored"


async def test_a_flood_is_told_once_and_explained_while_others_are_served(start_world):
    world = await start_world(config=CONFIG | {"chat": {"merge_window": 0}})
    replies = [await world.ada.asks("again") for _ in range(34)]

    assert replies[:30] == ["Yes"] * 30
    assert "Wait a minute" in replies[30] and replies[31:] == [""] * 3
    assert "rate limit" in await world.ada.asks("/why")
    assert await world.bo.asks("again") == "Yes"
    await world.advance(4)
    assert [await world.ada.asks("again") for _ in range(2)] == ["Yes", ""]


async def test_a_cooldown_delays_a_question_and_does_not_drop_it(start_world):
    world = await start_world(config=CONFIG | {"screening": {"cooldown": 20}})
    await world.ada.asks("one")
    await world.ada.says("two")
    await world.advance(15)
    assert world.ada.received == ["Yes"]
    await world.restart()
    await world.advance(6)
    assert world.ada.received == ["Yes", "Yes"]


async def test_with_no_model_a_greeting_is_returned_and_ok_is_left_alone(world):
    assert "/help" in await world.ada.asks("hello")
    assert await world.ada.asks("好的谢谢") == "不客气。"
    assert await world.ada.asks("嗯嗯") == ""


async def test_thanks_costs_nothing_but_ok_to_the_models_question_reaches_it(start_world):
    world = await start_world(model=True)
    world.model.will_say("Shall I book Friday?")
    world.model.will_say("Booked.")
    await world.ada.asks("thanks, and when is the room free?")

    assert await world.ada.asks("ok") == "Booked."
    assert await world.ada.asks("thank you!") == "You're welcome."
    assert await world.ada.asks("ok") == ""
    assert len(world.model.requests) == 2


async def test_old_messages_played_again_are_not_taken_for_a_flood(start_world):
    world = await start_world(config=CONFIG)
    await world.ada.asks("today")
    assert await world.ada.asks("last week", at=world.clock.now() - 7 * 86400) == "Yes"
