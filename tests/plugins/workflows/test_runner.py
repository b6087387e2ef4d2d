import asyncio
import random
from functools import cache

import pytest

from tests.support.graphs import end, graph, install, node, run, start, states, steer, summary
from tests.support.model_server import Fail
from yizhan.core.errors import Problem
from yizhan.db.connection import Db
from yizhan.plugins.workflows import service as runs
from yizhan.plugins.workflows import tables as flows
from yizhan.plugins.workflows import views
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.progress import CHANGED
from yizhan.plugins.workflows.starting import start_named


def random_graph(chance):
    """Appenders that sign what passes, routers, nodes that fail, and edges that only order or gate."""
    nodes, edges, outputs = [], [], []
    for name in (f"n{number}" for number in range(chance.randint(2, 14))):
        kind = chance.choice(["sign"] * 6 + ["route"] * 3 + ["fail"]) if outputs else "sign"
        if kind == "sign":
            nodes.append(node(name, "appender", append_list=[name]))
            ports, mine = ["base_list"] * chance.randint(0, 2), ["merged_list"]
        elif kind == "route":
            nodes.append(node(name, "if_else_router", operator="contains", var_b=chance.choice(nodes)["id"]))
            ports, mine = ["var_a"], ["True", "False"]
        else:
            nodes.append(node(name, "env_loader", exposed_keys=["UNLISTED"]))
            ports, mine = ["trigger"], ["UNLISTED"]
        for port in ports + chance.choice([[], [], ["trigger"], ["when"], ["when", "when"]]) if outputs else ():
            edges.append((*chance.choice(outputs[-6:]), name, port))
        outputs += [(name, port) for port in mine]
    chance.shuffle(nodes)
    return nodes, edges


def by_the_book(nodes, edges):
    """Each node's state and outputs, straight from the rules in the manual."""
    named = {each["id"]: each for each in nodes}

    @cache
    def outcome(name):
        incoming = [(outcome(source), out, port) for source, out, target, port in edges if target == name]
        if any(state in ("error", "pending") for (state, _), _, _ in incoming):
            return "pending", {}
        filled = [(port, values[out]) for (_, values), out, port in incoming if out in values]
        given, config = dict(reversed(filled)), named[name]["config"]
        gated = any(port == "when" for _, _, port in incoming)
        if incoming and ("when" not in given if gated else not given):
            return "skipped", {}
        if named[name]["type"] == "appender":
            return "completed", {"merged_list": [*(given.get("base_list") or []), name]}
        if named[name]["type"] == "if_else_router":
            return "completed", {str(config["var_b"] in (given.get("var_a") or [])): given.get("var_a")}
        return "error", {}

    return {name: outcome(name) for name in named}


def as_stored(db, number):
    return {
        row.node: (
            row.state,
            {port: each.value for port, each in flows.values_of(db, number, row.node).items() if port},
        )
        for row in flows.nodes_of(db, number)
    }


async def test_random_graphs_end_as_the_rules_say_whatever_is_cut_off_or_reset(world):
    chance, expected = random.Random(8), {}
    for _ in range(40):
        nodes, edges = random_graph(chance)
        number = await start(world, graph(nodes, ["{}.{} -> {}.{}".format(*edge) for edge in edges]))
        expected[number] = by_the_book(nodes, edges)
    assert {state for each in expected.values() for state, _ in each.values()} == {
        *("completed", "skipped", "error", "pending")
    }

    def reset_one_node_of_each(db):
        for number, nodes in expected.items():
            reset = [chance.choice(sorted(nodes))]
            runs.resume(db, world.space.settings(), runs.find(db, number), world.clock.now(), reset=reset)

    async def assert_as_expected():
        await world.settle()
        for number, nodes in expected.items():
            assert await world.store.read(as_stored, number) == nodes
            failed = any(state == "error" for state, _ in nodes.values())
            assert (await summary(world, number))["state"] == ("error" if failed else "completed")

    for _ in range(4):
        await asyncio.gather(*(dispatcher.start_due() for dispatcher in world.server.dispatchers))
        await world.store.write(lambda _: None)
    await world.store.write(reset_one_node_of_each)
    await asyncio.gather(*(dispatcher.start_due() for dispatcher in world.server.dispatchers))
    await world.restart()
    await assert_as_expected()
    await world.store.write(reset_one_node_of_each)
    await assert_as_expected()
    assert not await world.dead_letters()


