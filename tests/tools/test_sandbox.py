"""The shell, in real bubblewrap."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer
from tests.support.programs import need_program
from tests.support.tools import call, calls
from yizhan.config.settings import Settings
from yizhan.config.tools import SandboxSettings
from yizhan.plugins.workspace.sandbox import Sandbox
from yizhan.plugins.workspace.sandbox_commands import SandboxSpec, docker_command


@pytest.fixture
def run(tmp_path):
    need_program("bwrap")

    async def running(script, *, home=tmp_path, simulated=False, mounts=None, **limits):
        settings = Settings.model_validate({"tools": {"sandbox": limits}})
        sandbox = Sandbox(lambda: settings, tmp_path / "workspaces", home, simulated)
        return await sandbox.run("sim:ada", ["bash", "-c", script], mounts=mounts)

    return running


@pytest.mark.slow
async def test_a_stranger_gets_no_shell_or_files_and_an_owner_s_cannot_reach_the_key(world, monkeypatch):
    need_program("bwrap")
    monkeypatch.setenv("MODEL_KEY", "only-in-the-environment")
    config = world.home.config_file
    await world.configure(agent={"prompt": "only-in-the-config"}, tools={"folders": {"up": {"path": ".."}}})
    attempts = [
        ("shell", {"command": f"cat {config} ../../../config.yaml; env; cat /proc/*/environ; ln -s {config} link"}),
        ("read_file", {"path": str(config)}),
        ("read_file", {"path": "../../../../config.yaml"}),
        ("read_file", {"path": "link"}),
        ("import_file", {"folder": "up", "path": f"{config.parent.name}/config.yaml", "to": "copy"}),
        ("read_config", {"section": "models"}),
    ]
    assert all("may not use" in result for result in await calls(world, world.bo, *attempts))
    assert "shell" not in world.model.requests[0].tool_names

    shell, *others = await calls(world, world.ada, *attempts)
    assert "HOME=/workspace" in shell and "only-in-the" not in shell
    assert all(result.startswith("Error:") and "only-in-the" not in result for result in others)


@pytest.mark.slow
async def test_each_person_has_a_workspace_that_shell_and_files_share(world):
    need_program("bwrap")
    await world.configure(people={"owners": ["sim:ada"], "groups": {"dev": ["sim:bo"]}}, tools={"trusted": ["dev"]})
    await call(world, world.ada, "write_file", path="notes/a.txt", text="一\n")
    await call(world, world.ada, "shell", command="echo two >> notes/a.txt && touch notes/b")
    assert await call(world, world.ada, "read_file", path="/workspace/notes/a.txt") == "一\ntwo\n"
    assert await call(world, world.bo, "shell", command="ls") == "It printed nothing."


@pytest.mark.slow
async def test_a_workspace_is_bounded_and_can_be_cleared_when_full(world):
    need_program("bwrap")
    await world.configure(tools={"sandbox": {"workspace_mb": 2}})
    endless = "i=0; while :; do i=$((i+1)); head -c 100000 /dev/zero > $i; sleep 0.01; done"
    assert "limited to 2 MiB, and is full" in await call(world, world.ada, "shell", command=endless)
    assert "is full" in await call(world, world.ada, "write_file", path="more.txt", text="more")
    assert "is full" in await call(world, world.ada, "shell", command="echo more > more.txt")
    assert await call(world, world.ada, "read_file", path="more.txt") == "It is empty."
    assert await call(world, world.ada, "shell", command="rm *") == "It printed nothing."
    assert "Wrote" in await call(world, world.ada, "write_file", path="more.txt", text="more")
    assert "is full" in await call(world, world.ada, "shell", command="seq 1000 | xargs touch")


async def test_with_no_sandbox_there_is_no_shell(world):
    await world.configure(tools={"sandbox": {"kind": "none"}})
    assert "no tool named" in await call(world, world.ada, "shell", command="true")


@pytest.mark.slow
async def test_there_is_no_network_unless_it_is_turned_on(run):
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        connect = f"echo > /dev/tcp/127.0.0.1/{server.sockets[0].getsockname()[1]}"
        assert (await run(connect)).code != 0
        assert (await run(connect, network=True)).code == 0
        assert (await run(connect, network=True, simulated=True)).code != 0


@pytest.mark.slow
async def test_only_the_workspace_and_scratch_can_be_written(run, tmp_path):
    (tmp_path / "skill").mkdir()
    (tmp_path / "skill").chmod(0o777)
    script = "for f in /workspace /tmp /usr /etc /dev /skill /; do touch $f/x 2>/dev/null && echo $f; done"
    assert (await run(script, mounts={"/skill": tmp_path / "skill"})).output.split() == ["/workspace", "/tmp"]
    assert "0000000000000000" in (await run("grep CapEff /proc/self/status")).output


@pytest.mark.slow
async def test_a_home_among_the_system_s_folders_is_hidden(run):
    assert (await run("ls /usr/share")).output != ""
    assert (await run("ls /usr/share", home=Path("/usr/share"))).output == ""


@pytest.mark.slow
async def test_time_output_memory_and_processes_are_limited(run):
    assert "0.5 seconds" in (await run("sleep 30 & sleep 30", seconds=0.5)).stopped
    assert "printed more" in (await run("yes")).stopped
    hungry = "dd if=/dev/zero of=/dev/null bs=80M count=1"
    assert (await run(hungry)).code == 0 and (await run(hungry, memory_mb=40)).code != 0
    many = "sh -c 'for n in $(seq 30); do sleep 5 & done; echo all started'"
    assert "all started" in (await run(many)).output and "all started" not in (await run(many, processes=12)).output


@pytest.mark.slow
async def test_a_write_cut_off_by_a_kill_is_reported_and_not_repeated(product):
    need_program("bwrap")
    async with ModelServer(default=lambda request: request.tool_results[-1]) as model:
        product.configure(models=[model.settings()], chat={"merge_window": 0})
        model.will_call(("shell", {"command": "echo once >> count; sleep 60"}))

        async def chat():
            pipe = asyncio.subprocess.PIPE
            words = [sys.executable, "-m", "yizhan", "chat"]
            return await asyncio.create_subprocess_exec(*words, stdin=pipe, stdout=pipe, env=product.env)

        first = await chat()
        try:
            first.stdin.write(b"run the long script\n")
            async with asyncio.timeout(60):
                while not (counts := [each for each in product.home.rglob("count") if each.read_text()]):
                    await asyncio.sleep(0.05)
        finally:
            first.kill()
            await first.communicate()
        second = await chat()
        try:
            told = await model.wait_for_request(2, timeout=60)
        finally:
            second.kill()
            await second.communicate()
    assert "may or may not have taken effect" in told.tool_results[0]
    assert counts[0].read_text() == "once\n"


async def test_a_simulation_runs_nothing_that_reaches_outside(product):
    async with ModelServer(default=lambda request: request.tool_results[-1]) as model:
        urls = {"base_url": model.url, "places_url": model.url}
        product.configure(models=[model.settings()], tools={"weather": urls})
        model.will_call(("get_weather", {"city": "Hangzhou"}))
        line = {"at": "2026-03-02T10:00:00+08:00", "sender": "ada", "text": "will it rain in Hangzhou"}
        (told,) = (await product.call("simulate", stdin=json.dumps(line) + os.linesep)).lines
    assert "a simulation does not run it" in told["replies"][0]["text"]


def test_docker_is_given_the_same_limits():
    limits = SandboxSettings(memory_mb=256, processes=32, seconds=10)
    cell = SandboxSpec("one", Path("/w"), {"/skill": Path("/s")}, Path("/h"), limits, network=False, uid=1000, gid=100)
    words = docker_command(cell, ["sh", "-c", "--privileged"])
    options, command = words[: words.index(limits.image)], words[words.index(limits.image) + 1 :]
    assert {"--network=none", "--memory=256m", "--pids-limit=32", "--cap-drop=ALL", "--user=1000:100"} < set(options)
    assert [word for word in options if "volume" in word] == ["--volume=/w:/workspace", "--volume=/s:/skill:ro"]
    assert command == ["timeout", "-s", "KILL", "15", "sh", "-c", "--privileged"]


async def test_where_bubblewrap_may_not_run_the_tools_are_off_and_say_why(start_world, tmp_path, monkeypatch):
    (bwrap := tmp_path / "bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1"
    )
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    world = await start_world()

    tools = [each for each in world.space.hooks.tools if each.name in ("shell", "run_python")]
    said = [finding.text for check in world.space.running["workspace"].checks async for finding in check()]

    assert [each.available() for each in tools] == [False, False]
    assert all("No permissions to create" in text for text in [*said, *(each.why_unavailable().en for each in tools)])
    assert len(said) == 1
