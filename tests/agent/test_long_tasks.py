"""Long work: its limits, its notes on older steps, and its progress in the chat."""

import asyncio
import json
import re

import pytest

from tests.support.model_server import Call as Calls
from tests.support.model_server import Fail
from tests.support.tools import OWNER, give
from yizhan.core.events import Event
from yizhan.core.readers import EVERYONE
from yizhan.db.columns import metadata
from yizhan.pipeline.tables import steps
from yizhan.tools.tool import Call, Effect, Result, tool


@pytest.fixture
async def world(start_world):
    return await start_world(model=True, config=OWNER)


def pages(world, *, words=0, seconds=0, audience=EVERYONE):
    """Gives a tool whose page N holds FACT-N, and returns the list of pages that it has served."""
    served = []

    @tool(effect=Effect.READS)
    async def page(call: Call, n: int) -> Result:
        served.append(n)
        world.clock.move_to(world.clock.now() + seconds)
        return Result("lorem " * words + f"FACT-{n}.", audience=audience)

    give(world, page)
    return served


def facts(text):
    return sorted({int(n) for n in re.findall(r"FACT-(\d+)", text)})


def is_for_notes(request):
    return "You keep the notes" in request.messages[0]["content"]


def researcher(count, *, at_once=1):
    """It knows only what its prompt holds."""

    def respond(request):
        known = facts(request.text)
        missing = [n for n in range(1, count + 1) if n not in known]
        if is_for_notes(request) or not missing or "last tool call" in request.messages[-1]["content"]:
            return "Found " + " ".join(f"FACT-{n}" for n in known)
        return Calls(*(("page", {"n": n}) for n in missing[:at_once]))

    return respond


async def small_window(world, tokens=12_000):
    await world.configure(models=[world.model.settings(context_tokens=tokens)])
    world.model.context_limit = tokens


@pytest.mark.parametrize(
    ("who", "group", "read"), [("bo", None, 30), ("ada", "team", 30), ("hana", "team", 30), ("bo", "team", 8)]
)
async def test_work_goes_on_while_it_makes_progress_except_for_a_stranger_in_a_group(world, who, group, read):
    await world.configure(people={"owners": ["sim:ada"], "groups": {"hr": ["sim:hana"]}})
    pages(world)
    world.model.default = researcher(30)
    told = await world.person(who).asks("read all the pages", group=group)
    assert len(facts(told)) == read
    assert ("limit on steps" in told) == (read < 30)


@pytest.mark.parametrize(
    ("allow", "config", "read"),
    [
        (["*"], {}, 8),
        (["*", "ada"], {}, 8),
        (["*", "bo"], {}, 12),
        (["*"], {"people": {"groups": {"hr": ["open:bo"]}}}, 12),
        (["*"], {"screening": {"allow": [{"person": "open:bo"}]}}, 12),
    ],
)
async def test_someone_whom_only_an_open_channel_lets_in_gets_few_rounds(world, allow, config, read):
    channel = {"id": "open", "type": "telegram", "token": "1:a", "allow": allow, "enabled": False}
    await world.configure(channels=[channel], **config)
    world.runtime.channels.attach("open", world.channel())
    pages(world)
    world.model.default = researcher(12)
    await world.space.intake.accept("open", [Event("m1", "bo", "read all the pages")])
    await world.advance(10)
    assert len(facts("\n".join(world.received("bo")))) == read


@pytest.mark.parametrize(
    ("wanted", "rounds"),
    [
        (lambda n: ("page", {"n": 1}), 6),
        (lambda n: ("page", {"n": n % 3}), 8),
        (lambda n: (f"absent_{n}", {}), 5),
        (lambda n: ("search_knowledge", {"query": f"wording {n}"}), 21),
    ],
)
async def test_going_round_in_circles_is_warned_of_and_then_ended(world, wanted, rounds):
    pages(world, words=1500 * (rounds == 6))
    world.model.default = lambda request: Calls(wanted(len(request.tool_results)))
    told = await world.ada.asks("look into it")

    assert "made no progress" in told and "unavailable" not in told
    assert len(world.model.requests[-1].tool_results) == rounds
    assert "nothing new" in world.model.requests[-2].text
    assert (await world.last_trace()).category == "failed"


