import asyncio
import json
import sys
import time
from unittest.mock import patch

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from typer.testing import CliRunner

from tests.support.graphs import EXAMPLES, end, graph, install, node
from yizhan.db.store import Store
from yizhan.jobs import work
from yizhan.pipeline.inbox import TakeTurn
from yizhan.plugin_system.discovery import installed_plugins
from yizhan.plugin_system.storage import schemas_of
from yizhan.plugins.workflows import progress
from yizhan.plugins.workflows import tables as flows
from yizhan.plugins.workflows.cli import app
from yizhan.plugins.workflows.runner import NodeRunner
from yizhan.plugins.workflows.webhooks import signature

pytestmark = pytest.mark.slow

SECRET = "a-secret-of-some-length"


class Services:
    """Web search, which is a read, and drawing, which is a write. Whatever is `slow` hangs the first time."""

    def __init__(self):
        self.asked = []

    async def answer(self, request):
        what = request.query.get("q") or (await request.json())["prompt"]
        self.asked.append(what)
        if what.startswith("slow") and self.asked.count(what) == 1:
            await asyncio.Event().wait()
        return web.json_response({"results": [{"title": what}], "data": [{"b64_json": "cGljdHVyZQ=="}]})


@pytest.fixture
async def services():
    made, application = Services(), web.Application()
    application.router.add_route("*", "/{path:.*}", made.answer)
    async with TestServer(application, handler_cancellation=True) as server:
        url = str(server.make_url(""))
        made.tools = {"web_search": {"provider": "searxng", "base_url": url}, "images": {"base_url": url, "model": "m"}}
        yield made


@pytest.fixture
async def stored(product):
    store = await Store.open(product.home / "spaces" / "main", plugins=schemas_of(installed_plugins()))
    yield store
    await store.close()


def command(home, *words):
    """In this process, which saves starting another."""
    # Otherwise it would point every later test's log at a stream that the runner closes.
    with patch("yizhan.app.logs.log_to_stderr"):
        return CliRunner().invoke(app, [*words, "--home", str(home)], catch_exceptions=False)


def search(name):
    return node(name, "tool_call", tool="web_search", arguments={"query": name})


async def until_states(store, services, asked, **wanted):
    async with asyncio.timeout(60):
        while True:
            states = {row.node: row.state for row in await store.read(flows.nodes_of, 1)}
            if wanted.items() <= states.items() and len(services.asked) >= asked:
                return
            await asyncio.sleep(0.02)


async def test_a_server_killed_in_a_fan_out_and_again_while_waiting_finishes_the_run(product, services, stored):
    branches = [search("quick"), node("draw", "image_generator", prompt="horse"), search("slow")]
    nodes = [search("first"), *branches, node("ok", "human_intervention"), search("last"), end("reply")]
    edges = [edge for each in branches for edge in (f"first -> {each['id']}", f"{each['id']} -> ok")]
    install(product.home, "fan", graph(nodes, [*edges, "ok -> last", "last -> end", "ok.human_reply -> end.reply"]))
    hook = {"flow": "fan", "run_as": "terminal:operator", "secret": SECRET}
    product.configure(tools=services.tools, flows={"webhooks": {"fan": hook}})

    server = await product.serve()
    address, stamp = (await server.logs(r"web server is at (http\S+)"))[1], str(int(time.time()))
    headers = {"X-Yizhan-Timestamp": stamp, "X-Yizhan-Signature": signature(SECRET, "fan", stamp, b"")}
    async with aiohttp.request("POST", f"{address}/hooks/flows/fan", headers=headers) as response:
        assert (response.status, await response.json()) == (202, {"run": 1})
    await until_states(stored, services, 4, quick="completed", draw="completed", slow="running")
    await server.kill()

    server = await product.serve()
    await until_states(stored, services, 5, ok="waiting")
    await server.kill()

    await product.serve()
    ended = await asyncio.to_thread(command, product.home, "resume", "1", "--approve", "1", "--reply", "fine", "--json")
    assert json.loads(ended.stdout) == {"state": "completed", "outputs": {"reply": "fine"}}
    assert sorted(services.asked) == ["first", "horse", "last", "quick", "slow", "slow"]


