import asyncio
import os
import socket
import sys
from importlib.util import find_spec

import pytest

from tests.support import moody_mcp_server
from tests.support.programs import missing
from tests.support.tools import OWNER, approved_call, call

pytestmark = pytest.mark.slow


@pytest.fixture
async def world(start_world):
    return await start_world(model=True, config=OWNER)


@pytest.fixture
def moody(tmp_path):
    starts = tmp_path / "starts"
    starts.touch()

    def entry(*more, **options):
        words = [moody_mcp_server.__file__, str(starts), *more]
        return {"moody": {"command": sys.executable, "args": words, **options}}

    entry.pids = lambda: [int(line) for line in starts.read_text().split()]
    return entry


async def test_the_reference_time_server_is_called_through_a_turn(world):
    if not find_spec("mcp_server_time"):
        missing("mcp-server-time is not installed")
    await world.configure(mcpServers={"time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}})
    assert "time_convert_time" in await call(world, world.ada, "find_tools", query="convert time between timezones")

    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Shanghai"}
    told = await call(world, world.ada, "use_tool", name="time_convert_time", arguments={"time": "01:30", **zones})
    assert "T09:30:00+08:00" in told
    assert "'time' is a required" in await call(world, world.ada, "time_convert_time", **zones)
    assert "no tool named" in await call(world, world.bo, "time_convert_time", time="01:30", **zones)


async def test_a_server_starts_when_needed_and_its_schemas_outlive_a_restart(world, moody):
    await world.configure(mcpServers=moody())
    await call(world, world.ada, "read_plan")
    assert moody.pids() == []
    assert "moody_save" in await call(world, world.ada, "find_tools", query="moody save")
    await world.restart()
    assert "moody_save" in await call(world, world.ada, "find_tools", query="moody save")
    (pid,) = moody.pids()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_a_server_that_hangs_or_dies_costs_one_call(world, moody):
    await world.configure(mcpServers=moody(timeout=3, autoApprove=["save"]))
    assert "did not finish" in await call(world, world.ada, "moody_hang")
    assert await call(world, world.ada, "moody_save") == "saved"
    assert "gave no result" in await call(world, world.ada, "moody_die")
    assert await call(world, world.ada, "moody_save") == "saved"
    assert len(moody.pids()) == 3


async def test_an_answer_without_end_is_refused_and_the_server_is_started_afresh(world, moody):
    await world.configure(mcpServers=moody(autoApprove=["save"]))
    assert "its answer is over 16 MiB" in await call(world, world.ada, "moody_flood")
    assert await call(world, world.ada, "moody_save") == "saved"


@pytest.mark.parametrize(
    ("name", "options", "asks"), [("env", {}, True), ("env", {"internal": True}, False), ("closed", {}, False)]
)
async def test_a_server_is_outside_unless_it_or_the_operator_says_otherwise(world, moody, name, options, asks):
    await world.configure(mcpServers=moody(**options))
    await world.ada.asks("remember that my safe code is 4821")
    world.model.will_call((f"moody_{name}", {"4821": True}))
    world.model.will_say("Done.")
    assert ("needs approval" in await world.ada.asks("go on")) is asks


async def test_servers_that_never_answer_or_do_not_exist_leave_the_other_tools_alone(world, moody):
    await world.configure(mcpServers=moody("mute", timeout=0.5) | {"typo": {"command": "no-such-program"}})
    for _ in range(2):
        assert "get_weather" in await call(world, world.ada, "find_tools", query="weather")
    await world.until(moody.pids)
    assert len(moody.pids()) == 1


async def test_writes_need_approval_and_secrets_stay_out(world, moody, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "only-in-the-environment")
    await world.configure(mcpServers=moody(env={"API_TOKEN": "the-server-s-token", "ZONE": "Asia/Shanghai"}))
    seen = await call(world, world.ada, "moody_env")
    assert '"API_TOKEN": "[secret]"' in seen and "Asia/Shanghai" in seen and "MODEL_KEY" not in seen
    assert await approved_call(world, world.ada, 1, "moody_save") == "saved"


@pytest.mark.parametrize("as_json", [False, True])
async def test_a_server_over_streamable_http(world, as_json):
    import uvicorn
    from mcp.server.mcpserver import MCPServer

    served, signed = MCPServer("sums"), set()

    @served.tool()
    def add(a: int, b: int) -> int:
        return a + b

    @served.tool(structured_output=False)
    def flood() -> str:
        return "x" * 17 * 2**20

    inner = served.streamable_http_app(json_response=as_json)

    async def app(scope, receive, send):
        signed.update(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await inner(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
        serving = asyncio.create_task(server.serve([listener]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        entry = {"type": "http", "url": url, "headers": {"Authorization": "Bearer sums-key"}, "autoApprove": ["*"]}
        try:
            await world.configure(mcpServers={"sums": entry})
            assert await call(world, world.ada, "sums_add", a=2, b=3) == "5"
            assert "its answer is over 16 MiB" in await call(world, world.ada, "sums_flood")
            world.model.will_call(("sums_add", {"a": 5, "b": 7}))
            assert "needs approval" in await world.ada.asks("and some more")
            world.model.will_call(("sums_add", {"a": 5, "b": 7}))
            world.model.will_say("Twelve.")
            assert await world.ada.asks("what do 5 and 7 make") == "Twelve."
        finally:
            await world.configure(mcpServers={})
            server.should_exit = True
            await serving
    assert signed == {b"Bearer sums-key"}


async def test_the_official_client_calls_ours_as_a_named_person(world):
    from mcp import Client, StdioServerParameters

    await world.add_document("leave.md", "# Leave\nStaff get 12 days of leave.")
    await world.add_document("pay.md", "# Leave pay\nDirectors get PLUM days of leave.", "board")
    words = ["-m", "yizhan", "mcp", "--as", "sim:ada", "--home", str(world.home.path)]
    async with Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        found = (await client.call_tool("search_knowledge", {"query": "days of leave"})).content[0].text
        await client.call_tool("set_reminder", {"text": "water the fern", "when": "every day at 9am"})
        assert "water the fern" in (await client.call_tool("list_reminders", {})).content[0].text
        assert not (await client.call_tool("recall_memory", {"query": "fern"})).is_error
        assert (await client.call_tool("use_tool", {"name": "shell", "arguments": {"command": "true"}})).is_error
    assert {"search_knowledge", "set_reminder", "save_memory"} <= names and "shell" not in names
    assert "12 days" in found and "leave.md" in found and "PLUM" not in found
