"""Answers from a model server that is not ours."""

import aiohttp
import pytest

from yizhan.config.settings import Settings
from yizhan.core.model import ModelRequest
from yizhan.models.pool import ModelPool
from yizhan.pipeline.turn import CUT_SHORT

pytestmark = [pytest.mark.live, pytest.mark.timeout(900)]

PASSAGE = "Every employee gets 23 days of annual leave each year. The office opens at nine."
QUESTION = "How many days of annual leave does an employee get?"
GROUNDED = [
    {"role": "system", "content": "Answer the question from the passage, in one sentence."},
    {"role": "user", "content": f"Passage: {PASSAGE}\n\nQuestion: {QUESTION}"},
]


@pytest.fixture
async def pool(real_model, clock):
    settings = Settings.model_validate({"models": [real_model]})
    async with aiohttp.ClientSession() as http:
        yield ModelPool(lambda: settings, http, clock)


async def test_the_check_passes(pool, real_model):
    assert real_model["model"] in (await pool.check("real")).text


async def test_a_documents_fact_reaches_the_chat_through_the_model(start_world, real_model):
    """This shows the path, not the answer's quality: so small a model may only repeat the passage."""
    world = await start_world(config={"models": [real_model], "chat": {"model_wait": 0}})
    world.streaming = True
    await world.restart()
    await world.add_document("handbook.md", f"# Leave\n{PASSAGE}")

    answer = await world.ada.asks(QUESTION)

    trace = await world.last_trace()
    assert "23" in answer and QUESTION not in answer
    assert [source["document"] for source in trace.sources] == ["handbook.md"], answer
    # The answer without a model would quote the same fact.
    assert (trace.verdict, trace.completion_tokens > 0) == ("answered", True)
    assert world.previews and answer.endswith("Source: handbook.md, Leave")
    assert CUT_SHORT not in str(trace)


async def test_a_whole_answer_holds_the_fact(pool):
    completion = await pool.complete(ModelRequest(GROUNDED))
    assert "23" in completion.text
    assert completion.usage.prompt_tokens > completion.usage.cached_tokens


async def test_a_streamed_answer_holds_the_fact(pool):
    shown = []
    completion = await pool.complete(ModelRequest(GROUNDED), shown.append)
    assert "23" in completion.text
    assert len(shown) > 1
    assert shown[-1] == completion.text


async def test_tools_and_their_results_are_accepted(pool):
    parameters = {"type": "object", "properties": {"query": {"type": "string", "description": "What to look for."}}}
    tool = {"type": "function", "function": {"name": "search", "description": "Search.", "parameters": parameters}}
    call = {"id": "call_1", "type": "function", "function": {"name": "search", "arguments": '{"query": "leave"}'}}
    messages = [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": PASSAGE},
    ]
    completion = await pool.complete(ModelRequest(messages, tools=[tool]))
    assert completion.text or completion.tool_calls
