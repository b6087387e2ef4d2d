"""What the asker sees of a model's APIs and limits."""

import asyncio

import pytest

from tests.support.model_requests import THOUGHT
from tests.support.model_server import Fail, ModelServer, Raw, Say
from yizhan.models import patience
from yizhan.models.apis import BUILT_IN
from yizhan.plugin import ModelApi, Plugin, reported_failure

LEAVE = "# Leave\nEvery employee gets 23 days of annual leave."


@pytest.mark.parametrize("api", BUILT_IN)
async def test_a_search_leads_to_a_cited_answer_and_the_chat_goes_on_after_a_restart(start_world, api):
    world = await start_world(model=True)
    await world.configure(models=[world.model.settings(api=api)])
    await world.add_document("handbook.md", LEAVE)
    world.model.will_call(("search_knowledge", {"query": "annual leave"}), fields=THOUGHT)
    world.model.will_say("23 days [S1].", fields=THOUGHT)
    world.model.will_say("You are welcome.")

    assert (await world.ada.asks("How much holiday?")).startswith("23 days.\n\nSource: handbook.md")
    await world.restart()
    assert await world.ada.asks("And is that all?") == "You are welcome."

    assert "23 days of annual leave" in world.model.requests[-1].tool_results[0]
    assert world.model.rejections == []


@pytest.mark.parametrize(
    ("asked", "written", "told"),
    [
        ("What should I pack?", "A torch, a map and", "A torch, a map and\n\n(The answer was cut off"),
        ("写一段代码", "```python\nprint(", "print(\n\n（回答在这里"),
        ("What should I pack?", "", "reached its length limit before it began"),
    ],
)
async def test_a_cut_off_answer_says_so(start_world, asked, written, told):
    world = await start_world(model=True)
    world.model.will(Say(written, finish_reason="length"))
    assert told in await world.ada.asks(asked)


async def test_garbage_costs_two_calls_and_the_documents_still_answer(start_world):
    world = await start_world(model=True)
    await world.add_document("handbook.md", LEAVE)
    world.model.default = Raw(b"<html>Sign in to the network</html>")
    assert "23 days" in await world.ada.asks("How many days of annual leave?")
    await world.advance(minutes=5)
    assert len(world.model.requests) == 2


async def test_a_model_that_hangs_near_the_deadline_gets_only_what_is_left(start_world, monkeypatch):
    """The turn begins a second after the message, so the retry comes at 119.75 of 120 seconds."""
    monkeypatch.setattr(patience, "LAST_CHANCE", 0.1)
    world = await start_world(model=True)
    world.model.will(Fail(503, retry_after=118.75))
    world.model.will(Raw([asyncio.Event().wait]))
    await world.ada.says("Where does the heron stand?")
    await world.advance(seconds=121)
    assert "The model is unavailable" in world.ada.received[-1]
    assert "nothing came from it for 0.25 s" in str((await world.last_trace()).steps)


async def test_a_small_backup_shortens_only_its_own_prompt(start_world):
    world = await start_world(model=True)
    text = "The meeting went on. " * 1000 + "The code is PLUM."
    async with ModelServer(default="I read the start.", context_limit=4096) as small:
        await world.configure(models=[world.model.settings(), small.settings(name="small", context_tokens=4096)])
        world.model.will(lambda request: request.user_text[-5:])
        world.model.will_fail(503)
        assert await world.ada.asks(text) == "PLUM."
        assert (await world.bo.asks(text)).startswith("I read the start.\n\n")
        assert "did not fit" in small.requests[0].user_text and small.rejections == []


class PlainApi(ModelApi):
    path = "/chat/completions"

    def body(self, request):
        return {"model": request.settings.model, "messages": request.messages}

    def read(self, event):
        if "error" in event:
            raise reported_failure(event["error"])
        self.answer.text, self.answer.ended = event["said"], True
        return True


async def test_a_plugin_adds_an_api_and_a_faulty_one_is_reported(start_world, server):
    plugins = [
        Plugin("plain", model_apis={"plain": f"{__name__}:PlainApi"}),
        Plugin("clashing", model_apis={"chat": f"{__name__}:PlainApi"}),
        Plugin("broken", model_apis={"broken": f"{__name__}:LEAVE"}),
    ]
    world = await start_world(config={"models": [server.settings(api="plain")]}, plugins=plugins)
    server.will(Raw({"said": "By the weir."}))
    assert await world.ada.asks("Where does the heron stand?") == "By the weir."
    assert "is taken" in world.space.failed["clashing"] and "not a ModelApi" in world.space.failed["broken"]
