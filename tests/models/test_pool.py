"""Failover, keys, limits and waiting."""

import asyncio
import gc
import traceback
import weakref
from email.utils import formatdate

import pytest
from pydantic import ValidationError

from tests.support.model_server import Drop, Fail, Raw, Say
from yizhan.core.model import ContextOverflow, ModelRefused, ModelRequest, ModelsDown
from yizhan.models import keys

KEYS = ["sk-first-key", "sk-second-key", "sk-third-key"]
TOKENS_A_MINUTE = "You exceeded your current quota. See: https://help.aliyun.com/zh/model-studio/error-code#token-limit"


async def down(asking):
    with pytest.raises(ModelsDown) as raised:
        await asking
    return raised.value


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0)


async def test_a_plain_request_holds_nothing_that_was_not_asked_for(server, pool):
    server.will_say("Hi.")
    completion = await pool.ask()
    assert (completion.text, completion.model) == ("Hi.", "main")
    assert completion.message == {"role": "assistant", "content": "Hi."}
    asked = {"model": "scripted", "messages": [{"role": "user", "content": "hello"}]}
    assert server.requests[0].body == asked | {"stream": True, "stream_options": {"include_usage": True}}
    assert server.requests[0].key == "sk-scripted-1"


async def test_extra_body_is_sent_and_no_key_means_no_header(server, pool):
    pool.configure(server.settings(api_keys=[""], extra_body={"temperature": 0, "thinking": {"type": "disabled"}}))
    server.will_say("Hi.")
    await pool.ask()
    request = server.requests[0]
    assert (request.key, request.body["temperature"], request.body["thinking"]) == (None, 0, {"type": "disabled"})


@pytest.mark.parametrize(
    "trouble", [Fail(503), Fail(429), Fail(401), Fail(402), Fail(404), Fail(422), Raw(b"<html>"), Raw({"choices": []})]
)
async def test_the_next_model_takes_over(server, backup, pool, trouble):
    pool.configure(server.settings(), backup.settings(name="backup"))
    server.will(trouble)
    assert (await pool.ask()).model == "backup"


@pytest.mark.parametrize("trouble", [Fail(503), Fail(429), Fail(401), Fail(422)])
async def test_a_prompt_that_failed_is_freed_without_the_cycle_collector(server, backup, pool, trouble):
    pool.configure(server.settings(), backup.settings(name="backup"))
    server.will(trouble)
    request = ModelRequest([{"role": "user", "content": "hello"}])
    held = weakref.ref(request)
    gc.disable()
    try:
        await pool.complete(request)
        del request
        assert held() is None
    finally:
        gc.enable()


async def test_a_failed_model_rests_and_then_is_first_again(server, backup, pool, clock):
    pool.configure(server.settings(), backup.settings(name="backup"))
    server.will_fail(500)
    server.will_say("back")
    assert [(await pool.ask()).model for _ in range(2)] == ["backup", "backup"]
    assert "HTTP 500" in pool.health()[0].problem
    clock.time += 1
    assert (await pool.ask()).text == "back"
    assert pool.health()[0].problem is None


async def test_only_one_request_tries_a_model_that_was_down(server, backup, pool, clock):
    pool.configure(server.settings(), backup.settings(name="backup"))
    server.will_fail(500)
    await pool.ask()
    clock.time += 1
    server.hold()
    server.will_say("back")
    trial = asyncio.create_task(pool.ask())
    await server.wait_for_request(2)
    assert (await pool.ask()).model == "backup"
    server.release()
    assert (await trial).model == "main"


async def test_preference_and_images_choose_the_model(server, backup, pool):
    with pytest.raises(ModelRefused, match="vision: true"):
        await pool.ask(vision=True)
    pool.configure(server.settings(), backup.settings(name="backup", vision=True, context_tokens=4096))
    assert (await pool.ask(prefer="backup")).model == (await pool.ask(vision=True)).model == "backup"
    assert (pool.sees_images, pool.context_tokens) == (True, 32_000)


async def test_backoff_grows_but_stays_short_and_starts_again_after_a_success(server, pool, clock):
    server.default = Fail(503)
    waits = []
    for _ in range(6):
        waits.append((await down(pool.ask())).retry_after)
        clock.time += waits[-1]
    assert waits == [0.5, 1, 2, 4, 4, 4]
    server.will_say("back")
    await pool.ask()
    assert (await down(pool.ask())).retry_after == 0.5


