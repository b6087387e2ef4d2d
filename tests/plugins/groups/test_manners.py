import asyncio

import pytest

from yizhan.agent.citations import UNKNOWN_MARK
from yizhan.plugins.groups.interruption_policy import interrupts
from yizhan.tools.tool import Call, Effect, tool

JOINS = {"join": ["sim:all"], "topics": ["cat", "年假"], "share": 1}
CATCH_ALL = [{"match": "regex", "pattern": ".", "reply": "Indeed"}]


@pytest.fixture
def start_group(start_world):
    async def start(**manners):
        return await start_world(config={"manners": JOINS | manners, "rules": CATCH_ALL})

    return start


def overhears(speaker, text, group="all"):
    return speaker.asks(text, group=group, mentioned=False)


async def test_it_joins_for_its_topics_and_its_name_and_only_where_it_is_told_to(start_group):
    world = await start_group()
    assert await overhears(world.ada, "the bus was late") == ""
    assert "interest of 0.00" in await world.ada.asks("/why", group="all")
    assert await overhears(world.ada, "I love cats", group="other") == ""
    assert await overhears(world.ada, "I love cats") == "Indeed"
    assert "its interest reached the threshold" in await world.ada.asks("/why", group="all")
    assert await overhears(world.bo, "I bet Yizhan knows") == "Indeed"


async def test_someone_it_has_just_talked_to_need_not_call_it_again(start_group):
    world = await start_group()
    await world.ada.asks("tell me a story", group="all")
    assert await overhears(world.bo, "and then what?") == ""
    assert await overhears(world.ada, "and then what?") == "Indeed"


async def test_it_speaks_sooner_in_a_lively_chat_and_the_same_on_every_run(start_group):
    async def wait_for_reply(world, text):
        began = world.clock.now()
        assert await overhears(world.bo, text) == "Indeed"
        return world.clock.now() - began

    first, second, lively = await start_group(), await start_group(), await start_group()
    quiet = await wait_for_reply(first, "my cat is ill")
    assert await wait_for_reply(second, "my cat is ill") == pytest.approx(quiet)
    for question in ("who is in?", "what is for lunch?", "where?"):
        await lively.ada.asks(question, group="all")
    await lively.restart()
    assert await wait_for_reply(lively, "my cat is ill") < 3 < 10 < quiet


async def test_a_mention_does_not_wait_behind_a_remark(start_group):
    world = await start_group()
    await world.ada.says("my cat is ill", group="all")
    await world.advance(2)
    await world.bo.says("where is the vet?", group="all", mentioned=True)
    await world.advance(2)
    assert world.received("all") == ["Indeed"]
    assert (await world.last_trace()).asker == "sim:bo"


async def test_it_keeps_to_its_share_says_nothing_into_silence_and_still_answers_a_mention(start_group):
    world = await start_group(share=0.05)
    for n in range(300):
        await world.person(f"p{n % 7}").says(f"cat a{n} b{n} c{n}", group="all")
        if n % 3 == 2:
            await world.advance(60)
    said = len(world.received("all"))
    await world.advance(days=1)

    assert 10 <= said == len(world.received("all")) <= 15
    assert await world.ada.asks("are you awake?", group="all") == "Indeed"


@pytest.mark.parametrize("mentioned", [False, True])
async def test_a_chorus_gets_one_retort(start_world, mentioned):
    world = await start_world(model=True, config={"manners": JOINS})
    world.model.default = "How rude."
    for speaker, text in ((world.ada, "ugly cat"), (world.bo, "Ugly cat!"), (world.ada, "such an ugly cat")):
        await speaker.says(text, group="all", mentioned=mentioned)
        await world.advance(2)
    await world.advance(60)
    assert world.received("all") == ["How rude."]


async def test_the_same_question_from_two_people_is_answered_twice(start_group):
    world = await start_group()
    assert [await each.asks("where is it?", group="all") for each in (world.ada, world.bo)] == ["Indeed"] * 2


@pytest.mark.parametrize("flagged", [True, False])
@pytest.mark.parametrize("delay", [0.2, 10])
async def test_a_bot_that_answers_everything_is_dropped_and_people_are_not(start_group, flagged, delay):
    world = await start_group(join=[])
    peer, topics = world.person("peer"), iter(["tea", "rain", "jazz", "maps", "owls", "chess", "glue", "kites"])

    def retort():
        return peer.asks(f"What about {next(topics)}?", group="all", quoted="Indeed", bot=flagged)

    while await retort():
        await world.advance(delay)

    assert len(world.received("all")) == 5
    assert "bot" in (await world.last_trace()).reason
    await world.restart()
    assert await world.ada.asks("is anyone there?", group="all") == "Indeed"
    assert await retort() == ""


