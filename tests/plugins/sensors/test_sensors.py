import asyncio
import json
import logging
import os
import re
import sys
import textwrap
import time
from pathlib import Path

import pytest
from aiohttp import web

from tests.support.programs import need_program
from tests.support.tools import call, give
from yizhan.channels.sensor import link
from yizhan.channels.sensor.protocol import read_line
from yizhan.config.loading import ConfigError
from yizhan.db.tables import key_value
from yizhan.pipeline.tables import messages
from yizhan.plugins.workflows import tables as flows
from yizhan.tools.tool import Call, Effect, tool

pytestmark = pytest.mark.slow

WIFI = {"match": "contains", "pattern": "wifi", "reply": "Guest-5G"}
GRAPH = {
    "global_schema": {"event": {"type": "string", "required": True}},
    "nodes": [
        {"id": "start", "type": "task_input"},
        {"id": "end", "type": "task_output", "config": {"target_vars": ["event"]}},
    ],
    "edges": ["start.event -> end.event"],
}
KIT = "import os, sys, time\nfrom yizhan_sensor import Host, Refused\n"


@pytest.fixture
def script(tmp_path):
    def write(text, name="probe", head=KIT):
        (path := tmp_path / f"{name}.py").write_text(head + textwrap.dedent(text), encoding="utf-8")
        return str(path)

    return write


@pytest.fixture
def start(start_world, caplog):
    caplog.set_level(logging.INFO, "yizhan")

    async def with_sensor(run, *, others=(), config=(), **keys):
        channels = [{"id": "probe", "type": "sensor", "run": run, **keys}, *others]
        return await start_world(
            config={"chat": {"merge_window": 0}, "rules": [WIFI], "channels": channels, **dict(config)}
        )

    return with_sensor


def said(world, chat="probe:sensor"):
    return [each.text for each in world.store.read_blocking(messages.latest, chat, 1000) if each.role == "user"]


def state(world):
    return json.loads(world.store.read_blocking(key_value.get, "channel:probe", "state") or "null")


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_a_reply_goes_only_to_the_sensor_and_the_person_that_asked(start, script, caplog):
    echo = """
        host = Host(lambda reply: print("got", reply["message"], "for", reply["sender"], reply["reply_to"]))
        print('{"method": "observe", "params": {"content": "forged by a stray print"}}')
        host.call("load")
        print("up")
        if os.environ.get("ASK"):
            host.call("observe", content="wifi", sender="stranger")
            host.call("observe", content="wifi", sender="ada", key="q1")
        time.sleep(600)
    """
    other = {"id": "other", "type": "sensor", "run": script(echo), "express": True}
    world = await start(script(echo), express=True, allow=["ada"], env={"ASK": 1}, others=[other])

    await world.until(lambda: "probe: got Guest-5G for ada q1" in caplog.text and "other: up" in caplog.text)
    await world.settle()

    assert caplog.text.count(": got ") == 1 and said(world) == []
    assert world.store.read_blocking(messages.latest, "probe:ada", 1)[0].state == "sent"


async def test_lines_without_ids_are_taken_from_any_language_among_stray_output(start, caplog):
    lines = """
        echo 'starting {up'; echo '[1, 2]'; printf '\\377 50%% {done}'
        echo '{"method": "observe", "params": {"content": "wifi 密码"}}'
        echo '{"method": "observe", "params": {"content": {"not": "text"}}}'
        echo '{"method": "log", "params": {"msg": "all well"}}'
        read -r reply; echo "$reply" >&2; sleep 600
    """
    world = await start([need_program("sh"), "-c", lines], express="unconfirmed")

    await world.until(lambda: '"message": "Guest-5G"' in caplog.text)

    assert said(world) == ["wifi 密码"]
    assert "probe: all well" in caplog.text and "content: Input should be a valid string" in caplog.text


@pytest.mark.parametrize(
    "text", ["", "{", "{}", '{"method": 3}', '{"id": [], "result": 1}', "{" * 99_999, '{"a":' * 9999], ids=len
)
def test_a_line_that_is_no_message_is_stray(text):
    assert read_line(text) == (text, None)


