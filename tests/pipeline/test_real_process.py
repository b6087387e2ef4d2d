"""A real `yizhan run`, against stand-ins for Telegram and the model."""

import asyncio
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.channels.contract import Surroundings, until
from tests.support.channels.platforms.telegram import TOKEN, TelegramPolling
from tests.support.model_server import Fail, ModelServer
from yizhan.core.clock import SystemClock

pytestmark = pytest.mark.slow

MARK = "(possible repeat)"

# Where it dies, and what the person then sees. Only a send that was cut off is marked.
BOUNDARIES = [
    ("yizhan.pipeline.ingest:MessageIntake.accept", "before", [""]),
    ("yizhan.pipeline.ingest:MessageIntake.accept", "after", [""]),
    ("yizhan.pipeline.turn_pipeline:TurnPipeline.take_turn", "before", [""]),
    ("yizhan.models.pool:ModelPool.complete", "after", [""]),
    ("yizhan.pipeline.delivery:Delivery.send", "before", [""]),
    ("yizhan.pipeline.delivery:Delivery._send_part", "before", [MARK]),
    ("yizhan.pipeline.delivery:Delivery._send_part", "after", ["", MARK]),
    ("yizhan.pipeline.delivery:Delivery.send", "after", [""]),
]


@pytest.fixture
async def telegram(tmp_path):
    platform = TelegramPolling(Surroundings(SystemClock(), tmp_path, None))
    platform.config = {"id": "tg", "allow": ["*"], "sends_per_second": 0, **await platform.start()}
    yield platform
    await platform.stop()
    assert platform.violations == []


@pytest.fixture
async def model(product, telegram):
    async with ModelServer(default=lambda request: "Re " + request.user_text.rpartition("\n")[2]) as server:
        server.config = {"models": [server.settings()], "channels": [telegram.config], "chat": {"merge_window": 0}}
        product.configure(**server.config)
        yield server


def count(product, query):
    with closing(sqlite3.connect(product.home / "spaces/main/yizhan.db")) as db:
        return db.execute(f"SELECT count(*) FROM {query}").fetchone()[0]


@pytest.mark.slow
async def test_a_kill_at_each_boundary_leaves_one_answer_for_each_message(product, telegram, model, tmp_path):
    trigger, mortal = tmp_path / "die", Path(__file__).with_name("mortal.py")

    async def recovered(answers):
        sent = "messages WHERE state = 'sent'"
        await until(lambda: count(product, sent) == answers and not telegram.unacknowledged, 60)

    for number, (target, when, _) in enumerate(BOUNDARIES):
        server = await product.serve(launcher=[mortal, target, when, trigger])
        await recovered(number)
        await asyncio.sleep(0.1)
        trigger.touch()
        await telegram.say(f"question {number}")
        assert await server.ended() == -signal.SIGKILL
        trigger.unlink()
    await product.serve()
    await recovered(len(BOUNDARIES))

    expected = [f"{mark}\n\nRe question {n}".strip() for n, (*_, marks) in enumerate(BOUNDARIES) for mark in marks]
    assert [sent.text for sent in telegram.sent] == expected
    assert count(product, "messages WHERE role = 'assistant'") == len(BOUNDARIES)


@pytest.mark.slow
async def test_sigterm_lets_the_answer_in_progress_out(product, telegram, model):
    server = await product.serve()
    model.hold()
    await telegram.say("slow one")
    await model.wait_for_request()

    server.process.terminate()
    await server.logs("Finishing the work")
    model.release()

    assert await server.ended() == 0
    assert [sent.text for sent in telegram.sent] == ["Re slow one"]


@pytest.mark.slow
async def test_a_second_server_is_refused_while_other_commands_work_beside_the_first(product, telegram, model):
    server = await product.serve()
    second = await product.call("run")
    assert second.code == 1 and "already running" in second.err

    telegram.refusals.append("error")
    await telegram.say("blocked?")
    await server.logs("dead letter")
    (letter,) = (await product.call("dead", "list", "--json")).lines
    assert "blocked by the user" in letter["error"] and letter["text"] == "Re blocked?"
    assert (await product.call("dead", "replay", letter["id"])).code == 0
    await until(lambda: telegram.sent)

    assert (await product.call("chat", "from the terminal")).out == "Re from the terminal\n"
    why = await product.call("why", "--chat", f"tg:{telegram.user}")
    assert "> blocked?" in why.out and "Delivery: sent" in why.out
    doctor = await product.call("doctor")
    assert doctor.code == 0 and "connected" in doctor.out and "scripted answers" in doctor.out


@pytest.mark.slow
async def test_the_config_reloads_a_bad_edit_is_refused_and_no_secret_is_logged(product, telegram, model):
    product.configure(**model.config | {"channels": [telegram.config | {"allow": []}]})
    server = await product.serve()
    await telegram.say("let me in")
    await server.logs(f"Turned away.*add '{telegram.user}' to `allow` of the channel tg")

    product.configure(**model.config)
    await server.logs("Reloaded the config")
    product.configure(**model.config | {"chanels": []})
    await server.logs(r"last good one(.|\n)*line \d+: chanels: .* nearest is `channels`")
    model.will(Fail(401, "Incorrect API key provided: sk-scripted-1"))
    await telegram.say("and now?")
    await until(lambda: telegram.sent, 30)

    product.configure(**model.config)
    assert len(telegram.sent) == 1 and "model is unavailable" in telegram.sent[0].text
    assert "let me in" not in model.requests[0].text
    seen = server.log + (await product.call("why")).out
    assert "Incorrect API key" in seen and "sk-scripted-1" not in seen and TOKEN not in seen