async def test_a_person_can_talk_at_length_in_a_group_and_repeat_themselves_in_private(start_group):
    world = await start_group(join=[])
    for n, pause in enumerate([8, 21, 5, 14, 40, 9, 17, 6]):
        await world.advance(pause)
        assert await world.ada.asks(f"then step {n}", group="all", quoted="Indeed") == "Indeed"
        assert await world.bo.asks(f"what is item {n}?", group="other") == "Indeed"
    assert [await world.hana.asks("ugly cat", quoted="Indeed") for _ in range(8)] == ["Indeed"] * 8


async def test_it_sleeps_wakes_when_pressed_and_goes_back_to_sleep(start_group):
    world = await start_group(sleep="23:00-07:00")
    await world.advance(hours=14)

    assert await overhears(world.ada, "my cat is ill") == ""
    assert await world.ada.asks("help?") == "Indeed"
    calls = [await world.ada.asks(f"help {n}?", group="all") for n in range(4)]
    assert "asleep until 07:00" in calls[0] and calls[1:] == ["", "Indeed", "Indeed"]
    await world.advance(minutes=11)
    assert "asleep" in await world.bo.asks("help?", group="all")
    await world.advance(hours=7)
    assert await overhears(world.ada, "my cat is ill") == "Indeed"


async def test_uninvited_it_answers_from_public_documents_or_not_at_all(start_world):
    config = {"manners": JOINS, "people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}}
    world = await start_world(config=config)
    await world.add_document("leave.md", "# 休假\n员工每年有12天带薪年假。")
    await world.add_document("cats.md", "# Cats\nThe office cat food budget is 900.", "hr")

    assert await overhears(world.ada, "where does the cat sleep at night?") == ""
    assert await overhears(world.hana, "what is the office cat food budget?") == ""
    assert (await world.last_trace()).reason.endswith("nothing to add")
    assert world.replies == []
    assert "12天" in await overhears(world.bo, "年假有多少天？")


@pytest.mark.parametrize(("limit", "answers"), [(0, ["a table", "for two"]), (1, ["a table\nfor two"])])
async def test_more_words_during_an_answer_begin_it_again_if_that_is_turned_on(start_world, limit, answers):
    world = await start_world(model=True, config={"manners": {"interruptions": limit}, "chat": {"merge_window": 0}})
    world.model.default = lambda request: request.user_text.rpartition("Reply to this:\n")[2]
    world.model.hold()
    await world.ada.says("a table")
    world.in_background(world.settle())
    await world.model.wait_for_request()

    await world.ada.says("for two")
    world.model.release()
    await world.until(lambda: len(world.ada.received) == len(answers))
    await world.advance(5)

    assert world.ada.received == answers


def test_the_chance_of_interrupting_falls_and_ends_at_the_limit():
    shares = [sum(interrupts(f"line {n}", so_far, 3) for n in range(500)) / 500 for so_far in range(4)]
    assert shares == pytest.approx([1, 0.7, 0.49, 0], abs=0.06)


async def test_uninvited_it_acts_on_nothing_and_the_model_may_pass(start_world):
    world = await start_world(model=True, config={"manners": JOINS})
    world.model.will_say(UNKNOWN_MARK)
    world.model.will_say(UNKNOWN_MARK)
    world.model.will_say("You have none.")

    assert await overhears(world.ada, "remind me to feed the cat in 10 minutes") == ""
    assert await overhears(world.bo, "could somebody order cat litter?") == ""
    await world.ada.asks("do I have plans?", group="all")
    await world.advance(hours=1)

    assert [bool(request.tools) for request in world.model.requests] == [False, False, True]
    assert [reply.text for reply in world.replies] == ["You have none."]


async def test_an_interruption_does_not_repeat_what_was_already_done(start_world):
    world = await start_world(model=True, config={"manners": {"interruptions": 1}, "chat": {"merge_window": 0}})
    done, release = [], asyncio.Event()

    @tool(effect=Effect.WRITES)
    async def book(call: Call) -> str:
        """Book a table."""
        done.append("begun")
        await release.wait()
        done.append("booked")
        return "Booked."

    async def source(turn):
        return [book]

    world.space.hooks.tool_sources += (source,)
    world.model.will_call(("use_tool", {"name": "book"}))
    world.model.will_say("Booked, by the window.")
    await world.ada.says("a table")
    await world.until(lambda: done)
    await world.ada.says("by the window")
    release.set()
    await world.until(lambda: world.ada.received)

    assert done == ["begun", "booked"] and world.ada.received == ["Booked, by the window."]
    assert "a table\nby the window" in world.model.requests[-1].text