async def test_different_writes_with_the_same_result_are_progress(world):
    @tool(effect=Effect.WRITES)
    async def file(call: Call, n: int) -> str:
        return "Filed."

    give(world, file)
    world.model.default = lambda r: Calls(("file", {"n": n})) if (n := len(r.tool_results)) < 25 else "All filed."
    assert await world.ada.asks("file them all") == "All filed."


async def test_at_a_limit_the_records_say_what_is_done_and_left_and_it_can_go_on(world):
    @tool(effect=Effect.WRITES)
    async def pay(call: Call, to: str) -> str:
        return "Paid."

    await world.configure(agent={"max_rounds": 2})
    give(world, pay)
    world.model.will_call(("pay", {"to": "Acme"}))
    plan = [{"text": "Pay Acme", "state": "done"}, {"text": "Pay Zenith", "state": "todo"}]
    world.model.will_call(("use_tool", {"name": "update_plan", "arguments": {"items": plan}}))
    world.model.will_call(("pay", {"to": "Zenith"}))
    told = await world.ada.asks("settle the invoices")
    assert "Left: Pay Zenith" in told and "not undone: pay (Acme)\n" in told

    world.model.will_say("Going on.")
    await world.ada.asks("go on with the rest")
    assert world.model.requests[-1].tool_results[0] == "Paid." and "Pay Zenith" in world.model.requests[-1].text


async def test_the_deadline_gives_the_model_a_last_word(world):
    pages(world, seconds=1000)
    world.model.default = researcher(30)
    await world.ada.asks("read all the pages")
    assert facts(world.ada.received[-1]) == [1, 2, 3, 4] and "time limit" in world.ada.received[-1]


async def test_a_spent_budget_is_named_as_the_reason(world):
    await world.configure(budget={"total": {"tokens": 15_000}, "answer_tokens": 300})
    served = pages(world)
    world.model.default = researcher(100)
    told = await world.bo.asks("read all the pages")
    assert "budget is used up" in told and f"page ×{len(served)}" in told and "unavailable" not in told


@pytest.mark.parametrize(("outage", "ending"), [(60, "FACT-6"), (600, "model stopped answering")])
async def test_an_outage_late_in_a_task_is_waited_out_like_any_other(world, outage, ending):
    served, work, began = pages(world, seconds=100), researcher(6), world.clock.now()
    world.model.default = lambda r: Fail(503) if 500 <= world.clock.now() - began < 500 + outage else work(r)
    await world.ada.asks("read all the pages")
    assert ending in world.ada.received[-1]
    assert len(served) == len(set(served))


async def test_a_long_task_does_not_keep_a_group_waiting(world):
    pages(world, seconds=100)
    work = researcher(30)

    async def respond(request):
        if len(request.tool_results) == 1:
            await world.bo.says("where is the lift?", group="team", mentioned=True)
        return "On the left." if "lift" in request.user_text else work(request)

    world.model.default = respond
    await world.ada.asks("read all the pages", group="team")
    await world.advance(5)
    *_, paused, answer = world.received("team")
    assert "others in this group are waiting" in paused and answer == "On the left."


@pytest.mark.parametrize("at_once", [1, 10])
async def test_no_page_is_lost_when_they_outgrow_the_window(world, at_once):
    await small_window(world)
    served = pages(world, words=900)
    world.model.default = researcher(20, at_once=at_once)
    assert facts(await world.ada.asks("read all the pages")) == sorted(served) == list(range(1, 21))
    assert world.model.rejections == []
    assert (await world.last_trace()).model_calls == sum(bool(r.tools) or is_for_notes(r) for r in world.model.requests)