async def test_requests_that_fail_together_are_one_blip(server, pool):
    server.default = Fail(503)
    server.hold()
    asking = asyncio.gather(*(down(pool.ask()) for _ in range(10)))
    await server.wait_for_request(10)
    server.release()
    assert {error.retry_after for error in await asking} == {0.5}


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "17"}, 17),
        ({"Retry-After": "17", "retry-after-ms": "2500"}, 2.5),
        ({"Retry-After": formatdate(1772416800.0 + 40, usegmt=True)}, 40),
        ({"Retry-After": "86400"}, 120),
        *(({"Retry-After": nonsense}, 0.5) for nonsense in ("soon", "nan", "-3", "")),
    ],
)
async def test_retry_after_is_obeyed(server, pool, clock, headers, wait):
    server.will_fail(429, headers=headers)
    assert (await down(pool.ask())).retry_after == wait
    clock.time += wait - 0.25
    assert (await down(pool.ask())).retry_after == 0.25
    assert len(server.requests) == 1


async def test_a_dropped_connection_is_retried_at_once_but_only_once(server, pool):
    for response in (Drop(), "Hi.", Drop(), Drop()):
        server.will(response)
    assert (await pool.ask()).text == "Hi."
    assert "connection" in str(await down(pool.ask()))


@pytest.mark.parametrize(
    ("trouble", "error", "words"),
    [
        (Fail(400, "This model's maximum context length is 8192 tokens"), ContextOverflow, "too long"),
        (Fail(400, "Range of input length should be [1, 30720]"), ContextOverflow, "too long"),
        (Fail(400, "Your request exceeded model token limit: 8192"), ContextOverflow, "too long"),
        (Fail(400, "超长", code="1261"), ContextOverflow, "too long"),
        (
            Raw(b'[{"error": {"message": "The input token count (9) exceeds the maximum"}}]', 400),
            ContextOverflow,
            "too long",
        ),
        (Raw({"error": {"type": "exceed_context_size_error", "n_ctx": 4096}}, 400), ContextOverflow, "too long"),
        (Raw(b"", 413), ContextOverflow, "too long"),
        (Fail(429, "Tokens a minute: prompt too long for your tier"), ModelsDown, "rate limited"),
        (Fail(429, "You exceeded your current quota", code="insufficient_quota"), ModelRefused, "Top up"),
        (Fail(402), ModelRefused, "Top up"),
        (Fail(403, "Your account is suspended due to insufficient balance"), ModelRefused, "Top up"),
        (Fail(400, "Access denied", code="Arrearage"), ModelRefused, "Top up"),
        (Fail(400, "API key not valid."), ModelRefused, "api_keys"),
        (Fail(400, "Bad input", code="data_inspection_failed"), ModelRefused, "blocked"),
        (Fail(404), ModelRefused, "base_url"),
        (Fail(307, headers={"Location": "/elsewhere"}), ModelRefused, "base_url"),
        (Raw({"error": {"message": "Slow down", "code": 429}}), ModelsDown, "rate limited"),
        (Raw([{"error": {"message": "maximum context length"}}]), ContextOverflow, "too long"),
        (Raw([{"error": "overloaded"}]), ModelsDown, "overloaded"),
        (Raw({"choices": [{"message": {"content": "par"}, "finish_reason": "sensitive"}]}), ModelRefused, "blocked"),
        (Raw([{"choices": [{"delta": {}, "finish_reason": "content_filter"}]}]), ModelRefused, "blocked"),
        (Fail(429, TOKENS_A_MINUTE, code="insufficient_quota"), ModelsDown, "rate limited"),
        (Fail(403, "The free tier is exhausted.", code="AllocationQuota.FreeTierOnly"), ModelRefused, "Top up"),
        (Fail(400, "The input (9000 tokens) is longer than the model's context length"), ContextOverflow, "too long"),
        (Fail(400, "input length and `max_tokens` exceed context limit: 9 + 9 > 9"), ContextOverflow, "too long"),
        (Fail(422, "`inputs` tokens + `max_new_tokens` must be <= 4096"), ContextOverflow, "too long"),
        (Fail(400, "Current length is 9000 while limit is 8192"), ContextOverflow, "too long"),
        (Say("par", "model_context_window_exceeded"), ContextOverflow, "too long"),
        (Say("par", "content_filter: PROHIBITED_CONTENT"), ModelRefused, "blocked"),
        (Say("par", "insufficient_system_resource"), ModelsDown, "insufficient_system_resource"),
    ],
)
async def test_errors_are_told_apart(server, pool, trouble, error, words):
    server.will(trouble)
    with pytest.raises(error, match=words):
        await pool.ask()


async def test_waiting_is_worth_it_if_any_model_or_key_may_recover(server, backup, pool):
    pool.configure(server.settings(api_keys=KEYS[:2]), backup.settings(name="backup"))
    server.will_fail(429, retry_after=60)
    server.will_fail(401)
    backup.will_fail(402)
    assert (await down(pool.ask())).retry_after == 60


