import asyncio
import json

import pytest

from tests.support.graphs import end, graph, install, node, states, steer, summary
from tests.support.model_server import Fail
from yizhan.core.errors import Problem
from yizhan.core.readers import groups_audience
from yizhan.plugin import Call, Effect, Hooks, Plugin, tool
from yizhan.plugins.workflows import service as runs
from yizhan.plugins.workflows import tables as flows
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.starting import start_named
from yizhan.tools.tool import Result

START = node("start", "task_input")


def put(world, name, nodes, edges=(), **top):
    install(world.home.path, name, graph(nodes, edges, **{"allow": ["*"]} | top))


def put_loop(world, **config):
    """`loop` has `say` send each item that is under 100, and hand it back."""
    small = node("small", "if_else_router", operator="<", var_b=100)
    edges = ["start.item -> small.var_a", "small.True -> send.text", "small.True -> end.said"]
    put(world, "say", [START, small, node("send", "send_message"), end("said")], edges, global_schema=["item"])
    each = node("each", "for_each", flow="say", **config)
    edges = ["start.list -> each.items", "each -> end.all"]
    put(world, "loop", [START, each, end("all")], edges, global_schema=["list"])


async def start(world, name, by="sim:ada", **inputs):
    origin, settings = runs.Origin(f"test:{name}:{inputs}", by, by, "nothing"), world.space.settings()
    folder = FlowFolder(world.space)
    return (await world.store.write(start_named, settings, folder, name, inputs, origin, world.clock.now())).id


async def run(world, name, **options):
    number = await start(world, name, **options)
    await world.settle()
    return await summary(world, number)


@pytest.mark.parametrize(
    ("items", "results"), [([3, 200, 1], [3, None, 1]), ("[1, 2]", [1, 2]), ("5\n\n 6 ", ["5", "6"]), ([], [])]
)
async def test_a_loop_runs_a_workflow_for_each_item_in_order(office, items, results):
    put_loop(office)
    assert await run(office, "loop", list=items) == {"state": "completed", "outputs": {"all": results}}
    assert office.ada.received == [str(each) for each in results if each]
    assert [each.flow for each in await office.store.read(flows.page)] == ["loop"]


@pytest.mark.parametrize(
    ("items", "told"),
    [("[1, 2", "not a list"), ({"a": 1}, "not a list"), ([1] * 1001, "1,000 items at most")],
    ids=["broken", "object", "long"],
)
async def test_what_is_no_list_or_too_long_a_one_starts_nothing(office, items, told):
    put_loop(office)
    assert told in (await run(office, "loop", list=items))["error"]
    assert office.ada.received == []


async def test_a_loop_cut_off_again_and_again_does_each_item_once_with_the_files_it_began_with(office):
    put_loop(office, at_once=3)
    number = await start(office, "loop", list=list(range(1, 13)))
    put(office, "say", [node("send", "send_message", text="Changed.")])
    for count in (2, 5, 8):
        await office.until(lambda count=count: office.store.read_blocking(flows.count_under, number) >= count)
        await office.restart()
    assert (await summary(office, number))["state"] == "running"
    await office.settle()
    assert (await summary(office, number))["outputs"] == {"all": list(range(1, 13))}
    # A delivery that a restart cut off is made again and says so. The node's own message is stored once.
    plain = [text for text in office.ada.received if "possible repeat" not in text]
    assert len(plain) == len(set(plain))
    assert {int(text.split()[-1]) for text in office.ada.received} == set(range(1, 13))


async def test_a_failed_item_stops_the_loop_and_only_a_reset_repeats_those_before_it(office):
    put_loop(office)
    ended = await run(office, "loop", list=[1, "two", 3])
    assert "Item 2 failed, in run 3. Node small: It cannot tell" in ended["error"]
    assert (await steer(office, runs.resume, 1))["state"] == "error"
    assert office.ada.received == ["1"]
    await steer(office, runs.resume, 1, reset=["each"])
    assert office.ada.received == ["1", "1"]
    await office.erase("sim:ada")
    assert await office.store.read(flows.count_under, 1) == 0


async def test_approvals_inside_a_loop_wait_are_withdrawn_with_it_and_are_asked_again(office):
    for name in ("expense", "expense-report"):
        install(office.home.path, name)
    claims = [{"amount": 900, "reason": "train"}, {"amount": 40, "reason": "taxi"}]
    assert "Item 2: " in (await run(office, "expense-report", claims=[claims[1], {"amount": 5}]))["error"]
    await office.bo.asks(f"/flow expense-report {json.dumps(claims)}")
    await office.restart()
    await office.settle()
    waiting = await summary(office, 2)
    assert (waiting["state"], waiting["waiting"]) == ("waiting", [{"node": "finance", "approval": 1, "run": 3}])

    await steer(office, runs.cancel, 2)
    assert "withdrawn" in await office.hana.asks("/approve 1")
    await steer(office, runs.resume, 2)
    assert "waiting for you" in await office.bo.asks("/approve 2")
    await office.hana.asks("/reject 2 too dear")
    assert "Not approved: 900 for train (too dear)" in office.bo.received[-1]
    assert "small claims: 40 for taxi" in office.bo.received[-1]
    with pytest.raises(Problem, match="has used its result"):
        await steer(office, runs.resume, 3, reset=["finance"])


