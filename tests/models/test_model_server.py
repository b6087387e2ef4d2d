"""OpenAI's own SDK is a second opinion on the stand-in that other tests trust."""

import asyncio

import openai
import pytest

from tests.support.model_server import ModelServer

HELLO = {"role": "user", "content": "hello"}
CALL = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": "{}"}}


@pytest.fixture
async def sdk(server):
    async with openai.AsyncOpenAI(base_url=server.url, api_key="sk-sdk", max_retries=0) as client:
        yield client.chat.completions


async def test_the_sdk_reads_an_answer(server, sdk):
    server.will(lambda request: f"{request.user_text} to {request.key}")
    completion = await sdk.create(model="m", messages=[HELLO])
    openai.types.chat.ChatCompletion.model_validate(completion.to_dict())
    assert completion.choices[0].message.content == "hello to sk-sdk"
    assert completion.usage.prompt_tokens > 0


async def test_the_sdk_joins_a_stream_of_parallel_calls(server, sdk):
    server.will_call(("search", {"query": "年假有几天"}), ("clock", {}), text="Let me look.")
    async with sdk.stream(model="m", messages=[HELLO], stream_options={"include_usage": True}) as stream:
        completion = await stream.get_final_completion()
    message = completion.choices[0].message
    assert message.content == "Let me look."
    assert [(call.function.name, call.function.arguments) for call in message.tool_calls] == [
        ("search", '{"query": "年假有几天"}'),
        ("clock", "{}"),
    ]
    assert completion.usage.completion_tokens > 0


@pytest.mark.parametrize(
    ("request_", "fault"),
    [
        ({"messages": [HELLO, {"role": "tool", "tool_call_id": "c1", "content": "x"}]}, "preceding message"),
        ({"messages": [HELLO, {"role": "assistant", "tool_calls": [CALL]}, HELLO]}, "no result"),
        ({"messages": [{"role": "user", "content": ""}]}, "must not be empty"),
        ({"messages": [HELLO], "tools": [{"type": "function", "function": {"name": "a.b"}}]}, "tool name"),
        ({"messages": [{"role": "user", "content": "word " * 100}]}, "maximum context length"),
    ],
)
async def test_malformed_requests_are_rejected_and_recorded(server, sdk, request_, fault):
    server.context_limit = 50
    with pytest.raises(openai.BadRequestError, match=fault):
        await sdk.create(model="m", **request_)
    assert fault in server.rejections.pop()


async def test_a_held_response_waits_for_its_release(server, sdk):
    server.hold()
    server.will_fail(429, retry_after=3)
    asking = asyncio.create_task(sdk.create(model="m", messages=[HELLO]))
    await server.wait_for_request()
    assert not (await asyncio.wait([asking], timeout=0.05))[0]
    server.release()
    with pytest.raises(openai.RateLimitError):
        await asking


async def test_an_unscripted_request_fails_the_test():
    with pytest.raises(AssertionError, match="not expected"):
        async with ModelServer() as server, openai.AsyncOpenAI(base_url=server.url, api_key="k") as client:
            with pytest.raises(openai.BadRequestError):
                await client.chat.completions.create(model="m", messages=[HELLO])
