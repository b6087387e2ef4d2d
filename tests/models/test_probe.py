"""What `doctor` and set-up learn about a model."""

import socket

import pytest

from tests.support.model_requests import NO_TOOLS_HERE
from tests.support.model_server import Call, Fail, Raw
from yizhan.core.errors import Problem
from yizhan.models.api import ListedModel
from yizhan.models.presets import PRESETS, preset_named

KEYS = ["sk-first-key", "sk-second-key", "sk-third-key"]


def able(request):
    return Call((request.tool_names[0], {"room": "kitchen"})) if request.tools and not request.tool_results else "21."


@pytest.mark.parametrize("name", PRESETS)
async def test_each_preset_makes_a_tool_round_trip_and_has_a_window(server, pool, name):
    entry = preset_named(name).settings()
    pool.configure(entry | {"base_url": server.url})
    server.default = able
    result = await pool.check(name)
    assert (result.text, result.calls_tools) == (f"{entry['model']} answers, and calls tools.", True)
    assert [len(request.tool_results) for request in server.requests] == [0, 1]
    assert pool.context_tokens == entry["context_tokens"]


@pytest.mark.parametrize(
    ("api", "path"),
    [("chat", "/v1/chat/completions"), ("responses", "/v1/responses/"), ("anthropic", ""), ("ollama", "/api/chat")],
)
async def test_an_address_may_be_pasted_as_providers_give_it(server, pool, api, path):
    pool.configure(server.settings(api=api, base_url=server.url.removesuffix("/v1") + path))
    server.default = able
    assert (await pool.check("main")).calls_tools


@pytest.mark.parametrize("refuses", [lambda request: request.tools, lambda request: request.tool_results])
async def test_a_model_that_fails_only_with_tools_fails_the_check(server, pool, refuses):
    server.default = lambda request: Fail(400, "Unknown field.") if refuses(request) else able(request)
    with pytest.raises(Problem, match="Unknown field"):
        await pool.check("main")


@pytest.mark.parametrize(
    ("response", "calls_tools", "words"),
    [
        ("It is warm.", False, "did not call a tool"),
        (lambda request: Fail(400, "m does not support tools") if request.tools else "OK", False, "takes no tools"),
        (lambda request: Fail(400, NO_TOOLS_HERE) if request.api == "chat" else able(request), True, "api: responses"),
    ],
)
async def test_the_check_says_what_it_found(server, pool, response, calls_tools, words):
    server.default = response
    result = await pool.check("main")
    assert result.calls_tools == calls_tools and words in result.text


async def test_the_check_names_the_key_that_fails(server, pool):
    server.default = lambda request: Fail(401) if request.key == KEYS[1] else able(request)
    pool.configure(server.settings(api_keys=KEYS))
    with pytest.raises(Problem, match=r"key 2 of 3\. Check api_keys"):
        await pool.check("main")


async def test_the_check_explains_a_server_that_is_not_running(pool):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        pool.configure({"base_url": f"http://ada:hunter22@127.0.0.1:{closed.getsockname()[1]}", "model": "m"})
        with pytest.raises(Problem, match=r"127\.0\.0\.1 failed: Connection refused.*Check base_url") as raised:
            await pool.check("main")
    assert "hunter22" not in str(raised.value)


async def test_a_retired_name_is_answered_with_the_nearest_on_offer(server, pool):
    pool.configure(server.settings(model="qwen-plus"))
    server.listed = [{"id": "text-embedding"}, {"id": "qwen3.7-plus"}]
    server.will(Raw({"error": {"message": "The model does not exist.", "code": "model_not_found"}}, 404))
    with pytest.raises(Problem, match=r"does not list 'qwen-plus'.*such as: qwen3\.7-plus"):
        await pool.check("main")


@pytest.mark.parametrize("api", ["chat", "anthropic"])
async def test_the_providers_list_gives_names_and_windows(server, pool, api):
    pool.configure(server.settings(api=api))
    server.listed = [
        {"id": "models/c"},
        {"id": "b", "max_input_tokens": 200_000},
        {"id": "a", "context_length": 8192},
        {"id": "old", "lifecycle": "retired"},
    ]
    assert await pool.listed("main") == [ListedModel("a", 8192), ListedModel("b", 200_000), ListedModel("c")]


@pytest.mark.parametrize(("keys", "listed", "words"), [([], [], "HTTP 401.*api_keys"), (KEYS, [7], "format")])
async def test_a_list_that_cannot_be_read_says_why(server, pool, keys, listed, words):
    pool.configure(server.settings(api_keys=keys))
    server.listed = listed
    with pytest.raises(Problem, match=words):
        await pool.listed("main")