async def test_a_retry_goes_on_inside_the_called_workflow(office):
    office.model.default = Fail(400)
    nodes = [node("hello", "send_message", text="Hello."), node("ask", "agent_loop", messages="Hi."), end("said")]
    put(office, "inner", nodes, ["hello -> ask", "ask.summary -> end.said"])
    put(
        office, "outer", [node("call", "run_workflow", retries=1, flow="inner"), end("said")], ["call.said -> end.said"]
    )
    await run(office, "outer")
    assert await states(office, 1) == {"call": "waiting", "end": "pending"}
    office.model.default = "Fine."
    await office.advance(10)
    assert ((await summary(office, 1))["outputs"], office.ada.received) == ({"said": "Fine."}, ["Hello."])


async def test_cycles_depth_and_missing_inputs_are_refused_before_a_run(office):
    def calling(name, *others, **top):
        put(office, name, [node(f"n{n}", "run_workflow", flow=other) for n, other in enumerate(others)], **top)

    calling("a", "b"), calling("b", "c"), calling("c", "a"), calling("lost", "level"), calling("bare", "say")
    put(office, "say", [START], required_inputs=["item"])
    put(office, "level0", [node("n", "wait")])
    put(office, "wide0", [node("n", "wait")])
    for level in range(1, 6):
        calling(f"level{level}", f"level{level - 1}")
        calling(f"wide{level}", *[f"wide{level - 1}"] * 30)
    for name, told in {
        "a": "may not run itself, even through others: a → b → c → a",
        "level5": "5 deep at most",
        "wide4": "over 2,000,000 characters",
        "lost": "no workflow 'level'. The nearest",
        "bare": "node n0, input item: Nothing gives it",
    }.items():
        with pytest.raises(Problem, match=told):
            await asyncio.to_thread(FlowFolder(office.space).load, name)
    assert (await run(office, "level4"))["state"] == "completed"


async def test_loops_inside_loops_stop_at_the_limit_of_runs(office, monkeypatch):
    monkeypatch.setattr("yizhan.plugins.workflows.nodes.calling.MOST_RUNS", 5)
    put_loop(office)
    put(office, "outer", [node("each", "for_each", flow="loop", items=[[1, 2], [3, 4]])])
    assert "may start 5 others at most" in (await run(office, "outer"))["error"]
    assert office.ada.received == ["1", "2", "3"]


async def test_a_workflow_is_no_way_into_one_that_the_starter_may_not_start(office):
    put(office, "payroll", [node("send", "send_message", text="Paid.")], allow=["finance"])
    put(office, "open", [node("call", "run_workflow", flow="payroll")])
    assert "another workflow that you may not start" in await office.bo.asks("/flow open")
    await office.hana.asks("/flow open")
    assert "Paid." in office.hana.received


@tool(effect=Effect.READS)
async def salaries(call: Call) -> Result:
    """The salaries."""
    return Result("48500", audience=groups_audience(["finance"]))


@tool(effect=Effect.READS)
async def diary(call: Call) -> Result:
    """The asker's diary."""
    return Result("a private thought")


@tool(effect=Effect.READS, outside=True)
async def look_up(call: Call, text: str) -> str:
    """Searches the web."""
    return "found"


@pytest.fixture
async def guarded(start_world):
    people = {"owners": ["sim:ada"], "groups": {"finance": ["sim:hana"]}}
    plugin = Plugin("private", lambda _: Hooks(tools=[salaries, diary, look_up]))
    return await start_world(config={"people": people, "tools": {"trusted": ["sim:hana"]}}, plugins=[plugin])


@pytest.mark.parametrize("way", ["in", "out"])
@pytest.mark.parametrize(
    ("source", "sink", "port", "told"),
    [
        ("salaries", node("sink", "send_message", chat="sim:bo"), "text", "may not see"),
        ("diary", node("sink", "human_intervention", approvers=["sim:bo"]), "context_data", "No approver may read"),
        ("diary", node("sink", "tool_call", tool="look_up"), "text", "'approval': 1"),
    ],
    ids=["message", "approver", "outside"],
)
async def test_what_was_read_stays_private_into_and_out_of_a_called_workflow(guarded, way, source, sink, port, told):
    read, call = node("read", "tool_call", tool=source), node("call", "run_workflow", flow="inner")
    if way == "in":
        put(guarded, "inner", [START, sink], [f"start.text -> sink.{port}"], global_schema=["text"])
        put(guarded, "outer", [read, call], ["read.result -> call.text"])
    else:
        put(guarded, "inner", [read, end("text")], ["read.result -> end.text"])
        put(guarded, "outer", [call, sink], [f"call.text -> sink.{port}"])
    assert told in str(await run(guarded, "outer", by="sim:hana"))
    assert guarded.bo.received == []
