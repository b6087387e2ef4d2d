"""The loop and the toolbox, driven by a scripted model."""

import asyncio
import json
import re

import pytest

from tests.support.model_server import Call as Calls
from tests.support.tools import OWNER, call, calls, give
from yizhan.agent.tasks import task_turn
from yizhan.core.model import ToolCall
from yizhan.core.profile import Profile
from yizhan.core.readers import EVERYONE, groups_audience
from yizhan.pipeline import outbox
from yizhan.tools.tables import tool_calls
from yizhan.tools.tool import Call, Direct, Effect, Result, Tool, Who, tool


@pytest.fixture
async def world(start_world):
    return await start_world(model=True, config=OWNER)


def saying(name, result, effect=Effect.READS, description="Something.", **options):
    async def run(call, arguments):
        return result

    return Tool(run, effect, name, description, {"type": "object"}, **options)


def use_profile(world, profile):
    async def pick(turn):
        return profile

    object.__setattr__(world.space.hooks, "profiles", (pick,))


async def test_reads_run_together_and_writes_in_order(world):
    both, order = asyncio.Barrier(2), []

    @tool(effect=Effect.READS, seconds=20)
    async def meet(call: Call) -> str:
        await both.wait()
        return "met"

    @tool(effect=Effect.WRITES)
    async def note(call: Call, pause: float) -> str:
        await asyncio.sleep(pause)
        order.append(pause)
        return "noted"

    give(world, meet, note)
    assert await calls(world, world.ada, ("meet", {}), ("meet", {})) == ["met", "met"]
    await calls(world, world.ada, ("note", {"pause": 0.05}), ("use_tool", {"name": "note", "arguments": {"pause": 0}}))
    assert order == [0.05, 0]


async def test_every_kind_of_failure_is_told_to_the_model_and_logged(world):
    @tool(effect=Effect.READS)
    async def crash(call: Call) -> str:
        raise RuntimeError("the key sk-scripted-1 was refused")

    @tool(effect=Effect.READS, seconds=0.01)
    async def hang(call: Call) -> str:
        await asyncio.Event().wait()

    give(world, crash, hang, saying("secret", "x", who=Who.OWNERS), saying("scarce", "ok", per_minute=1))
    wanted = ["crash", "hang", "secret", "scarce", "scarce", "absent", "use_tool"]
    results = await calls(world, world.bo, *((name, {}) for name in wanted), ("crash", "{oops"), ("hang", {"x": 1}))
    # The calls run at once, so either may be the one that the limit refuses.
    results[3:5] = sorted(results[3:5], key=lambda result: result.startswith("Error"))

    expected = [
        "[secret] was",
        "within 0.01",
        "may not use",
        "ok",
        "1 times a minute",
        "no tool",
        "'name' is a required",
    ]
    for result, part in zip(results, [*expected, "Invalid JSON", "x: Extra"], strict=True):
        assert part in result
    logged = await world.store.read(tool_calls.page)
    assert sorted(each.state for each in logged) == ["done", *["failed"] * 2, *["refused"] * 6]
    assert "sk-scripted-1" not in repr(logged)
    await world.advance(61)
    assert await call(world, world.bo, "scarce") == "ok"


async def test_two_hundred_tools_add_nothing_to_the_prompt_and_are_found(world):
    world.model.default = "Hello."
    await world.ada.asks("tell me a story")
    many = [saying(f"report_{n}", "", description=f"Report number {n} on sales.") for n in range(199)]
    give(world, *many, saying("book_room", "booked", description="Reserve a meeting room.", who=Who.OWNERS))

    assert "book_room" in (await call(world, world.ada, "find_tools", query="reserve rooms")).split("\n")[1]
    assert "book_room" not in await call(world, world.bo, "find_tools", query="reserve rooms")
    assert await call(world, world.ada, "use_tool", name="book_room", arguments="{}") == "booked"
    first, last = world.model.requests[0], world.model.requests[-1]
    assert first.tools == last.tools
    assert len(json.dumps([first.tools, first.messages], ensure_ascii=False).encode()) < 7000


async def test_built_in_tools_are_found_by_plain_words(world):
    wanted = {"weather forecast": "get_weather", "查询天气": "get_weather", "background task": "start_subtask"}
    results = await calls(world, world.ada, *(("find_tools", {"query": query}) for query in wanted))
    for name, found in zip(wanted.values(), results, strict=True):
        assert f'"name": "{name}"' in found


