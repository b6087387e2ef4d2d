"""Messages that arrive during a task: those that steer it, those that stop it, and `/tasks`."""

import asyncio
from itertools import pairwise

import pytest

from tests.support.graphs import graph, install, node
from tests.support.model_server import Call as Calls
from tests.support.model_server import Fail
from tests.support.tools import OWNER, give
from yizhan.core.readers import EVERYONE
from yizhan.pipeline.tasks import asks_to_stop
from yizhan.tools.tool import Call, Effect, Result, tool

PLAN = [{"text": "Pay Acme", "state": "done"}, {"text": "Pay Zenith", "state": "todo"}]


class Tools:
    """`wait` blocks until `go_on` is set."""

    def __init__(self, world, audience=EVERYONE):
        self.paid, self.waiting, self.go_on = [], False, asyncio.Event()

        @tool(effect=Effect.WRITES)
        async def pay(call: Call, to: str) -> Result:
            self.paid.append(to)
            return Result("Paid.", audience=audience)

        @tool(effect=Effect.READS)
        async def wait(call: Call) -> Result:
            self.waiting = True
            await self.go_on.wait()
            return Result("Waited.", audience=EVERYONE)

        give(world, pay, wait)


@pytest.fixture
async def world(start_world):
    return await start_world(model=True, config=OWNER | {"chat": {"merge_window": 0}})


async def mid_task(world, *, group=None, audience=EVERYONE, asking="settle the invoices"):
    tools = Tools(world, audience)
    for call in (("pay", {"to": "Acme"}), ("update_plan", {"items": PLAN}), ("wait", {})):
        world.model.will_call(call)
    await world.ada.says(asking, group=group, mentioned=bool(group))
    await world.until(lambda: tools.waiting)
    return tools


async def told(world, text, group=None):
    """For a command that must be answered while a task is still running."""
    before = len(world.replies)
    await world.ada.says(text, group=group, mentioned=bool(group))
    await world.until(lambda: len(world.replies) > before)
    return world.received(world.replies[before].chat)[-1]


@pytest.mark.parametrize("restart", [False, True])
async def test_a_message_steers_the_task_and_gets_no_answer_of_its_own(world, restart):
    tools = await mid_task(world)
    await world.ada.says("leave out Zenith")
    if restart:
        await world.restart()
        tools = Tools(world)
    tools.go_on.set()
    world.model.will_say("Only Acme is paid.")
    await world.advance(5)

    assert world.model.requests[-1].user_text.endswith("leave out Zenith")
    assert world.ada.received == ["Only Acme is paid."] and tools.paid == ["Acme"] * (not restart)
    world.model.will_say("Yes.")
    await world.ada.asks("is that all?")
    assert world.model.requests[-1].text.count("leave out Zenith") == 1


async def test_a_server_that_takes_no_message_after_a_tool_s_result_is_steered_too(world):
    def strict(request):
        refuses = ("tool", "user") in pairwise(message["role"] for message in request.messages)
        return Fail(400, "Unexpected role 'user' after role 'tool'") if refuses else request.user_text[-6:]

    tools = await mid_task(world)
    await world.ada.says("leave out Zenith")
    world.model.default = strict
    tools.go_on.set()
    await world.advance(5)
    assert world.ada.received == ["Zenith"]


async def test_a_write_that_was_chosen_before_the_message_came_is_not_made(world):
    async def too_late(request):
        await world.ada.says("wait, not Acme")
        return Calls(("pay", {"to": "Acme"}))

    tools = Tools(world)
    world.model.will(too_late)
    world.model.will_say("I paid nobody.")
    assert await world.ada.asks("settle the invoices") == "I paid nobody."
    assert tools.paid == [] and "not run" in world.model.requests[-1].tool_results[0]


@pytest.mark.parametrize("words", ["不对，只要2024年的", "change it to Friday", "改成英文", "I prefer tables"])
async def test_a_correction_steers_a_long_task_whatever_else_it_could_be_read_as(world, words):
    tools = await mid_task(world)
    await world.ada.says(words)
    tools.go_on.set()
    world.model.will_say("Changed.")
    await world.advance(5)
    assert world.ada.received == ["Changed."] and world.model.requests[-1].user_text.endswith(words)


async def test_only_the_asker_s_admitted_words_to_us_steer(world):
    await world.configure(screening={"block": [{"keyword": "casino"}]}, people={"groups": {"a": ["sim:ada"]}})
    tools = await mid_task(world, group="team")
    await world.bo.says("pay Bo too", group="team", mentioned=True)
    await world.ada.says("see you at lunch", group="team")
    await world.ada.says("pay the casino", group="team", mentioned=True)
    await world.ada.says("in euros", group="team", mentioned=True)
    world.model.default = "Right."
    tools.go_on.set()
    await world.advance(5)

    prompt = world.model.requests[3].text
    assert "in euros" in prompt and not any(word in prompt for word in ("Bo too", "lunch", "casino"))
    assert world.received("team") == ["Right.", "Right."]


async def test_a_request_of_its_own_during_a_short_answer_keeps_its_own_turn(world):
    async def search(request):
        await world.ada.says("lunch 35")
        return Calls(("search_knowledge", {"query": "parking"}))

    world.model.will(search)
    world.model.will_say("Behind the shop.")
    await world.ada.asks("where can I park?")
    answer, receipt = world.ada.received
    assert answer == "Behind the shop." and "35" in receipt and "lunch" not in world.model.requests[-1].text


