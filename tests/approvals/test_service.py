import asyncio

import pytest

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import notify_approvers
from yizhan.core.events import Event
from yizhan.core.readers import groups_audience
from yizhan.identity.directory import person_of
from yizhan.pipeline.inbox import inject
from yizhan.pipeline.outbox import SendMessageJob, post
from yizhan.pipeline.tables import messages

STAFF = {"people": {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana", "gone:hana"], "pay": ["sim:olga"]}}}


async def ask(world, cause="first", **fields):
    """Its parked job is the sending of a message to ada, so she hears when it runs."""

    def open_it(db):
        now, settings = world.clock.now(), world.space.settings()
        row = {"role": "assistant", "text": "closed", "at": now, "state": "queued", "details": {}}
        message = messages.add(db, chat="sim:ada", key=cause, **row)
        request = approval_service.ApprovalRequest(
            "test", cause, "sim:ada", "sim:ada", lambda _: "Wipe the disk?", {"disk": 2}, **fields
        )
        approval = approval_service.open_approval(
            db, settings, request, lambda _: SendMessageJob("sim:ada", message), now
        )
        notify_approvers(db, settings, approval, now)
        return approval

    approval = await world.store.write(open_it)
    await world.settle()
    return approval


async def state_of(world, approval):
    return (await world.store.read(approvals.get, approval.id)).state


async def test_it_is_decided_once_even_across_a_restart(start_world):
    world = await start_world(config=STAFF)
    approval = await ask(world, approvers=groups_audience(["hr"]))
    assert await ask(world) == approval
    assert "Wipe the disk?" in world.hana.received[0]
    assert len(world.received("olga")) == 1
    await world.restart()
    assert "Wipe the disk?" in await world.hana.asks("/pending")
    assert world.ada.received == []

    assert "approved" in await world.hana.asks("/approve 1 go ahead")
    assert "Too late" in await world.person("olga").asks("/reject 1")
    await world.advance(days=2)

    decided = await world.store.read(approvals.get, approval.id)
    assert (decided.state, decided.decided_by, decided.text) == ("approved", "sim:hana", "go ahead")
    assert decided.arguments == {"disk": 2}
    assert world.ada.received == ["closed"]


async def test_it_expires(start_world):
    world = await start_world(config=STAFF)
    approval = await ask(world, seconds=60)
    await world.advance(61)
    assert (await state_of(world, approval), world.ada.received) == ("expired", ["closed"])
    assert "expired" in await world.person("olga").asks("/approve 1")


async def test_only_what_an_admitted_approver_types_decides(start_world):
    world = await start_world(config=STAFF)
    approval = await ask(world, approvers=groups_audience(["hr"]))

    assert await world.ada.asks("/approve 1") == await world.ada.asks("/approve 99")
    await world.hana.asks("/approve 1", bot=True)
    await world.hana.asks("/approve 1", own=True)
    await world.hana.asks("/approve 1", backlog=True)
    said = await world.hana.says("hello")
    await world.hana.says("/approve 1", id=said.id, kind="edit")
    await world.store.write(inject, "sim:hana", "sim:hana", "/approve 1", world.clock.now(), cause="reminder")
    await world.store.write(post, "sim:hana", "/approve 1", world.clock.now(), cause="a model's words")
    await world.space.intake.accept("gone", [Event("1", "hana", "/approve 1")])
    await world.advance(5)

    assert await state_of(world, approval) == "pending"


async def test_an_approver_must_be_allowed_to_read_it(start_world):
    world = await start_world(config=STAFF)
    await ask(world, approvers=groups_audience(["hr"]), needs=(groups_audience(["pay"]),))
    assert world.hana.received == []
    assert "Wipe" not in await world.hana.asks("/pending")
    assert "Nothing with that number" in await world.hana.asks("/approve 1")
    assert "Wipe" not in await world.person("olga").asks("/pending", group="all")
    assert "Wipe" in world.received("olga")[-1]


async def test_a_decision_does_not_queue_and_two_at_once_make_one(start_world):
    world = await start_world(config=STAFF)
    first, second = await ask(world), await ask(world, "second")
    await world.person("olga").says("a slow question")
    await world.person("olga").says("/reject 1")
    await world.settle()
    assert await state_of(world, first) == "rejected"
    assert world.received("olga")[-1] == "Number 1 is rejected.", "the question is still in its merge window"

    olga = await world.store.read(person_of, world.space.settings(), "sim:olga")
    assert await world.store.read(approval_service.inbox, olga, state=None, limit=1) == [second]
    both = [
        world.store.write(approval_service.resolve, second.id, olga, world.clock.now(), approve=a)
        for a in (True, False)
    ]
    await asyncio.wait(both)
    assert both[0].result().state == "approved"
    with pytest.raises(approval_service.AlreadyClosed):
        both[1].result()
