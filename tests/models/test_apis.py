"""The same conversations on each built-in API."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model_requests import ASKED, NO_TOOLS_HERE, PICTURE, SCHEMA, THOUGHT, TOOLS, after
from tests.support.model_server import Call, Fail, Raw, Request, Say, fault_in
from tests.support.model_wires import WIRES
from yizhan.config.models import ModelSettings
from yizhan.core.model import ContextOverflow, ModelRefused, ModelsDown, Usage
from yizhan.models.api import ApiRequest
from yizhan.models.apis import BUILT_IN
from yizhan.models.history import Origin, history_for

SIGNING = ["responses", "anthropic"]


def holds_reasoning(request):
    sent = json.dumps(request.sent)
    return THOUGHT["reasoning_content"] in sent or '"encrypted_content"' in sent


@pytest.mark.parametrize("quirks", [[], ["no_stream"]])
@pytest.mark.parametrize("api", BUILT_IN)
async def test_a_tool_round_trip(server, pool, api, quirks):
    pool.configure(server.settings(api=api, quirks=quirks))
    server.will_call(("search", {"q": "年假"}), ("search", {}), text="Let me look.", fields=THOUGHT)
    server.will_say("每年有十五天年假，可以分几次休。")

    first = await pool.ask(ASKED, tools=TOOLS)
    shown = []
    second = await pool.ask(after(first), tools=TOOLS, on_text=shown.append)

    assert [(call.name, json.loads(call.arguments)) for call in first.tool_calls] == [
        ("search", {"q": "年假"}),
        ("search", {}),
    ]
    assert (first.text, second.text, second.cut_short) == ("Let me look.", "每年有十五天年假，可以分几次休。", False)
    assert shown[-1:] == ([] if quirks else [second.text])
    request = server.requests[1]
    assert (request.api, request.key, request.tool_names) == (api, "sk-scripted-1", ["search"])
    assert request.tool_results == ["15 天", "15 天"]
    assert request.text.startswith('Be brief.\n年假有几天？\nLet me look.\nsearch({"q": "年假"})')
    assert holds_reasoning(request)


@pytest.mark.parametrize("first", BUILT_IN)
@pytest.mark.parametrize("second", BUILT_IN)
async def test_another_model_takes_over_in_the_middle_of_a_round(server, backup, pool, first, second):
    pool.configure(server.settings(api=first), backup.settings(name="backup", api=second))
    server.will_call(("search", {"q": "年假"}), fields=THOUGHT)
    server.will_fail(529)
    assert (await pool.ask(after(await pool.ask(ASKED, tools=TOOLS)), tools=TOOLS)).text == "from the backup"
    assert backup.requests[0].tool_results == ["15 天"]
    assert not holds_reasoning(backup.requests[0])


@pytest.mark.parametrize("api", SIGNING)
async def test_signed_reasoning_goes_back_only_with_its_key_and_its_own_words(server, pool, api):
    pool.configure(server.settings(api=api))
    server.will_call(("search", {}), text="A secret.", fields=THOUGHT)
    server.default = "15."
    history = after(await pool.ask(ASKED, tools=TOOLS))
    await pool.ask([*history[:2], history[2] | {"content": "Edited."}, history[3]], tools=TOOLS)
    assert "secret" not in json.dumps(server.requests[1].sent)
    pool.configure(server.settings(api=api, api_keys=["sk-another"]))
    await pool.ask(history, tools=TOOLS)
    assert not any(map(holds_reasoning, server.requests))


@pytest.mark.parametrize("api", SIGNING)
async def test_a_stale_signature_is_left_out_of_that_request_alone(server, pool, api):
    pool.configure(server.settings(api=api))
    server.will_call(("search", {}), fields=THOUGHT)
    server.default = "15."
    completion = await pool.ask(ASKED, tools=TOOLS)
    stale = after(completion)
    stale[2]["native"][0]["signature" if api == "anthropic" else "encrypted_content"] = "stale"
    assert (await pool.ask(stale, tools=TOOLS)).text == "15."
    assert server.rejections.pop()
    await pool.ask(after(completion), tools=TOOLS)
    assert holds_reasoning(server.requests[-1])


@pytest.mark.parametrize(
    ("api", "expected"),
    [
        ("responses", '{"type": "input_image", "image_url": "data:image/jpeg;base64,cGljdHVyZQ=="'),
        ("anthropic", '"source": {"type": "base64", "media_type": "image/jpeg", "data": "cGljdHVyZQ=="}'),
        ("ollama", '"content": "What is it?", "images": ["cGljdHVyZQ=="]'),
    ],
)
async def test_a_picture_is_sent_in_the_apis_own_form(server, pool, api, expected):
    pool.configure(server.settings(api=api, vision=True))
    server.will_say("A heron.")
    await pool.ask([{"role": "user", "content": [{"type": "text", "text": "What is it?"}, PICTURE]}], vision=True)
    assert expected in json.dumps(server.requests[0].sent)


@pytest.mark.parametrize("api", ["chat", *SIGNING])
async def test_reading_and_writing_the_cache_are_priced(server, pool, api):
    pool.configure(server.settings(api=api, price={"input": 4, "cached_input": 0.5, "output": 8}))
    details = {"cached_tokens": 800, "cache_write_tokens": 100}
    server.will_say("Hi.", usage={"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": details})
    assert (await pool.ask()).usage == Usage(1000, 50, 800, pytest.approx((400 + 400 + 500 + 400) / 1e6))


async def test_anthropic_is_asked_to_cache_the_shared_start_and_the_whole_prompt(server, pool):
    pool.configure(server.settings(api="anthropic"))
    server.will_call(("search", {}), fields=THOUGHT)
    server.will_say("15.")
    history = after(await pool.ask(ASKED, tools=TOOLS))
    await pool.ask(history, tools=TOOLS)
    sent = server.requests[1].sent
    blocks = [*sent["system"], *(block for turn in sent["messages"] for block in turn["content"])]
    assert [block for block in blocks if "cache_control" in block] == [blocks[0], blocks[-1]]
    assert "cache_control" not in json.dumps(history)


async def test_responses_are_not_stored_and_each_chat_has_a_cache_key_that_does_not_name_it(server, pool):
    pool.configure(server.settings(api="responses"))
    server.default = "Hi."
    for chat in ("tg:ada", "tg:ada", "tg:bob"):
        await pool.ask(chat=chat)
    first, again, other = (request.sent["prompt_cache_key"] for request in server.requests)
    assert first == again != other and "ada" not in first
    assert server.requests[0].sent["store"] is False


async def test_ollama_is_given_the_window_and_the_limit(server, pool):
    pool.configure(server.settings(api="ollama", context_tokens=16384, extra_body={"temperature": 0, "max_tokens": 80}))
    server.will_say("Hi.")
    await pool.ask()
    assert server.requests[0].sent["options"] == {"num_ctx": 16384, "temperature": 0, "num_predict": 80}


@pytest.mark.parametrize("max_tokens", [None, 300])
async def test_a_thinking_budget_always_fits_the_limit(server, pool, max_tokens):
    thinking = {"type": "enabled", "budget_tokens": 20_000}
    pool.configure(server.settings(api="anthropic", extra_body={"thinking": thinking}))
    server.will_say("Hi.")
    await pool.ask(max_tokens=max_tokens)
    assert ("thinking" in server.requests[0].sent) == (max_tokens is None)


async def test_a_schema_that_anthropic_refuses_keeps_its_arguments(server, pool):
    pool.configure(server.settings(api="anthropic"))
    server.will_say("Hi.")
    await pool.ask(tools=[{"type": "function", "function": {"name": "search", "parameters": {"oneOf": [SCHEMA]}}}])
    assert server.requests[0].sent["tools"][0]["input_schema"] == SCHEMA


@pytest.mark.parametrize("api", BUILT_IN)
async def test_json_comes_without_a_code_fence(server, pool, api):
    pool.configure(server.settings(api=api))
    server.will_say('```json\n{"a": 1}\n```')
    assert (await pool.ask(json_object=True)).text == '{"a": 1}'
    assert "JSON" in server.requests[0].text


@pytest.mark.parametrize("api", BUILT_IN)
async def test_a_cut_off_answer_is_known_as_one(server, pool, api):
    pool.configure(server.settings(api=api))
    server.will_say("A torch, a map and", finish_reason="length")
    completion = await pool.ask(max_tokens=5)
    assert (completion.text, completion.cut_short) == ("A torch, a map and", True)


@pytest.mark.parametrize("arguments", ["", '{"q": "le'])
@pytest.mark.parametrize("api", ["chat", *SIGNING])
async def test_a_call_that_was_cut_off_is_not_run(server, pool, api, arguments):
    pool.configure(server.settings(api=api))
    cut = Call(("search", {"q": "a"}), ("search", arguments), fields=THOUGHT)
    cut.finish_reason = "length"
    server.will(cut)
    server.will_say("15.")
    completion = await pool.ask(ASKED, tools=TOOLS)
    assert [call.arguments for call in completion.tool_calls] == ['{"q": "a"}']
    await pool.ask(after(completion), tools=TOOLS)


def failed_response(code, message):
    return Raw([{"type": "response.failed", "response": {"error": {"code": code, "message": message}}}])


@pytest.mark.parametrize(
    ("api", "trouble", "error", "words"),
    [
        ("anthropic", Raw([{"type": "error", "error": {"type": "overloaded_error"}}]), ModelsDown, "overloaded"),
        ("anthropic", Say("par", "content_filter"), ModelRefused, "blocked"),
        ("anthropic", Say("par", "model_context_window_exceeded"), ContextOverflow, "too long"),
        ("anthropic", Fail(400, "Your credit balance is too low to access the API."), ModelRefused, "Top up"),
        ("responses", Say("par", "content_filter"), ModelRefused, "blocked"),
        ("responses", failed_response("context_length_exceeded", "Too long."), ContextOverflow, "too long"),
        ("responses", failed_response("server_error", "Try again."), ModelsDown, "Try again"),
        ("responses", Raw([{"type": "error", "code": "rate_limit_exceeded"}]), ModelsDown, "rate limited"),
        ("ollama", Raw([{"error": "runner stopped"}], framing="application/x-ndjson"), ModelsDown, "runner stopped"),
    ],
)
async def test_each_apis_errors_are_told_apart(server, pool, api, trouble, error, words):
    pool.configure(server.settings(api=api))
    server.will(trouble)
    with pytest.raises(error, match=words):
        await pool.ask()


async def test_a_model_that_refuses_tools_in_chat_is_moved_to_responses(server, pool):
    pool.configure(server.settings(extra_body={"reasoning_effort": "low", "max_completion_tokens": 900}))
    server.default = lambda request: Fail(400, NO_TOOLS_HERE) if request.api == "chat" else "15."
    for _ in range(2):
        assert (await pool.ask(tools=TOOLS)).text == "15."
    assert [(request.api, request.tool_names) for request in server.requests] == [
        (api, ["search"]) for api in ("chat", "responses", "responses")
    ]
    sent = server.requests[-1].sent
    assert (sent["reasoning"], sent["max_output_tokens"]) == ({"effort": "low"}, 900)


async def test_a_gateway_without_responses_is_reported_by_its_first_complaint(server, pool):
    server.default = lambda request: Fail(400, NO_TOOLS_HERE) if request.api == "chat" else Fail(404)
    with pytest.raises(ModelRefused, match="set reasoning_effort to 'none'"):
        await pool.ask(tools=TOOLS)


async def test_an_unknown_api_is_named_and_does_not_stop_other_models(server, backup, pool):
    pool.configure(server.settings(api="antropic"))
    with pytest.raises(ModelRefused, match=r"`api: antropic`.*chat, responses, anthropic"):
        await pool.ask()
    pool.configure(server.settings(api="antropic"), backup.settings(name="backup"))
    assert (await pool.ask()).model == "backup"
    assert "antropic" in pool.health()[0].problem


IDS = st.sampled_from(["a", "b", "functions.search:0", "x" * 80])
TEXTS = st.sampled_from(["", " ", "text"])
CALLS = st.lists(IDS, unique=True).map(
    lambda ids: [{"id": each, "function": {"name": "search", "arguments": "{}"}} for each in ids]
)
MESSAGES = st.one_of(
    st.fixed_dictionaries({"role": st.sampled_from(["user", "system"]), "content": TEXTS}),
    st.fixed_dictionaries({"role": st.just("assistant"), "content": TEXTS, "tool_calls": CALLS}),
    st.fixed_dictionaries({"role": st.just("tool"), "content": TEXTS, "tool_call_id": IDS}),
)


@given(st.lists(MESSAGES, max_size=10))
def test_any_stored_history_is_acceptable_on_each_api(messages):
    history = history_for([*messages, ASKED[-1]], Origin("model", "key"), frozenset())
    for wire in WIRES.values():
        api = BUILT_IN[wire.name]
        body = api().body(ApiRequest(ModelSettings(base_url="http://localhost", model="m"), history, TOOLS))
        assert wire.fault(body, api.headers("key")) is None
        assert fault_in(Request(wire.as_chat(body), None)) is None