@pytest.mark.parametrize(
    ("words", "stopped"), [("/stop", "Stopped"), ("Stop!", "Stopped"), ("停下", "已停止"), ("别做了", "已停止")]
)
async def test_a_stop_says_what_had_been_done_and_the_model_knows_of_it(world, words, stopped):
    tools = await mid_task(world)
    await world.configure(language="en")
    report = await told(world, words)
    tools.go_on.set()
    await world.advance(5)
    assert stopped in report and "pay (Acme)" in report and "Pay Zenith" in report
    assert len(world.ada.received) == 1 and len(world.model.requests) == 3

    world.model.will_say("Going on.")
    await world.ada.asks("go on with the rest")
    assert "Acme" in world.model.requests[-1].text


def test_only_a_whole_message_stops():
    for words in ("stop", "STOP IT", "please stop now", "stop stop", "停", "先停一下", "快停下来！", "算了，不用查了"):
        assert asks_to_stop(words), words
    for words in (
        "stop at page ten",
        "don't stop",
        "bus stop",
        "stop the reminder",
        "停车场",
        "别停",
        "cancel",
        "ok",
        "",
    ):
        assert not asks_to_stop(words), words


async def test_with_nothing_running_stop_is_an_ordinary_message(world):
    world.model.will_say("Stop what?")
    assert await world.ada.asks("stop") == "Stop what?"
    assert await world.ada.asks("/stop") == "There was nothing to stop."
    assert "not working on anything" in await world.ada.asks("/tasks")


@pytest.mark.parametrize("command", ["/tasks", "/stop", "stop"])
@pytest.mark.parametrize(("audience", "goes_to"), [(EVERYONE, "team"), (None, "ada")])
async def test_a_report_on_private_work_goes_to_its_asker(world, command, audience, goes_to):
    await mid_task(world, group="team", audience=audience)
    assert "Zenith" in await told(world, command, "team")
    assert [reply.chat for reply in world.replies if "Zenith" in reply.text] == [goes_to]


async def test_a_report_holds_no_words_of_the_model_s_where_those_are_reviewed(world):
    await world.configure(drafts={"chats": {"sim:team": "always"}})
    await mid_task(world, group="team")
    report = await told(world, "/tasks", "team")
    assert "pay ×1" in report and "Acme" not in report


async def test_asking_how_it_is_going_makes_no_later_step_need_approval(world):
    @tool(effect=Effect.READS, outside=True)
    async def visit(call: Call, address: str) -> Result:
        return Result("Visited.", audience=EVERYONE)

    give(world, visit)
    tools = await mid_task(world)
    await told(world, "/tasks")
    world.model.will_call(("visit", {"address": "example.com/next"}))
    world.model.will_say("Settled.")
    tools.go_on.set()
    await world.settle()
    assert world.ada.received[-1] == "Settled."


async def test_a_task_that_goes_on_after_an_approval_can_be_stopped(world):
    await world.configure(tools={"ask_first": ["pay"]})
    tools = Tools(world)
    world.model.will_call(("pay", {"to": "Acme"}))
    world.model.will_call(("wait", {}))
    await world.ada.asks("settle the invoices")
    assert "approval 1" in await world.ada.asks("/tasks")
    await told(world, "/approve 1")
    await world.until(lambda: tools.waiting)

    assert "pay (Acme)" in await told(world, "stop")
    tools.go_on.set()
    await world.advance(5)
    assert len(world.model.requests) == 2


async def mid_subtask(world):
    def respond(request):
        if "working alone" not in request.messages[0]["content"]:
            if request.messages[-1]["role"] == "tool":
                return "Right."
            if "subtask 1 is running" in request.user_text:
                return Calls(("steer_subtask", {"number": 1, "message": "only the bright ones"}))
            return Calls(("start_subtask", {"task": "count the stars"}))
        steps = [Calls(("pay", {"to": "Observatory"})), Calls(("wait", {}))]
        return [*steps, "Three." if "bright" in request.user_text else "Nine."][len(request.tool_results)]

    tools, world.model.default = Tools(world), respond
    await world.ada.says("do it in the background")
    await world.until(lambda: tools.waiting and world.ada.received)
    return tools


@pytest.mark.parametrize("words", ["/stop", "stop"])
async def test_a_stop_ends_subtasks_too(world, words):
    tools = await mid_subtask(world)
    assert "Subtask 1: count the stars" in await told(world, "/tasks")
    await world.bo.says("/stop")
    await world.until(lambda: world.bo.received == ["There was nothing to stop."])

    report = await told(world, words)
    tools.go_on.set()
    await world.advance(5)
    assert "Subtask 1: count the stars" in report and "pay (Observatory)" in report
    assert world.ada.received[-1] == report and "not working on anything" in await world.ada.asks("/tasks")


async def test_a_subtask_is_steered_across_a_restart(world):
    await mid_subtask(world)
    assert await told(world, "skip the faint ones") == "Right."
    await world.restart()
    Tools(world).go_on.set()
    await world.settle()
    assert world.ada.received[-1].endswith("Three.")


async def test_a_stop_names_the_workflow_that_it_leaves_waiting(world):
    install(world.home.path, "later", graph([node("wait", "wait", seconds=600)]))
    await world.ada.asks("/flow later")
    assert "Not stopped:\n\n- Workflow run 1" in await world.ada.asks("/stop")