async def test_keys_never_appear_in_errors_logs_or_health(server, pool, caplog):
    server.will(lambda request: Fail(401, f"Incorrect API key: {request.key}, or sk-scr*****ed-1"))
    with pytest.raises(ModelRefused) as raised:
        await pool.ask()
    seen = "".join(traceback.format_exception(raised.value)) + caplog.text + repr(pool.health())
    assert "Incorrect API key" in seen
    assert "sk-scr" not in seen


async def test_new_chats_get_the_least_busy_key_and_keep_it(server, pool):
    pool.configure(server.settings(api_keys=KEYS))
    server.default = lambda request: request.key
    server.hold()
    asking = asyncio.gather(*(pool.ask(chat=chat) for chat in "abcdef"))
    await server.wait_for_request(6)
    server.release()
    given = [completion.text for completion in await asking]
    assert sorted(given) == sorted(KEYS * 2)
    pool.configure(server.settings(api_keys=[*KEYS, "sk-fourth-key"]))
    assert [(await pool.ask(chat=chat)).text for chat in "abcdef"] == given


async def test_a_chat_moves_when_its_key_fails_and_stays_moved(server, pool, clock):
    pool.configure(server.settings(api_keys=KEYS))
    server.default = lambda request: request.key
    first = (await pool.ask(chat="ada")).text
    server.will_fail(429)
    second = (await pool.ask(chat="ada")).text
    clock.time += 600
    assert (await pool.ask(chat="ada")).text == second != first


def test_quiet_chats_get_the_same_keys_after_a_restart_and_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(keys, "CHATS_REMEMBERED", 10)
    rings = [keys.KeyRing(KEYS), keys.KeyRing(KEYS[::-1])]
    before, after = ([ring.choose(f"chat{n}", ring.keys).secret for n in range(50)] for ring in rings)
    assert before == after
    assert set(before) == set(KEYS)
    assert len(rings[0]._kept) == 10


async def test_live_requests_go_before_background_ones_and_cancelling_frees_a_slot(server, pool):
    pool.configure(server.settings(max_concurrency=1))
    server.default = "ok"
    server.hold()
    names = ("running", "background", "cancelled", "live")
    tasks = {name: asyncio.create_task(pool.ask(name, background=name == "background")) for name in names}
    await server.wait_for_request()
    assert (pool.health()[0].busy, pool.health()[0].waiting) == (1, 3)
    tasks["cancelled"].cancel()
    tasks["running"].cancel()
    await server.wait_for_request(2)
    server.release()
    await asyncio.wait(tasks.values())
    assert [request.user_text for request in server.requests] == ["running", "live", "background"]
    assert pool.health()[0].busy == 0


async def test_background_work_leaves_room_and_the_limit_follows_a_reload(server, pool):
    pool.configure(server.settings(max_concurrency=4))
    server.default = "ok"
    server.hold()
    asking = asyncio.gather(*(pool.ask(background=True) for _ in range(6)))
    await until(lambda: pool.health()[0].waiting == 4)
    pool.configure(server.settings(max_concurrency=6))
    assert (pool.health()[0].busy, pool.health()[0].waiting) == (3, 3)
    server.release()
    await asking


async def test_background_work_stays_away_after_a_429(server, pool, clock):
    server.will_fail(429)
    server.default = "ok"
    await down(pool.ask())
    clock.time += 1
    await pool.ask()
    assert (await down(pool.ask(background=True))).retry_after == 29
    clock.time += 29
    assert (await pool.ask(background=True)).text == "ok"


async def test_a_corrected_key_works_at_once_and_other_edits_keep_a_rest(server, pool):
    server.will_fail(401)
    for _ in range(2):
        pool.configure(server.settings())
        with pytest.raises(ModelRefused):
            await pool.ask()
    server.will_say("Hi.")
    pool.configure(server.settings(api_keys=" sk-corrected\n"))
    await pool.ask()
    assert [request.key for request in server.requests] == ["sk-scripted-1", "sk-corrected"]


@pytest.mark.parametrize(
    "wrong",
    [
        *({"base_url": url} for url in ("http://localhost:1143o", "http://127..0.1", "ws://localhost")),
        {"api_keys": ["sk-１"]},
        {"extra_body": {"stream": True}},
        {"quirks": ["odd"]},
    ],
)
async def test_settings_that_cannot_work_are_refused(server, pool, wrong):
    with pytest.raises(ValidationError):
        pool.configure(server.settings(**wrong))


async def test_one_refusal_neither_lasts_nor_hides_a_later_outage(server, pool, clock):
    server.will_fail(403)
    server.will_fail(503)
    with pytest.raises(ModelRefused):
        await pool.ask()
    clock.time += 1
    assert "HTTP 503" in str(await down(pool.ask()))
