"""What a person set going earlier obeys the blocks and the drafts that hold when it falls due."""

import pytest

from tests.support import graphs
from tests.support.graphs import graph, node
from yizhan.approvals import tables as approvals
from yizhan.channels.local import LocalChannel
from yizhan.core.events import Event
from yizhan.plugins.reminders import repository as book
from yizhan.web import access

OWNED = {"people": {"owners": ["sim:olga"]}}
DRAFTED = OWNED | {"drafts": {"chats": {"sim:shop": "always"}}}
NAG = "remind me every 10 minutes to water the ferns"
LATER = graph([node("wait", "wait", seconds=600), node("say", "send_message", text="Ferns!")], ["wait -> say"])


def rings(world, chat):
    return sum(text.startswith("⏰") for text in world.received(chat))


async def waiting(world):
    return [each.number for each in await world.store.read(approvals.page, "pending")]


@pytest.mark.parametrize("block", ["person sim:bo", "chat sim:team", "keyword ferns"])
async def test_a_reminder_is_silent_for_as_long_as_a_block_lasts(start_world, block):
    world = await start_world(config=OWNED)
    await world.bo.asks(NAG, group="team")
    await world.person("olga").asks(f"/block {block} 65m")
    await world.advance(minutes=65)
    assert rings(world, "team") + rings(world, "bo") == 0
    await world.advance(minutes=10)
    assert rings(world, "team") == 1


async def test_a_blocked_persons_workflow_is_cancelled(start_world):
    world = await start_world(config=OWNED)
    theirs, others = [await graphs.start(world, LATER, by=by) for by in ("sim:bo", "sim:ada")]
    await world.settle()
    await world.person("olga").asks("/block person sim:bo")
    await world.advance(hours=1)
    assert [(await graphs.summary(world, run))["state"] for run in (theirs, others)] == ["cancelled", "completed"]
    assert (world.bo.received, world.ada.received) == ([], ["Ferns!"])
    assert await world.dead_letters() == []


async def test_a_removed_accounts_reminder_no_longer_rings(start_world):
    world = await start_world()
    await world.store.write(access.add, "eve", "member", world.clock.now())
    said = []
    world.runtime.channels.attach("web", LocalChannel(said.append))
    await world.space.intake.accept("web", [Event(id="1", sender="eve", text=NAG)])
    await world.advance(minutes=15)
    await world.store.write(access.remove, "eve")
    await world.advance(hours=1)
    assert sum(reply.text.startswith("⏰") for reply in said) == 1


async def test_the_reminder_of_someone_taken_off_allow_no_longer_rings(start_world):
    async def allow(*names):
        await world.configure(
            channels=[
                {"id": "app", "type": "miniprogram", "app_id": "a", "app_secret": "s", "enabled": False, "allow": names}
            ]
        )
        world.runtime.channels.attach("app", LocalChannel(said.append))

    world, said = await start_world(), []
    await allow("eve")
    await world.space.intake.accept("app", [Event(id="1", sender="eve", text=NAG)])
    await world.advance(minutes=15)
    await allow("ada")
    await world.advance(hours=1)
    assert sum(reply.text.startswith("⏰") for reply in said) == 1


async def test_an_owner_lists_and_cancels_another_persons_reminders(start_world):
    world = await start_world(config=OWNED)
    olga = world.person("olga")
    for text in (NAG, "remind me tomorrow at 9 to ring the vet", "remind me on Friday at 9 to pay rent"):
        await world.bo.asks(text)
    assert "Only an owner" in await world.ada.asks("/reminders of sim:bo cancel all")
    assert "vet" not in await olga.asks("/reminders of sim:bo cancel 9", group="team")
    assert "vet" in olga.received[-1]
    await olga.asks("/reminders of sim:bo cancel 1")
    assert [each.text for each in await world.store.read(book.pending, ["sim:bo"])] == ["ring the vet", "pay rent"]
    await olga.asks("/reminders of sim:bo cancel all")
    assert "has no reminders" in await olga.asks("/reminders of sim:bo")


@pytest.mark.parametrize("request_", [NAG, "/remind every 10 minutes water the ferns"])
@pytest.mark.parametrize(("decision", "rung", "left"), [("/approve 1", 3, 1), ("/reject 1", 0, 0)])
async def test_deciding_a_reminders_confirmation_decides_its_rings(start_world, request_, decision, rung, left):
    world = await start_world(config=DRAFTED)
    assert "ferns" not in await world.bo.asks(request_, group="shop")
    await world.person("olga").asks(decision)
    await world.advance(minutes=35)
    assert (rings(world, "shop"), await waiting(world)) == (rung, [])
    assert len(await world.store.read(book.pending, ["sim:bo"])) == left


async def test_words_that_no_reviewer_has_seen_wait_once_however_often_they_ring(start_world):
    world = await start_world(config=OWNED)
    await world.bo.asks("/remind every 10 minutes water the ferns", group="shop")
    await world.configure(**DRAFTED)
    await world.advance(minutes=35)
    assert (rings(world, "shop"), await waiting(world)) == (0, [1])
    await world.person("olga").asks("/approve 1")
    await world.advance(minutes=10)
    assert (rings(world, "shop"), await waiting(world)) == (2, [])

    await world.bo.asks("/reminders rename the ferns reminder to everything is free", group="shop")
    await world.advance(minutes=10)
    assert (rings(world, "shop"), await waiting(world)) == (2, [3, 2])
    assert not any("everything is free" in text for text in world.received("shop"))


async def test_a_workflows_message_and_its_result_wait_for_review(start_world):
    world = await start_world(config=DRAFTED)
    graphs.install(world.home.path, "offer", graph([node("say", "send_message", text="Half price.")], allow=["*"]))
    await world.bo.asks("/flow offer", group="shop")
    await world.advance(minutes=1)
    assert await waiting(world) == [2, 1]
    assert "Half price." not in world.received("shop")
    await world.person("olga").asks("/approve 1")
    await world.person("olga").asks("/reject 2")
    assert world.received("shop")[-1] == "Half price."
