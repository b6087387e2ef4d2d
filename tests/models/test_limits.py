"""Context windows, silence, the deadline and unusable answers."""

import asyncio
from functools import partial

import pytest

from tests.support.model_server import Fail, Raw, Say
from yizhan.config.settings import Settings
from yizhan.core.model import ModelRefused, ModelRequest, ModelsDown
from yizhan.models import endpoint, patience
from yizhan.models.patience import Patience

LONG = [{"role": "user", "content": "word " * 4000}]
WORD = {"choices": [{"delta": {"content": "word "}}]}
END = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
NEVER = asyncio.Event


def paced(event, times, first=()):
    return [*first, *[event, partial(asyncio.sleep, 0.02)] * times]


def hanging():
    return Raw([WORD, NEVER().wait])


async def test_a_small_backup_gets_a_shorter_prompt_and_the_first_model_the_whole(server, backup, pool):
    pool.configure(server.settings(), backup.settings(name="backup", context_tokens=4096))
    server.will_fail(503)
    await pool.ask(LONG, shorten=lambda room: [{"role": "user", "content": f"in {room} tokens"}])
    assert (server.requests[0].messages, backup.requests[0].user_text) == (LONG, "in 3071 tokens")


async def test_a_prompt_that_cannot_be_shortened_waits_for_a_model_that_can_hold_it(server, backup, pool):
    pool.configure(server.settings(), backup.settings(name="backup", context_tokens=4096))
    server.will_fail(503)
    with pytest.raises(ModelsDown):
        await pool.ask(LONG)
    assert (await pool.ask("short")).model == "backup"
    assert len(backup.requests) == 1


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("chat", b": keep-alive\n\n"),
        ("chat", b" "),
        ("chat", {"choices": [{"delta": {"role": "assistant", "content": ""}}]}),
        ("anthropic", {"type": "ping"}),
        ("responses", {"type": "keepalive"}),
    ],
)
async def test_keeping_the_line_open_is_silence(server, pool, api, event):
    pool.configure(server.settings(api=api, timeout=0.1))
    server.will(Raw(paced(event, 500)))
    with pytest.raises(ModelsDown, match=r"nothing came from it for 0\.1 s"):
        await pool.ask()


async def test_a_healthy_stream_outlasts_the_timeout_and_the_deadline(server, pool):
    pool.configure(server.settings(timeout=1), chat={"model_wait": 1})
    server.will(Raw([*paced(WORD, 60), END]))
    assert (await pool.ask()).text.count("word") == 60


async def test_a_stream_that_never_ends_is_given_up(server, pool, monkeypatch):
    monkeypatch.setattr(endpoint, "LONGEST_CALL", 0)
    pool.configure(server.settings(timeout=0.1))
    server.default = Raw(paced(WORD, 500))
    with pytest.raises(ModelRefused, match="longer than any answer"):
        await pool.ask()


async def test_an_answer_that_has_ended_counts_though_its_stream_stays_open(server, pool):
    server.will(Raw([WORD, END, "[DONE]", NEVER().wait]))
    assert (await pool.ask()).text == "word"


async def test_a_retry_gets_only_what_is_left_and_the_next_model_still_its_chance(server, backup, pool, monkeypatch):
    monkeypatch.setattr(patience, "LAST_CHANCE", 0.1)
    pool.configure(server.settings(), backup.settings(name="backup"))
    server.will(hanging())
    backup.will(hanging())
    with pytest.raises(ModelsDown, match=r"'main'.* for 0\.25 s.*'backup'.* for 0\.1 s"):
        await pool.ask(waited=119.75)


@pytest.mark.parametrize(("wait", "timeout", "background"), [(0, 90, False), (120, 300, False), (120, 90, True)])
def test_the_deadline_leaves_slow_models_and_background_work_their_timeout(wait, timeout, background):
    model = {"base_url": "http://localhost", "model": "m", "timeout": timeout}
    settings = Settings.model_validate({"models": [model], "chat": {"model_wait": wait}})
    assert Patience(ModelRequest([], background=background, waited=100), settings).left >= timeout


GARBAGE = [
    Raw(b"<html>Sign in to the network</html>"),
    Raw(b""),
    Raw({"choices": []}),
    Raw({"choices": [{"message": {"content": 7}}]}),
    Raw(["not JSON"]),
    Raw(["[DONE]"]),
    Raw([WORD]),
    Say("", "function_call_filter: MALFORMED_FUNCTION_CALL"),
]


@pytest.mark.parametrize("garbage", GARBAGE)
async def test_an_unusable_answer_gets_one_more_try_and_is_not_waited_out(server, pool, garbage):
    server.default = garbage
    with pytest.raises(ModelRefused, match="unusable answer"):
        await pool.ask()
    assert len(server.requests) == 2
    assert "unusable" in pool.health()[0].problem
    server.will(garbage)
    server.will_say("Hi.")
    assert (await pool.ask()).text == "Hi."
    assert pool.health()[0].problem is None


@pytest.mark.parametrize("api", ["responses", "anthropic", "ollama"])
async def test_another_apis_answer_is_unusable(server, pool, api):
    pool.configure(server.settings(api=api))
    server.default = Raw({"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]})
    with pytest.raises(ModelRefused, match="`api` is its kind"):
        await pool.ask()


async def test_waiting_for_one_model_seldom_pays_for_anothers_garbage(server, backup, pool):
    pool.configure(server.settings(), backup.settings(name="backup"))
    server.default, backup.default = Fail(503), GARBAGE[0]
    with pytest.raises(ModelsDown) as raised:
        await pool.ask()
    assert (raised.value.retry_after, len(backup.requests)) == (20, 1)
