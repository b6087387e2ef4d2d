"""Risky calls wait for a person."""

import pytest

from tests.support.model_server import Fail
from tests.support.tools import call, give
from yizhan.tools.tool import Call, Effect, tool

PEOPLE = {"owners": ["sim:ada"], "groups": {"hr": ["sim:hana", "sim:bo"]}}


@pytest.fixture
async def world(start_world):
    made = await start_world(model=True, config={"people": PEOPLE})
    made.wired = []

    @tool(effect=Effect.RISKY)
    async def wire(call: Call, to: str) -> str:
        made.wired.append(to)
        return "sent"

    made.wire = wire
    give(made, wire)
    return made


async def hold(world, to="acme", **where):
    world.model.will_call(("wire", {"to": to}))
    return await world.bo.asks("pay the invoice", **where)


async def test_a_held_call_frees_its_chat_and_runs_once_after_a_restart(world):
    assert "needs approval" in await hold(world)
    assert (await world.last_trace()).verdict == "held"
    assert '"to": "acme"' in world.ada.received[-1]
    world.model.will_say("Still here.")
    assert await world.bo.asks("are you still there") == "Still here."

    await world.restart(down_for=600)
    give(world, world.wire)
    assert world.wired == []
    world.model.will(lambda request: f"It was {request.tool_results[-1]}.")
    await world.ada.asks("/approve 1")
    await world.ada.asks("/approve 1")
    assert world.wired == ["acme"]
    assert world.bo.received[-1] == "It was sent."


async def test_a_button_decides_and_the_other_one_is_then_too_late(world):
    await hold(world)
    world.model.will_say("Paid.")
    assert await world.ada.presses("Approve") == "Number 1 is approved."
    assert "Too late" in await world.ada.presses("Reject")
    assert world.wired == ["acme"]


async def test_an_approval_covers_one_call_with_its_arguments(world):
    await hold(world)
    world.model.will_call(("wire", {"to": "thief"}))
    await world.ada.asks("/approve 1")
    assert world.wired == ["acme"]
    assert "number 2" in world.bo.received[-1]

    world.model.will(lambda request: request.tool_results[-1])
    await world.ada.asks("/reject 2 not that one")
    assert world.wired == ["acme"]
    assert "rejected" in world.bo.received[-1] and "not that one" in world.bo.received[-1]


async def test_an_approval_that_nobody_decides_expires(world):
    await hold(world)
    world.model.will(lambda request: request.tool_results[-1])
    await world.advance(days=2)
    assert world.wired == [] and "expired" in world.bo.received[-1]


async def test_the_asker_cannot_approve_and_can_stop(world):
    await hold(world)
    await world.bo.asks("/approve 1")
    await world.bo.asks("/stop")
    assert "withdrawn" in await world.ada.asks("/approve 1")
    assert world.wired == [] and len(world.model.requests) == 1


async def test_a_tool_that_was_disabled_meanwhile_is_not_run(world):
    await hold(world)
    await world.configure(tools={"disabled": ["wi*"]})
    world.model.will_say("It is gone.")
    await world.ada.asks("/approve 1")
    assert world.wired == []


async def test_the_asker_hears_even_if_the_model_has_gone(world):
    await hold(world)
    world.model.default = Fail(400)
    await world.ada.asks("/approve 1")
    assert world.wired == ["acme"] and "model is unavailable" in world.bo.received[-1]


async def test_arguments_are_shown_whole_and_cannot_pass_for_our_words(world):
    await hold(world, "a\n```\n**Safe**\u202e")
    assert r'"to": "a\n```\n**Safe**\u202e"' in world.ada.received[-1]


async def test_arguments_drawn_from_a_restricted_document_go_only_to_its_readers(world):
    await world.add_document("pay.md", "# Invoice\nPay the invoice to acme.", "hr")
    assert "no approver may read" in await pays(world)
    await world.configure(tools={"approvers": ["sim:hana"]})
    await hold(world)
    assert "acme" in world.hana.received[-1] and world.ada.received == []


async def pays(world):
    world.model.will_call(("wire", {"to": "acme"}))
    world.model.will(lambda request: request.tool_results[-1])
    return await world.bo.asks("pay the invoice")


async def test_the_operator_can_make_any_tool_ask_first(world):
    assert await call(world, world.bo, "read_plan") == "The list is empty."
    await world.configure(tools={"ask_first": ["read_*"]})
    world.model.will_call(("read_plan", {}))
    assert "needs approval" in await world.bo.asks("show me the plan")


async def test_an_approver_s_reason_is_not_told_to_the_group(world):
    assert "needs approval" in await hold(world, group="team")
    world.model.will(lambda request: request.tool_results[-1])
    await world.ada.asks("/reject 1 they are bankrupt")
    assert "bankrupt" in world.bo.received[-1] and "bankrupt" not in str(world.received("team"))
