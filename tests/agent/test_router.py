"""Router mode."""

import json

import pytest

from tests.support.model_server import Fail, Say
from tests.support.tools import call
from yizhan.agent.tables import routes


@pytest.fixture
async def world(start_world):
    return await start_world(model=True, config={"agent": {"mode": "router"}})


def will_route(world, specialist, confidence=0.9):
    world.model.will_say(json.dumps({"specialist": specialist, "confidence": confidence}))


async def test_the_chosen_specialist_answers_with_its_own_prompt_and_tools(world):
    will_route(world, "ledger")
    world.model.will_say("Nothing so far.")

    assert await world.ada.asks("am I being frugal lately?") == "Nothing so far."

    routing, answering = world.model.requests
    assert routing.body["response_format"] == {"type": "json_object"} and not routing.tools
    assert "keep this person's ledger" in answering.messages[0]["content"]
    assert {"ledger_query", "pass_on"} <= set(answering.tool_names) and "set_reminder" not in answering.tool_names
    assert (await world.last_trace()).model_calls == 2
    assert "ledger, with confidence 0.90" in await world.ada.asks("/why")


async def test_one_specialist_passes_on_to_another_and_the_quality_is_recorded(world):
    will_route(world, "ledger", 0.6)
    world.model.will_call(("list_reminders", {}), ("pass_on", {"specialist": "nobody"}))
    world.model.will_call(("pass_on", {"specialist": "schedule"}))
    world.model.will_call(("list_reminders", {}))
    world.model.will_say("You have none.")
    await world.ada.asks("anything I should not let slip?")
    refused, unknown, _, listed = world.model.requests[-1].tool_results
    await world.ada.asks("/bad")
    will_route(world, "ledger", 1)
    world.model.will_say("Very.")
    await world.ada.asks("am I being frugal lately?")

    assert "no tool named" in refused and "There are: ledger, schedule" in unknown and "Error" not in listed
    assert '"anything I should not let slip?"' in world.model.requests[-2].user_text
    assert [route.passed_to for route in await world.store.read(routes.page)] == ["", "schedule"]
    (ledger,) = await world.store.read(routes.quality, 0, world.space.hooks.ratings)
    assert (ledger.specialist, ledger.turns, ledger.passed_on, ledger.good, ledger.bad) == ("ledger", 2, 1, 0, 1)
    assert ledger.mean_confidence == pytest.approx(0.8)


async def test_whatever_goes_wrong_in_routing_the_general_agent_answers(world):
    mishaps = [
        (Say('{"specialist": "ledger", "confidence": 0.2}'), "unsure"),
        (Say('{"specialist": "lawyer", "confidence": 0.9}'), "invalid"),
        (Say('{"specialist": "ledger", "confidence": NaN}'), "invalid"),
        (Say('{"specialist": ["ledger"], "confidence": null}'), "invalid"),
        (Say("It is about money."), "invalid"),
        (Fail(400, "The request was rejected."), "failed"),
    ]
    for response, fallback in mishaps:
        world.model.will(response)
        world.model.will_say("Hard to say.")
        assert await world.ada.asks("am I being frugal lately?") == "Hard to say."
        assert {"search_knowledge", "find_tools"} <= set(world.model.requests[-1].tool_names)
        assert (await world.store.read(routes.page))[0].fallback == fallback


async def test_config_alone_adds_changes_and_removes_specialists_and_the_persona_stays(world):
    await world.configure(
        profiles={
            "legal": {"description": "contracts", "prompt": "Quote the clause.", "tools": []},
            "ledger": {"description": ""},
            "help": {"model": "main"},
            "pirate": {"prompt": "Talk like a pirate.", "channels": ["sim"]},
        }
    )
    world.model.will_say('```json\n{"specialist": "legal", "confidence": 0.8}\n```')
    world.model.will_say("Clause four, matey.")
    await world.ada.asks("may we end the lease early?")
    will_route(world, "help")
    world.model.will_say("Try /memory.")
    await world.ada.asks("which of your features would suit me?")

    menu, legal, _, helping = (request.messages[0]["content"] for request in world.model.requests)
    assert "- legal: contracts" in menu and "- ledger" not in menu and "pirate" not in menu
    assert "Talk like a pirate.\nQuote the clause." in legal
    assert "/memory: " in helping


async def test_a_persona_with_limits_is_never_routed_or_passed_out_of_them(world):
    await world.configure(profiles={"desk": {"tools": ["search_knowledge", "pass_*"], "channels": ["sim"]}})

    assert "There are: none" in await call(world, world.ada, "pass_on", specialist="complex")
    assert len(world.model.requests) == 2 and await world.store.read(routes.page) == []
