"""Running someone else's program."""

import asyncio
import json
import sys

import pytest

from tests.support.channels.contract import until
from yizhan.channels.signed_in.program import NotStarted, Program, Verbatim
from yizhan.core.errors import Problem


@pytest.fixture
def program(tmp_path):
    def make(source, **options):
        path = tmp_path / "tool"
        path.write_text(f"#!{sys.executable} -IS\nimport os, sys, time\n{source}\n")
        path.chmod(0o755)
        return Program(str(path), "tool", **options)

    return make


async def test_text_arrives_as_text(program, tmp_path):
    flags = {
        "shell": "$(touch made); `touch made` | touch made",
        "dash": "--at-all",
        "file": "@notes.txt",
        "stdin": "-",
        "odd": "a\0b\ud83d\n字",
        "id": Verbatim("@lQ1"),
        "zero": 0,
        "on": True,
        "off": False,
        "unset": None,
    }
    echo = program("import json; print(json.dumps(sys.argv[1:]))")
    assert json.loads((await echo.run("chat send", flags, folder=tmp_path)).stdout) == [
        "chat",
        "send",
        "--shell=$(touch made); `touch made` | touch made",
        "--dash=--at-all",
        "--file=\u200b@notes.txt",
        "--stdin=\u200b-",
        "--odd=ab?\n字",
        "--id=@lQ1",
        "--zero=0",
        "--on",
    ]
    assert not (tmp_path / "made").exists()


async def test_a_program_that_asks_a_question_gets_no_answer_and_its_failure_is_reported(program):
    output = await program("sys.stderr.write(repr(sys.stdin.read())); sys.exit(3)").run("x", {})
    assert (output.code, output.stderr) == (3, "''")


async def test_a_hung_program_is_stopped(program):
    with pytest.raises(Problem, match="`tool chat list` did not finish"):
        await program("time.sleep(60)", timeout=0.1).run("chat list", {})


async def test_cancelling_ends_the_program_and_its_child(program):
    links = []
    server = await asyncio.start_server(lambda reader, writer: links.append((reader, writer)), "127.0.0.1", 0)
    connect = f"import _socket; link = _socket.socket(); link.connect({server.sockets[0].getsockname()})"
    running = asyncio.create_task(program(f"os.fork()\n{connect}\ntime.sleep(60)").run("x", {}))
    await until(lambda: len(links) == 2)
    running.cancel()
    await until(lambda: running.cancelled() and all(reader.at_eof() for reader, _ in links))
    for _, writer in links:
        writer.close()
    server.close()


@pytest.mark.parametrize("stream", [1, 2])
async def test_endless_output_is_cut_off(program, stream):
    with pytest.raises(Problem, match="over 100,000 bytes"):
        await program(f"while True: os.write({stream}, b'x' * 4096)", max_bytes=100_000).run("x", {})


async def test_a_relative_path_does_not_depend_on_the_working_folder(program, tmp_path, monkeypatch):
    program("print('here')")
    monkeypatch.chdir(tmp_path)
    assert (await Program("./tool", "tool").run("x", {}, folder=tmp_path.parent)).stdout == "here\n"


@pytest.mark.parametrize(("name", "advice"), [("absent", "npm install -g @maker/cli"), ("dws.CMD", "through a shell")])
async def test_a_program_that_cannot_run_says_what_to_do(tmp_path, name, advice):
    with pytest.raises(NotStarted, match=advice):
        await Program(str(tmp_path / name), "@maker/cli").run("x", {})