async def test_a_killed_command_is_resumed_without_repeating_a_write_or_touching_other_work(product, services, stored):
    nodes = [search("quick"), node("draw", "image_generator", prompt="slow horse"), end("images")]
    path = install(product.home, "draw", graph(nodes, ["draw -> end.images"]))
    product.configure(tools=services.tools)
    await stored.write(work.add, TakeTurn("sim:ada"), 0)

    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "yizhan", "flow", "run", path, env=product.env)
    await until_states(stored, services, 2, quick="completed", draw="running")
    process.kill()
    await process.wait()

    unsure = await asyncio.to_thread(command, product.home, "resume", "1")
    assert (unsure.exit_code, "may or may not have taken effect" in unsure.stdout) == (1, True)
    assert sorted(services.asked) == ["quick", "slow horse"]
    redone = await asyncio.to_thread(command, product.home, "resume", "1", "--reset", "draw", "--json")
    assert json.loads(redone.stdout)["state"] == "completed"
    assert await stored.read(work.is_scheduled, TakeTurn("sim:ada"))


def test_a_loop_at_a_terminal_stops_for_an_approval_inside_it_and_goes_on(tmp_path, monkeypatch):
    begin, states = NodeRunner._begin, []

    def begin_after_a_second_wake(self, db, job):
        """As when the child starts to wait between the claim of the loop's job and its beginning."""
        child = flows.get(db, 2)
        if job.work.run == 1 and child and child.state == "waiting":
            if not states:
                progress.wake_parent(db, child, self.context.clock.now())
            states.append(flows.get(db, 1).state)
        return begin(self, db, job)

    monkeypatch.setattr(NodeRunner, "_begin", begin_after_a_second_wake)
    install(tmp_path, "expense")
    install(tmp_path, "expense-report")
    (tmp_path / "config.yaml").write_text("{embedding: {model: none}, people: {owners: ['terminal:operator']}}")
    claims = json.dumps([{"amount": 900, "reason": "train"}, {"amount": 5, "reason": "tea"}])

    waiting = json.loads(command(tmp_path, "run", "expense-report", "--input", f"claims={claims}", "--json").stdout)
    assert (waiting["state"], waiting["waiting"]) == ("waiting", [{"node": "finance", "approval": 1, "run": 2}])
    assert set(states) == {"running"}  # It did not seem to be at rest while a job was still to come.
    done = json.loads(command(tmp_path, "resume", "1", "--approve", "1", "--json").stdout)
    assert [line.split(": ")[1] for line in done["outputs"]["report"].splitlines()] == ["900 for train", "5 for tea"]


def test_the_commands_with_no_server(tmp_path):
    home = tmp_path / "home"
    install(home, "expense")
    (home / "config.yaml").write_text("{embedding: {model: none}, people: {owners: ['terminal:operator']}}")

    def flow(*words):
        return command(home, *words).stdout

    for example in EXAMPLES.glob("*.yaml"):
        assert flow("check", str(example)).startswith("No mistakes.")
    claim = ("run", "expense", "--input", "amount=900", "--input", "reason=a=b")
    assert "finance waits for a person: /approve 1" in (said := flow(*claim)), said
    assert json.loads(flow("resume", "1", "--json"))["waiting"] == [{"node": "finance", "approval": 1}]
    assert ":::waiting" in flow("show", "1", "--mermaid")
    assert flow("cancel", "1") == "Cancelled run 1.\n"
    assert json.loads(flow("list", "--json"))["runs"][0]["state"] == "cancelled"
    assert "/approve 2" in flow("resume", "1")
    assert "verdict: Not approved: 900 for a=b (no)" in flow("resume", "1", "--reject", "2", "--reply", "no")
    assert json.loads(flow("show", "1", "--json"))["nodes"]["large"]["outputs"] == {"True": 900}