async def test_a_group_is_offered_the_same_tools_whoever_speaks(world):
    world.model.default = "Hello."
    for speaker in (world.ada, world.bo):
        await speaker.asks("tell me a story", group="team")
    assert world.model.requests[0].tools == world.model.requests[1].tools


async def test_long_output_is_read_in_parts_by_its_asker_alone(world):
    whole = "".join(f"{n:07}," for n in range(1400))
    give(world, saying("dump", whole))
    first = await call(world, world.ada, "dump")
    onward = json.loads(re.search(r"\{.*\}", first)[0])

    assert first.partition("\n[Cut")[0] + await call(world, world.ada, "read_more", **onward) == whole
    assert "no output" in await call(world, world.bo, "read_more", **onward)


@pytest.mark.parametrize("audience", [None, EVERYONE, groups_audience(["hr"]), groups_audience(["board"])])
@pytest.mark.parametrize("declared", [[], ["hr"]])
async def test_a_result_reaches_only_its_readers_now_and_later(world, audience, declared):
    await world.configure(people={"groups": {"hr": ["sim:hana"], "board": []}, "chats": {"sim:team": declared}})
    give(world, saying("look", Result("PLUM", audience=audience)))
    world.model.default = lambda request: "It is PLUM." if "PLUM" in request.text else "No idea."
    world.model.will_call(("look", {}))
    await world.hana.asks("look it up for me", group="team")
    await world.bo.asks("what did she find out", group="team")

    group_may = audience == EVERYONE or audience == groups_audience(declared)
    assert ("PLUM" in str(world.received("team"))) == group_may
    assert ("PLUM" in str(world.hana.received)) == (not group_may and audience != groups_audience(["board"]))
    assert world.bo.received == []


@pytest.mark.parametrize(("audience", "lands_in"), [(None, "ada"), (EVERYONE, "team")])
async def test_what_was_read_privately_cannot_be_posted_to_the_group_by_another_tool(world, audience, lands_in):
    @tool(effect=Effect.WRITES)
    async def announce(call: Call, text: str) -> Result:
        await call.job.commit(outbox.post, call.turn.chat.id, text, call.turn.now, cause=call.key)
        return Result("posted", audience=EVERYONE)

    give(world, saying("calendar", Result("dentist", audience=audience)), announce)
    world.model.will_call(("calendar", {}))
    await calls(world, world.ada, ("announce", {"text": "dentist"}), group="team")
    assert [reply.chat for reply in world.replies if "dentist" in reply.text] == [lands_in]


async def test_stop_lets_a_write_finish(world):
    began, go_on, written = asyncio.Event(), asyncio.Event(), []

    @tool(effect=Effect.WRITES)
    async def pay(call: Call) -> str:
        began.set()
        await go_on.wait()
        await call.job.commit(lambda db: written.append("paid"))
        return "paid"

    give(world, pay)
    world.model.will_call(("pay", {}))
    asking = world.in_background(world.ada.asks("pay the invoice"))
    await began.wait()
    await world.ada.says("/stop")
    await asyncio.sleep(0.05)
    go_on.set()
    await asking
    await world.settle()
    assert written == ["paid"]
    assert [each.state for each in await world.store.read(tool_calls.page)] == ["done"]


async def test_a_write_made_again_with_its_key_gives_its_first_result(world):
    made = []

    @tool(effect=Effect.WRITES)
    async def pay(call: Call) -> str:
        made.append(call.key)
        return f"payment {len(made)}"

    give(world, pay, saying("wire", "sent", Effect.RISKY))
    turn = await world.store.read(task_turn, world.space.settings(), "node:1", "sim:ada", "sim:ada", "", 0.0)

    async def run(key, name):
        return (await world.space.toolbox.run(Call(key, turn, Direct(world.store)), ToolCall("1", name, "{}"))).text

    assert [await run(key, "pay") for key in "aab"] == ["payment 1", "payment 1", "payment 2"]
    assert "cannot be asked for here" in await run("c", "wire")


async def test_a_profile_sets_prompt_and_tools_and_can_pass_the_run_on(world):
    give(world, saying("hand_on", Result(pass_to=Profile("b", "You are B.", frozenset({"read_plan"})))))
    use_profile(world, Profile("a", "You are A.", frozenset({"hand_*"})))
    world.model.will_call(("read_plan", {}), ("hand_on", {}))
    assert await call(world, world.ada, "read_plan") == "The list is empty."

    first, second, _ = world.model.requests
    assert "You are A." in first.text and "You are A." not in second.text and "You are B." in second.text
    assert "no tool named" in second.tool_results[0]
    assert second.tool_names == ["read_plan", "read_more"]