async def test_a_line_written_in_pieces_is_logged_whole(start, caplog):
    lines = "printf 'first ' >&2; sleep 0.1; printf 'half\\r\\nlast words' >&2"
    world = await start([need_program("sh"), "-c", lines])

    await world.until(lambda: "It last said: last words" in caplog.text)

    assert "probe: first half" in caplog.text


async def test_an_event_is_acknowledged_once_stored_and_is_stored_once_across_crashes(start, script, caplog):
    world = await start(
        script("""
            host = Host()
            runs = (host.call("load") or 0) + 1
            host.call("observe", content="the door opened", key="door", state=runs)
            if runs < 3:
                os._exit(7)
            time.sleep(600)
        """)
    )

    await world.until(lambda: state(world) == 3)

    assert said(world) == ["the door opened"]
    assert re.findall(r"again in (\S+) s: The sensor ended with code 7", caplog.text) == ["0.1", "0.2"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ('host.call("heartbeat", seconds=0.2)', "promised a heartbeat"),
        ('host.call("observe", content="wifi")', "did not take a reply"),
        ('host.call("observe", content="x" * 2**21)', "over 1 MiB"),
    ],
)
async def test_a_sensor_that_hangs_or_overflows_is_ended_and_started_again(
    start, script, caplog, monkeypatch, fault, cause
):
    monkeypatch.setattr(link, "ANSWER_SECONDS", 0.5)
    program = f"""
        host = Host(lambda reply: time.sleep(600))
        earlier = host.call("load") or []
        host.call("save", state=[*earlier, os.getpid()])
        if not earlier:
            {fault}
        time.sleep(600)
    """
    world = await start(script(program), express=True)

    await world.until(lambda: len(state(world) or ()) == 2)
    first, second = state(world)

    assert cause in caplog.text and not is_alive(first) and is_alive(second)
    await world.configure(channels=[])
    assert not is_alive(second)


async def test_a_flood_is_held_back_while_other_chats_are_answered(start, script):
    flood = """
        for n in range(10**9):
            print('{"method": "observe", "params": {"content": "event %d"}}' % n)
    """
    world = await start(script(flood))
    await world.until(lambda: len(said(world)) > 60)

    await world.ada.says("wifi")
    await world.until(lambda: world.ada.received)

    stored = said(world)
    assert stored == [f"event {n}" for n in range(len(stored))] and len(stored) < 100