async def test_in_random_graphs_a_node_completes_once_and_after_its_sources_across_restarts(world, monkeypatch):
    chance, graphs, completed, put_values = random.Random(9), {}, [], flows.put_values

    def noting(db, number, name, *rest):
        completed.append((number, name))
        put_values(db, number, name, *rest)

    monkeypatch.setattr(flows, "put_values", noting)
    for _ in range(20):
        nodes, edges = random_graph(chance)
        graphs[await start(world, graph(nodes, ["{}.{} -> {}.{}".format(*edge) for edge in edges]))] = nodes, edges
    completed.clear()
    for count in (10, 25, 40):
        await world.until(lambda count=count: len(completed) >= count)
        await world.restart()
    before_the_last_start = len(completed)
    await world.settle()

    assert before_the_last_start < len(completed)
    for number, (nodes, edges) in graphs.items():
        order, expected = [name for of, name in completed if of == number], by_the_book(nodes, edges)
        assert sorted(order) == sorted(name for name, (state, _) in expected.items() if state == "completed")
        assert all(order.index(a) < order.index(b) for a, _, b, _ in edges if a in order and b in order)
        assert await world.store.read(as_stored, number) == expected


async def test_a_fast_branch_does_not_wait_for_a_slow_one(office):
    office.model.hold()
    office.model.will_say("Slow.")
    nodes = [node("slow", "agent_loop", messages="Think."), node("a", "wait"), node("b", "send_message", text="Fast.")]
    number = await start(office, graph([*nodes, end("said")], ["a -> b", "slow.summary -> end.said", "b -> end"]))

    await office.until(lambda: office.ada.received and office.model.requests)
    assert await states(office, number) == {"slow": "running", "a": "completed", "b": "completed", "end": "pending"}

    office.model.release()
    await office.settle()
    assert await summary(office, number) == {"state": "completed", "outputs": {"said": "Slow."}}


@pytest.mark.parametrize("shape", ["chain", "fan"])
async def test_statements_grow_in_step_with_the_graph(world, monkeypatch, shape):
    counted, prepare, is_ours = [], Db._prepare, cache(lambda statement: "flow_" in str(statement))
    monkeypatch.setattr(Db, "_prepare", lambda db, s, v: counted.append(is_ours(s)) or prepare(db, s, v))

    async def statements(size):
        pairs = [(n, n + 1) for n in range(size - 1)]
        if shape == "fan":
            pairs = [pair for n in range(1, size - 1) for pair in ((0, n), (n, size - 1))]
        counted.clear()
        done = await run(world, graph([node(n, "wait") for n in range(size)], [f"{a} -> {b}" for a, b in pairs]))
        assert done["state"] == "completed"
        return sum(counted)

    assert await statements(40) < 4.5 * await statements(10)


async def test_a_wait_outlasts_a_restart_on_the_graph_it_began_with(world):
    def saying(text):
        return graph([node("nap", "wait", seconds=3 * 86400), node("say", "send_message", text=text)], ["nap -> say"])

    install(world.home.path, "later", saying("Old.") | {"allow": ["*"]})
    await world.ada.asks("/flow later")
    install(world.home.path, "later", saying("New."))
    await world.restart(down_for=86400)

    await world.advance(hours=47)
    assert len(world.ada.received) == 1
    assert (await summary(world, 1))["state"] == "waiting"
    await world.advance(hours=2)
    assert world.ada.received[1:] == ["Old.", "later (run 1) is done."]


async def test_a_failing_node_is_retried_and_then_can_be_resumed(office):
    office.model.default = Fail(400)
    written = graph([node("ask", "agent_loop", retries=2, messages="Hi."), end("said")], ["ask.summary -> end.said"])
    number = await start(office, written)

    await office.advance(14)
    assert (len(office.model.requests), (await summary(office, number))["state"]) == (2, "waiting")
    await office.advance(2)
    assert (len(office.model.requests), await states(office, number)) == (3, {"ask": "error", "end": "pending"})

    office.model.default = "Hello."
    assert await steer(office, runs.resume, number) == {"state": "completed", "outputs": {"said": "Hello."}}