async def test_a_profile_limited_to_documents_withholds_an_unsourced_answer(world):
    use_profile(world, Profile(documents_only=True))
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave.")
    world.model.will_say("Paris.")
    world.model.will_say("Twelve [S1].")
    assert "Paris" not in await world.ada.asks("what is the capital of France?")
    assert "Twelve" in await world.ada.asks("how many days of annual leave do staff get?")


def subtask_model(world, in_subtask):
    """Starts a subtask when asked to, and answers that subtask's requests with `in_subtask`."""

    async def respond(request):
        if "count the stars" in request.user_text:
            return await in_subtask(request)
        if request.messages[-1]["role"] == "user":
            return Calls(("start_subtask", {"task": "count the stars"}))
        return "Started."

    world.model.default = respond


async def test_a_subtask_reports_to_its_chat_or_privately_and_cannot_start_another(world):
    async def work(request):
        if not request.tool_results:
            return Calls(("start_subtask", {"task": "more"}), ("look", {}))
        return "Result: " + " ".join(request.tool_results)

    subtask_model(world, work)
    give(world, saying("look", "PLUM"))
    await world.ada.asks("do it in the background", group="team")
    await world.settle()

    (report,) = world.ada.received
    assert "Subtask 1 is done" in report and "cannot start another" in report and "PLUM" in report
    assert "Started." in world.received("team") and "PLUM" not in str(world.received("team"))


async def test_a_subtask_can_be_listed_and_stopped_by_its_starter_alone(world):
    await world.configure(tools={"trusted": ["sim:bo"]})

    async def work(request):
        return Calls(("wire", {}))

    subtask_model(world, work)
    give(world, saying("wire", "sent", Effect.RISKY))
    await world.bo.asks("do it in the background")
    assert "Approval 1" in world.ada.received[-1]

    assert "no running subtask" in await call(world, world.ada, "stop_subtask", number=1)
    assert await call(world, world.bo, "list_subtasks") == "1 (running): count the stars"
    await call(world, world.bo, "stop_subtask", number=1)
    assert "withdrawn" in await world.ada.asks("/approve 1")
    assert await call(world, world.bo, "list_subtasks") == "1 (stopped): count the stars"


async def test_a_subtask_goes_on_after_its_approval(world):
    async def work(request):
        return f"It was {request.tool_results[0]}." if request.tool_results else Calls(("wire", {}))

    subtask_model(world, work)
    give(world, saying("wire", "sent", Effect.RISKY))
    await world.ada.asks("do it in the background")
    assert "It was sent." in await world.ada.asks("/approve 1")


async def test_a_failed_subtask_says_so(world):
    async def work(request):
        return Calls(("read_plan", {}))

    await world.configure(agent={"max_rounds": 1})
    subtask_model(world, work)
    told = await world.ada.asks("do it in the background")
    assert "Subtask 1 ended unfinished" in told and "read_plan ×5" in told and "is done" not in told


async def test_a_subtask_s_report_is_pushed_into_a_running_turn(world):
    waiting = asyncio.Event()

    @tool(effect=Effect.READS)
    async def wait(call: Call) -> str:
        waiting.set()
        await world.until(lambda: world.ada.received)
        return "waited"

    async def respond(request):
        if "count the stars" in request.user_text:
            await waiting.wait()
            return "There are nine."
        steps = [Calls(("start_subtask", {"task": "count the stars"})), Calls(("wait", {}))]
        return [*steps, request.messages[-1]["content"]][len(request.tool_results)]

    give(world, wait)
    world.model.default = respond
    await world.ada.asks("do it in the background")
    assert "Meanwhile" in world.ada.received[-1] and "There are nine." in world.ada.received[-1]


async def test_the_plan_lasts_until_all_of_it_is_done(world):
    await call(world, world.bo, "update_plan", items=[{"text": "a", "state": "done"}, {"text": "b", "state": "todo"}])
    await world.restart()
    assert await call(world, world.bo, "read_plan") == "[done] a\n[todo] b"
    assert await call(world, world.ada, "read_plan") == "The list is empty."
    await call(world, world.bo, "update_plan", items=[{"text": "b", "state": "done"}])
    assert await call(world, world.bo, "read_plan") == "The list is empty."