async def test_a_sensor_gets_only_the_environment_that_it_is_given(start, script, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    monkeypatch.setenv("UV_INDEX_CORP_PASSWORD", "private")
    program = script('Host().call("save", state=dict(os.environ)); time.sleep(600)')
    world = await start(program, env={"ROOM": "hall"})

    await world.until(lambda: state(world))

    assert state(world)["ROOM"] == "hall" and "private" not in "".join(state(world).values())


async def test_the_answers_of_an_observer_go_to_its_chat_under_the_readers_rule(start, script):
    program = """
        host = Host()
        for sender, text in (("a", "wifi"), ("b", "*Smoke* in the hall"), ("c", "What is the director bonus?")):
            while not os.path.exists(__file__ + ".go"):
                time.sleep(0.02)
            host.call("observe", content=text, sender=sender)
        time.sleep(600)
    """
    world = await start(script(program), to="sim:ada", allow=["*"], config={"people": {"groups": {"hr": ["probe:c"]}}})
    await world.add_document("pay.md", "# Bonus\nThe director bonus is 9000 yuan.", "hr")
    Path(script(program) + ".go").touch()

    await world.until(lambda: len(world.ada.received) == 3)
    await world.advance(days=2)

    assert sorted(world.ada.received) == ["*Smoke* in the hall", "Guest-5G", "What is the director bonus?"]
    assert "9000" in world.store.read_blocking(messages.latest, "probe:c", 1)[0].text
    assert await world.dead_letters() == []


async def test_what_a_sensor_passes_on_waits_in_a_chat_with_drafts(start, script):
    config = {"people": {"owners": ["sim:olga"]}, "drafts": {"chats": {"sim:ada": "always"}}}
    world = await start(script('Host().call("observe", content="wifi"); time.sleep(600)'), to="sim:ada", config=config)

    await world.until(lambda: world.received("olga") or world.ada.received)
    await world.settle()

    assert world.ada.received == [] and "Guest-5G" in world.received("olga")[0].replace("\\", "")
    await world.person("olga").asks("/approve 1")
    assert world.ada.received == ["Guest-5G"]


async def test_with_no_chat_an_observer_is_answered_nowhere_and_the_trace_says_so(start, script):
    world = await start(script('Host().call("observe", content="wifi"); time.sleep(600)'))

    await world.until(lambda: said(world))
    await world.advance(days=2)

    assert "nothing was sent, as it has no `to`" in (await world.last_trace()).reason
    assert world.replies == [] and await world.dead_letters() == []


async def test_a_reply_that_the_sensor_refuses_is_a_dead_letter(start, script):
    world = await start(script('Host(lambda _: 1 / 0).call("observe", content="wifi"); time.sleep(600)'), express=True)

    await world.until(lambda: said(world))
    await world.settle()

    assert "ZeroDivisionError" in (await world.dead_letters())[0].error


async def test_a_sensor_gets_the_dependencies_that_it_lists(start, script):
    head = '# /// script\n# dependencies = ["six==1.16.0"]\n# ///\nimport six, time\nfrom yizhan_sensor import Host\n'
    world = await start(script('Host().call("observe", content=six.__version__); time.sleep(600)', head=head))

    await world.until(lambda: said(world), seconds=150)

    assert said(world) == ["1.16.0"]


async def test_without_uv_such_a_sensor_names_what_to_install(start, script, caplog, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    world = await start(script("", head='# /// script\n# dependencies = ["six"]\n# ///\n'))

    await world.until(lambda: "pip install '.[uv]'" in caplog.text)


async def test_mistakes_in_the_config_or_the_dependencies_are_named(start, script, caplog):
    broken = script("", head='# /// script\n# dependencies = ["two words"]\n# ///\n')
    world = await start(broken, others=[{"id": "gone", "type": "sensor", "run": "/nowhere/gone.py"}])

    await world.until(lambda: "uv could not prepare" in caplog.text and "gone.py cannot be read" in caplog.text)

    for keys, cause in (({"run": "rs"}, "clock, rss"), ({"run": "rss", "express": True, "to": "tg:1"}, "remove `to`")):
        with pytest.raises(ConfigError, match=cause):
            world.runtime.settings.parse(json.dumps({"channels": [{"id": "x", "type": "sensor", **keys}]}))


async def test_the_clock_ticks_once_in_each_period(start):
    world = await start("clock", env={"EVERY": 0.2, "MESSAGE": "wifi at {time}"}, to="sim:ada")

    await world.until(lambda: len(said(world)) >= 2 and world.ada.received)

    assert re.fullmatch(r"wifi at \d{4}-\d\d-\d\d \d\d:\d\d \S+", said(world)[0])


async def test_the_clock_ticks_again_after_it_was_a_day_ahead(start):
    world = await start("clock", env={"EVERY": 0.2}, enabled=False)
    await world.store.write(key_value.put, "channel:probe", "state", repr(time.time() + 86400))

    await world.configure(channels=[world.config["channels"][0] | {"enabled": True}])

    await world.until(lambda: said(world))
    assert state(world) <= time.time()


async def test_the_example_in_the_manual_works(start, script, tmp_path, caplog):
    page = (Path(__file__).parents[3] / "docs" / "sensors.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    (folder := tmp_path / "inbox").mkdir()
    (folder / "q.txt").write_text("wifi")

    world = await start(script(example, head=""), express=True, env={"FOLDER": str(folder)})

    await world.until(lambda: (folder / "replies.log").exists() and "Guest-5G" in (folder / "replies.log").read_text())


class Feeds:
    def __init__(self):
        self.titles, self.statuses, self.broken = ["old one", "old two"], [], False

    async def rss(self, request):
        tag = f'"{len(self.titles)}"'
        self.statuses.append(200 if self.broken or request.headers.get("If-None-Match") != tag else 304)
        items = "".join(
            f"<item><title>{title}</title><guid isPermaLink='false'>{title}</guid>"
            "<description>&lt;b&gt;More&lt;/b&gt;</description></item>"
            for title in reversed(self.titles)
        )
        body = (
            "<html>down</html>"
            if self.broken
            else f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'
        )
        return web.Response(status=self.statuses[-1], text=body, headers={"ETag": tag}, content_type="text/xml")

    async def atom(self, request):
        entries = "".join(f"<entry><id>urn:{n}</id><title>第{n}篇</title></entry>" for n in range(len(self.titles[:3])))
        head = '<?xml version="1.0" encoding="gbk"?><feed xmlns="http://www.w3.org/2005/Atom"><title>博客</title>'
        return web.Response(body=f"{head}{entries}</feed>".encode("gbk"), content_type="application/atom+xml")


async def test_feeds_give_only_what_is_new_and_nothing_twice(start):
    feeds, app = Feeds(), web.Application()
    app.add_routes([web.get("/rss", feeds.rss), web.get("/atom", feeds.atom)])
    await (runner := web.AppRunner(app, access_log=None)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        world = await start("rss", env={"FEEDS": f"{url}/rss {url}/atom", "EVERY": 0.2})
        await world.until(lambda: 304 in feeds.statuses, seconds=150)
        assert said(world) == []

        feeds.titles.append("fresh")
        await world.until(lambda: len(said(world)) == 2)
        await world.stop()
        feeds.titles.append("while down")
        feeds.statuses, feeds.broken = [], True
        await world.start()
        await world.until(lambda: len(feeds.statuses) > 1)
        feeds.broken = False
        await world.until(lambda: feeds.statuses[-1] == 304)

        assert sorted(said(world)) == ["[News] fresh\nMore", "[News] while down\nMore", "[博客] 第2篇"]
    finally:
        await runner.cleanup()


async def test_a_sensor_made_with_the_kit_leaves_when_its_host_is_gone(script):
    from yizhan.channels.sensor.launching import PROGRAMS

    program, env = script("Host(); time.sleep(600)"), {"PYTHONPATH": str(PROGRAMS)}
    process = await asyncio.create_subprocess_exec(sys.executable, program, stdin=asyncio.subprocess.PIPE, env=env)
    process.stdin.close()

    assert await asyncio.wait_for(process.wait(), 30) == 0


async def test_a_sensor_starts_only_a_workflow_that_admits_it_and_only_once(start, script):
    program = """
        host = Host()
        while not os.path.exists(__file__ + ".go"):
            time.sleep(0.02)
        for _ in range(2):
            host.report("the door opened", key="door")
        try:
            host.call("launch_task", graph_name="payroll", inputs={"event": "x"})
        except Refused as refusal:
            host.call("save", state=str(refusal))
        time.sleep(600)
    """
    world = await start(script(program), env={"FLOW": "door"})
    (folder := world.home.path / "flows").mkdir()
    for name, allow in (("door", ["probe:sensor"]), ("payroll", [])):
        (folder / f"{name}.json").write_text(json.dumps(GRAPH | {"name": name, "allow": allow}))
    Path(script(program) + ".go").touch()

    await world.until(lambda: state(world))
    await world.settle()

    (run,) = await world.store.read(flows.page)
    assert (run.flow, run.starter, run.state) == ("door", "probe:sensor", "completed")
    assert "no workflow 'payroll'" in state(world) and said(world) == ["the door opened"]
    assert (await world.last_trace()).reason == "it started a workflow"


async def test_an_event_is_shown_to_a_turn_that_is_running_in_its_chat(start_world, script):
    program = """
        while not os.path.exists(__file__ + ".go"):
            time.sleep(0.02)
        Host().call("observe", content="the wifi is down")
        time.sleep(600)
    """
    probe = {"id": "probe", "type": "sensor", "run": script(program), "to": "sim:ada"}
    world = await start_world(model=True, config={"chat": {"merge_window": 0}, "rules": [WIFI], "channels": [probe]})

    @tool(effect=Effect.READS)
    async def wait(call: Call) -> str:
        Path(probe["run"] + ".go").touch()
        await world.until(lambda: world.ada.received)
        return "waited"

    give(world, wait)
    assert 'posted to the chat: "Guest-5G"' in await call(world, world.ada, "wait")
