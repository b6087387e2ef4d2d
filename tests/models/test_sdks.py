"""The makers' SDKs are a second opinion on the stand-in's Responses and Messages APIs, and on what we send to them."""

from collections.abc import Iterator

import anthropic
import openai
import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.responses import ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from tests.support.model_requests import ASKED, PICTURE, SCHEMA, THOUGHT, TOOLS, after

pytestmark = pytest.mark.slow

QUESTION = ASKED[-1]


@pytest.fixture
def scripted(server):
    server.will_call(("search", {"q": "年假"}), text="Let me look.", fields=THOUGHT)
    server.will(lambda request: f"It is {request.tool_results[0]}.")
    return server


async def test_openais_sdk_makes_a_tool_round_trip(scripted):
    asked = {"model": "m", "tools": [{"type": "function", "name": "search", "parameters": SCHEMA, "strict": False}]}
    async with openai.AsyncOpenAI(base_url=scripted.url, api_key="sk-sdk", max_retries=0) as client:
        events = [
            event.to_dict() async for event in await client.responses.create(input=[QUESTION], stream=True, **asked)
        ]
        TypeAdapter(list[ResponseStreamEvent]).validate_python(events)
        _, _, call = output = events[-1]["response"]["output"]
        result = {"type": "function_call_output", "call_id": call["call_id"], "output": "15"}
        async with client.responses.stream(input=[QUESTION, *output, result], **asked) as stream:
            assert (await stream.get_final_response()).output_text == "It is 15."


async def test_anthropics_sdk_makes_a_tool_round_trip(scripted):
    asked = {"model": "m", "max_tokens": 99, "tools": [{"name": "search", "input_schema": SCHEMA}]}
    async with anthropic.AsyncAnthropic(base_url=scripted.url.removesuffix("/v1"), api_key="sk-sdk") as client:
        async with client.messages.stream(messages=[QUESTION], **asked) as stream:
            first = await stream.get_final_message()
        thought, text, call = first.content
        assert (thought.thinking, text.text, call.input) == (
            THOUGHT["reasoning_content"],
            "Let me look.",
            {"q": "年假"},
        )
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call.id, "content": "15"}]}
        second = await client.messages.create(messages=[QUESTION, first.to_param(), result], **asked)
    assert anthropic.types.Message.model_validate(second.to_dict()).content[0].text == "It is 15."


def exhausted(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {name: exhausted(each) for name, each in value.items()}
    return [exhausted(each) for each in value] if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize(
    ("api", "parameters"), [("responses", ResponseCreateParamsStreaming), ("anthropic", MessageCreateParamsStreaming)]
)
async def test_what_we_send_fits_the_sdks_types(scripted, pool, api, parameters):
    pool.configure(scripted.settings(api=api))
    history = after(await pool.ask(ASKED, tools=TOOLS))
    foreign = {name: history[2][name] for name in ("role", "content", "tool_calls")}
    picture = {"role": "user", "content": [{"type": "text", "text": "And this?"}, PICTURE]}
    await pool.ask([*history, foreign, history[3], picture], tools=TOOLS, chat="ada", json_object=True, max_tokens=99)
    sent, types = scripted.requests[1].sent, TypeAdapter(parameters)
    # A key that the SDK does not know would be dropped, and so make the two differ.
    assert exhausted(types.validate_python(sent)) == sent