async def test_a_node_is_stopped_at_its_timeout(office):
    office.model.hold()
    office.model.default = "Too late."
    ended = await run(office, graph([node("ask", "agent_loop", timeout=0.05, messages="Hi.")]))
    office.model.release()
    assert ended["error"] == "Node ask: It was not done within its timeout of 0.05 seconds."


@pytest.mark.parametrize("how", ["cancelled", "error"])
async def test_stopping_a_run_withdraws_its_approval_and_resuming_asks_again(office, how):
    written = graph([node("ok", "human_intervention"), end("said")], ["ok.human_reply -> end.said"], timeout=3600)
    number = (await run(office, written))["run"]
    await (steer(office, runs.cancel, number) if how == "cancelled" else office.advance(hours=2))

    assert (await summary(office, number))["state"] == how
    assert "withdrawn" in await office.ada.asks("/approve 1")
    assert (await steer(office, runs.resume, number))["waiting"] == [{"node": "ok", "approval": 2}]
    await office.ada.asks("/approve 2 go on")
    assert await summary(office, number) == {"state": "completed", "outputs": {"said": "go on"}}


async def test_a_reset_repeats_a_node_and_those_after_it(office):
    written = graph([node(name, "send_message", text=name) for name in "abc"], ["a -> b", "b -> c"])
    await run(office, written)
    await steer(office, runs.resume, 1)
    await steer(office, runs.resume, 1, reset=["b"])
    assert office.ada.received == list("abcbc")
    with pytest.raises(Problem, match="no node 'z'"):
        await steer(office, runs.resume, 1, reset=["z"])


async def test_a_cause_starts_one_run_and_a_watcher_sees_each_change(office):
    install(office.home.path, "hello", graph([node("say", "send_message", text="Hello.")]))
    changes = []
    office.store.signals.listen(CHANGED, changes.append)

    def start_as(who):
        origin, settings = runs.Origin(f"event:{who}", who, who), office.space.settings()
        return office.store.write(
            start_named, settings, FlowFolder(office.space), "hello", {}, origin, office.clock.now()
        )

    first, again = await start_as("sim:ada"), await start_as("sim:ada")
    with pytest.raises(Problem, match="that you may start"):
        await start_as("sim:bo")
    await office.settle()

    assert (first.id, office.ada.received, changes) == (again.id, ["Hello."], ["1"] * 3)
    ((spec, row),) = (await office.store.read(views.view_of, first)).nodes
    assert (spec.type, row.state) == ("send_message", "completed")


async def test_erasing_a_person_ends_and_removes_their_runs(office):
    written = graph([node("nap", "wait", seconds=60), node("say", "send_message", text="Hi.")], ["nap -> say"])
    await run(office, written | {"required_inputs": ["note"]}, {"note": "mine"}, by="sim:bo")

    assert (await office.export("sim:bo"))["workflow_runs"][0]["inputs"] == {"note": "mine"}
    await office.erase("sim:bo")
    await office.advance(minutes=2)
    assert (office.bo.received, await office.store.read(flows.page)) == ([], [])
    assert await office.store.read(flows.values_of, 1, flows.START) == {}


async def test_a_run_is_kept_as_long_as_traces_are_from_its_last_end(office):
    await office.configure(retention={"traces": 10})
    await run(office, graph([node("a", "wait")]))
    await office.advance(days=9)
    await steer(office, runs.resume, 1, reset=["a"])
    await office.advance(days=9)
    (kept,) = await office.store.read(flows.page)
    await office.advance(days=2)
    assert (await office.store.read(flows.page), await office.store.read(flows.specs_of, kept.graph)) == ([], {})


async def test_a_server_that_starts_takes_over_a_run_whose_command_was_killed(world):
    number = await start(world, graph([node("a", "wait"), node("b", "wait")], ["a -> b"]))
    await world.store.write(runs.move_jobs, number, world.clock.now(), to_terminal=True)
    await world.settle()
    assert await states(world, number) == {"a": "ready", "b": "pending"}
    await world.restart()
    await world.settle()
    assert (await summary(world, number))["state"] == "completed"