async def test_no_page_is_lost_when_the_window_is_smaller_than_configured(world):
    world.model.context_limit = 9000
    served = pages(world, words=900)
    world.model.default = researcher(20)
    assert facts(await world.ada.asks("read all the pages")) == sorted(served) == list(range(1, 21))


async def test_a_summarised_result_can_be_read_again_in_its_own_run_alone(world):
    await small_window(world)
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave.")
    pages(world, words=900, audience=None)

    def respond(request):
        if is_for_notes(request):
            return "Nothing of note."
        if "12 days" in request.messages[-1]["content"] and "notes on them" in request.text:
            return "Twelve [S1]."
        if named := re.search(r"(step-\d+-\d+): search_knowledge", request.text):
            assert "12 days" not in request.text
            return Calls(("read_more", {"output": named[1]}))
        count = len(request.tool_results)
        return Calls(("page", {"n": count}) if count else ("search_knowledge", {"query": "annual leave"}))

    world.model.default = respond
    await world.ada.asks("look into it", group="team")
    assert "leave.md" in world.ada.received[-1] and "Twelve" not in str(world.received("team"))
    assert "no output" in await world.bo.calls("read_more", output="step-1-0")


async def halfway(world):
    """Leaves a run with notes stuck in a call to the model."""
    await small_window(world)
    pages(world, words=900)
    work = researcher(20)

    async def respond(request):
        if "FACT-12" in request.text:
            await asyncio.Event().wait()
        return work(request)

    world.model.default = respond
    world.in_background(world.bo.asks("read all the pages"))
    await world.until(lambda: any("FACT-12" in request.text for request in world.model.requests[-1:]))


async def test_a_restart_repeats_neither_steps_nor_notes(world):
    await halfway(world)
    noted = {request.text for request in world.model.requests[:-1] if is_for_notes(request)}
    before = len(world.model.requests)
    await world.restart()
    served = pages(world, words=900)
    world.model.default = researcher(20)
    await world.settle()

    assert served == list(range(13, 21)) and len(facts(world.bo.received[-1])) == 20
    assert noted and not noted & {request.text for request in world.model.requests[before:]}
    assert await world.store.read(lambda db: db.all(steps.steps.select())) == []


async def test_erasing_a_person_takes_their_unfinished_task_with_them(world):
    def everything(db):
        return json.dumps([db.all(table.select()) for table in metadata.tables.values()], default=str)

    await halfway(world)
    assert "FACT-" in await world.store.read(everything)
    await world.bo.says("/erase")
    await world.until(lambda: world.bo.received)
    await world.bo.says("/erase confirm")
    await world.until(lambda: len(world.bo.received) > 1)
    assert "FACT-" not in await world.store.read(everything)


async def test_an_hour_s_work_sends_six_updates_which_no_prompt_holds(world):
    pages(world, seconds=35)
    world.model.will_call(("update_plan", {"items": [{"text": "Read the archive", "state": "doing"}]}))
    world.model.default = researcher(100)
    await world.ada.asks("read all the pages")
    *updates, answer = world.ada.received
    assert len(updates) == 6 and all("Now: Read the archive" in each for each in updates) and "FACT-100" in answer

    await world.ada.asks("what did you find?")
    assert not any("Still working" in request.text for request in world.model.requests)


async def test_a_group_s_updates_hold_nothing_that_the_run_has_read(world):
    pages(world, seconds=35, audience=None)
    world.model.will_call(("page", {"n": 1}))
    world.model.will_call(("update_plan", {"items": [{"text": "Check FACT-1", "state": "doing"}]}))
    world.model.default = researcher(5)
    await world.ada.asks("read all the pages", group="team")
    assert "Still working" in world.received("team")[0] and "FACT" not in str(world.received("team"))


async def test_a_chat_whose_replies_are_reviewed_gets_no_updates(world):
    await world.configure(drafts={"chats": {"sim:bo": "always"}})
    pages(world, seconds=35)
    world.model.default = researcher(5)
    assert "Still working" not in await world.bo.asks("read all the pages")
