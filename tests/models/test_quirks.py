"""How providers differ in what they send and what they accept."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model_server import Call, Fail, Raw, Request, Say, fault_in
from yizhan.core.model import ModelRefused, ModelsDown, Usage
from yizhan.models.history import Origin, history_for
from yizhan.models.markup import shown_so_far, without_thinking

TOOLS = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]
ASKED = {"role": "user", "content": "How much leave?"}
SIGNATURE = {"google": {"thought_signature": "c2ln"}}
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def fragment(name=None, arguments=None, **fields):
    return {**fields, "function": {"name": name, "arguments": arguments}}


def stream_of(*fragments):
    return Raw([*(delta(tool_calls=[piece]) for piece in fragments), delta("stop"), "[DONE]"])


def after(completion):
    results = [{"role": "tool", "tool_call_id": call.id, "content": "15 days"} for call in completion.tool_calls]
    return [ASKED, json.loads(json.dumps(completion.message)), *results]


async def test_streaming_shows_the_growing_answer_and_no_reasoning(server, pool):
    server.will_say("<think>Look it up first.</think>\n\n每年有十五天年假，可以分几次休。", fields={"reasoning": "hm"})
    shown = []
    completion = await pool.ask(on_text=shown.append)
    assert shown[-1] == completion.text == "每年有十五天年假，可以分几次休。"
    assert all(completion.text.startswith(text) for text in shown)
    assert server.requests[0].body["stream_options"] == {"include_usage": True}


async def test_a_stream_may_be_cut_anywhere_and_hold_comments_and_long_lines(server, pool):
    events = [delta(content="假期 \ud83d"), delta(content="\ude00"), delta("stop", reasoning="x" * 300_000)]
    first = json.dumps(delta(content="年"), ensure_ascii=False).encode()
    cut = [bytes([byte]) for byte in b": keep-alive\r\n\r\ndata:" + first + b"\r\n\r\n"]
    server.will(Raw([*cut, *(f"data: {json.dumps(event)}\n\n".encode() for event in events)]))
    assert (await pool.ask(on_text=str.encode)).text == "年假期 😀"


async def test_a_stream_that_breaks_off_is_no_answer(server, backup, pool):
    pool.configure(server.settings(), backup.settings(name="backup"))
    server.will(Raw([delta(content="You have")]))
    shown = []
    assert (await pool.ask(on_text=shown.append)).text == "from the backup"
    assert (shown[0], shown[-1]) == ("You have", "from the backup")


async def test_a_whole_response_is_accepted_when_a_stream_was_asked_for(server, pool):
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Hi."}]
    server.will(Raw(b"\n\n" + json.dumps({"choices": [{"message": {"content": parts}}]}).encode()))
    completion = await pool.ask(on_text=print)
    assert completion.text == "Hi."
    assert completion.usage.prompt_tokens > 0


async def test_reasoning_can_use_up_the_whole_budget(server, pool):
    server.will_say("<think>First I should", finish_reason="length")
    completion = await pool.ask()
    assert (completion.text, completion.cut_short) == ("", True)


@pytest.mark.parametrize(
    "written",
    [
        "<think>secret</think>Yes.",
        "\n<thinking>\nsecret\n</thinking>\n\nYes.",
        "<thought>secret</thought><think>secret</think> Yes.",
        "<think secret</think>Yes.",
        "<think秘密</think>Yes.",
    ],
)
def test_reasoning_never_shows_however_a_stream_is_cut(written):
    assert without_thinking(written) == "Yes."
    assert {shown_so_far(written[:end]) for end in range(len(written) + 1)} == {"", "Y", "Ye", "Yes", "Yes."}


@pytest.mark.parametrize("written", ["secret\n</think>\n\nYes.", "secret.</think>Yes.", "先想想</think>\nYes."])
def test_a_closing_tag_alone_ends_the_reasoning(written):
    assert without_thinking(written) == "Yes."


@pytest.mark.parametrize(
    "text",
    [
        "Models wrap reasoning in <think>like this.</think> Then they answer.",
        "End it with `</think>` or with </think> alone.",
        "模型用</think>标签结束思考。",
        "Like this:\n```\n</think>\n```",
        "<thinker> is not a tag of ours",
    ],
)
def test_an_answer_about_the_tags_is_left_whole(text):
    assert without_thinking(text) == text


@pytest.mark.parametrize(
    "response",
    [
        pytest.param(Call(("search", {"q": 1}), ("search", {"q": 2})), id="in order"),
        pytest.param(
            stream_of(
                fragment("search", '{"q"', index=0, id="a"),
                fragment("search", '{"q"', index=1, id="b"),
                fragment("", ": 1}", index=0, id=""),
                fragment("search", ": 2}", index=1, id="b"),
            ),
            id="interleaved",
        ),
        pytest.param(
            stream_of(fragment("search", '{"q"', id=""), fragment(None, ": 1}"), fragment("search", '{"q": 2}', id="")),
            id="no index or id",
        ),
        pytest.param(stream_of(*(fragment("search", {"q": n}, index=0, id=f"c{n}") for n in (1, 2))), id="one index"),
        pytest.param(stream_of(*(fragment("search", {"q": n}, index=n, id="same") for n in (1, 2))), id="one id"),
        pytest.param(
            Raw({"choices": [{"message": {"tool_calls": [fragment("search", {"q": n}, id="same") for n in (1, 2)]}}]}),
            id="one id, whole",
        ),
        pytest.param(
            Say("".join(f'<tool_call>\n{{"name": "search", "arguments": {{"q": {n}}}}}\n</tool_call>' for n in (1, 2))),
            id="tagged text",
        ),
        pytest.param(
            Say("[TOOL_CALLS]" + json.dumps([{"name": "search", "arguments": {"q": n}} for n in (1, 2)])),
            id="listed text",
        ),
        pytest.param(
            Say("\n".join(json.dumps({"name": "search", "parameters": {"q": n}}) for n in (1, 2))), id="bare text"
        ),
    ],
)
async def test_parallel_calls_come_out_the_same_in_every_shape(server, pool, response):
    server.will(response)
    server.will_say("15 days.")
    shown = []
    completion = await pool.ask(tools=TOOLS, on_text=shown.append)
    calls = completion.tool_calls
    assert [(call.name, json.loads(call.arguments)) for call in calls] == [("search", {"q": 1}), ("search", {"q": 2})]
    assert (completion.text, shown) == ("", [])
    await pool.ask(after(completion), tools=TOOLS)
    assert server.requests[1].tool_results == ["15 days", "15 days"]


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ada", "arguments": 3}',
        '{"name": "search"}',
        'Qwen writes `<tool_call>{"name": "search", "arguments": {}}</tool_call>`',
        "Like this:\n```xml\n<tool_call>\n<function=search>\n</function>\n</tool_call>\n```",
        "The <tool_call> tag opens a call, and a < b.",
        "[1] says 15 days.",
        "[]",
    ],
)
async def test_text_that_only_resembles_a_call_stays_text(server, pool, text):
    server.will_say(text)
    completion = await pool.ask(tools=TOOLS)
    assert (completion.text, completion.tool_calls) == (text, ())


async def test_broken_arguments_reach_the_caller_but_not_the_history(server, pool):
    server.will_call(("search", '{"q": '))
    completion = await pool.ask(tools=TOOLS)
    assert completion.tool_calls[0].arguments == '{"q": '
    assert completion.message["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("name", ["reasoning_content", "reasoning"])
async def test_reasoning_goes_back_to_its_own_model_only(server, backup, pool, name):
    pool.configure(server.settings(), backup.settings(name="backup"))
    call = fragment("search", "{}", index=0, id="a")
    server.will(Raw([delta(**{name: "Look "}), delta(**{name: "it up."}), delta("stop", tool_calls=[call])]))
    server.will_fail(503)
    await pool.ask(after(await pool.ask(tools=TOOLS)), tools=TOOLS)
    own, foreign = server.requests[1].messages[1], backup.requests[0].messages[1]
    assert own == foreign | {name: "Look it up."}
    assert foreign.keys() == {"role", "content", "tool_calls"}


async def test_empty_reasoning_goes_back_too(server, pool):
    server.will_call(("search", {}), fields={"reasoning_content": ""})
    server.will_say("15 days.")
    await pool.ask(after(await pool.ask(tools=TOOLS)), tools=TOOLS)
    assert server.requests[1].messages[1]["reasoning_content"] == ""


async def test_a_signature_goes_back_on_its_call_and_only_with_its_key(server, backup, pool):
    server.will(stream_of(fragment("search", "{}"), {"extra_content": SIGNATURE}, fragment("search", "{}")))
    server.default = "15 days."
    history = after(await pool.ask(tools=TOOLS))
    for model in (server.settings(), server.settings(api_keys=["sk-another"]), backup.settings()):
        pool.configure(model)
        await pool.ask(history, tools=TOOLS)
    sent = [request.messages[1]["tool_calls"] for request in (*server.requests[1:], *backup.requests)]
    assert [[call.get("extra_content") for call in calls] for calls in sent] == [
        [SIGNATURE, None],
        [NO_SIGNATURE, None],
        [None, None],
    ]


def called(request):
    return request.messages[1]


STRICT_SERVERS = {
    "always_reasoning": (
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
        lambda request: request.messages[3].get("reasoning_content") == " ",
    ),
    "no_reasoning": ("reasoning_content is not permitted", lambda request: "reasoning_content" not in called(request)),
    "thought_signatures": (
        "Function call is missing a thought_signature",
        lambda request: called(request)["tool_calls"][0].get("extra_content") == NO_SIGNATURE,
    ),
    "no_stream": ("Streaming is not supported", lambda request: not request.body.get("stream")),
    "no_stream_usage": ("Unknown field: stream_options", lambda request: "stream_options" not in request.body),
    "no_tools": (
        '"auto" tool choice requires --enable-auto-tool-choice',
        lambda request: not request.tools and not request.tool_results and "15 days" in request.text,
    ),
    "no_json_mode": ("response_format is unavailable", lambda request: "response_format" not in request.body),
    "max_completion_tokens": (
        "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        lambda request: request.body.get("max_completion_tokens") == 99 and "max_tokens" not in request.body,
    ),
    "short_call_ids": (
        "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.",
        lambda request: len(call_id := called(request)["tool_calls"][0]["id"]) == 9 and call_id.isalnum(),
    ),
    "blank_call_text": ("content must be a string, not null", lambda request: called(request)["content"] == ""),
}


@pytest.mark.parametrize("configured", [False, True])
@pytest.mark.parametrize("quirk", STRICT_SERVERS)
async def test_a_quirk_is_configured_or_learned_from_one_complaint(server, pool, quirk, configured):
    server.will_call(("search", {}), fields={"reasoning_content": "Look it up."})
    history = [*after(await pool.ask(tools=TOOLS)), {"role": "assistant", "content": "15."}, ASKED]
    complaint, accepts = STRICT_SERVERS[quirk]
    server.default = lambda request: "{}" if accepts(request) else Fail(400, complaint)
    pool.configure(server.settings(quirks=[quirk] if configured else []))
    for _ in range(2):
        assert (await pool.ask(history, tools=TOOLS, max_tokens=99, json_object=True)).text == "{}"
    assert len(server.requests) == (3 if configured else 4)
    assert pool.health()[0].quirks == (quirk,)


async def test_a_server_that_only_streams_overrules_no_stream(server, pool):
    pool.configure(server.settings(quirks=["no_stream"]))
    server.default = lambda request: "Hi." if request.body.get("stream") else Fail(400, "It only supports stream mode")
    assert (await pool.ask()).text == "Hi."


async def test_reasoning_details_go_back_as_whole_blocks(server, pool):
    block = {"type": "reasoning.text", "index": 0}
    pieces = [block | {"text": "Look "}, block | {"text": "it up."}, block | {"signature": "c2ln"}]
    server.will(Raw([*(delta(reasoning_details=[piece]) for piece in pieces), delta("stop", content="Hi.")]))
    assert (await pool.ask()).message["reasoning_details"] == [block | {"text": "Look it up.", "signature": "c2ln"}]


async def test_a_guess_that_does_not_help_is_forgotten(server, pool):
    server.default = Fail(400, "response_format is wrong")
    with pytest.raises(ModelRefused, match="response_format is wrong"):
        await pool.ask(json_object=True)
    assert (len(server.requests), pool.health()[0].quirks) == (2, ())


async def test_an_outage_teaches_nothing(server, pool):
    server.will_fail(503, "tool calling is not supported right now")
    with pytest.raises(ModelsDown):
        await pool.ask(tools=TOOLS)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "cached",
    [
        {"prompt_tokens_details": {"cached_tokens": 800}},
        {"prompt_tokens_details": None, "prompt_cache_hit_tokens": 800},
        {"cached_tokens": 800},
    ],
)
@pytest.mark.parametrize("on_text", [None, len])
async def test_cached_tokens_are_counted_and_priced(server, pool, cached, on_text):
    pool.configure(server.settings(price={"input": 2, "cached_input": 0.5, "output": 8}))
    server.will_say("Hi.", usage={"prompt_tokens": 1000, "completion_tokens": 50, **cached})
    assert (await pool.ask(on_text=on_text)).usage == Usage(1000, 50, 800, pytest.approx(0.0012))


IDS = st.sampled_from("abc")
TEXTS = st.sampled_from(["", "text"])
CALLS = st.lists(IDS, unique=True).map(lambda ids: [fragment("search", "{}", id=call_id) for call_id in ids])
MESSAGES = st.one_of(
    st.fixed_dictionaries({"role": st.just("user"), "content": TEXTS}),
    st.fixed_dictionaries({"role": st.just("assistant"), "content": TEXTS, "tool_calls": CALLS}),
    st.fixed_dictionaries({"role": st.just("tool"), "content": TEXTS, "tool_call_id": IDS}),
)


@given(st.lists(MESSAGES, max_size=12), st.frozensets(st.sampled_from(list(STRICT_SERVERS))))
def test_any_history_is_made_acceptable(messages, quirks):
    sent = history_for([ASKED, *messages], Origin("model", "key"), quirks)
    assert fault_in(Request({"model": "m", "messages": sent}, None)) is None
