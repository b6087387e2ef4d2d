"""A rehearsal shows what the candidate causes, and nothing else."""

import itertools

import pytest

from tests.support.model_server import Say
from tests.support.rehearsal import changes, rehearse
from yizhan.web.tables import pins

pytestmark = pytest.mark.slow

DESK = {"people": {"groups": {"desk": ["web:staff", "sim:hana"]}}, "handoff": {"to": "desk"}}
UNRELATED = {"rules": [{"match": "exact", "pattern": "zeppelin", "reply": "No."}]}
SHED, BUS = "Is there a bicycle shed at the office?", "When does the shuttle bus leave?"
LEAVE, DAYS = "# Annual leave\nStaff get {} days of annual leave each year.", "How many days of annual leave do I get?"


def never_the_same(world):
    count = itertools.count(1)
    world.model.default = lambda _: Say(f"About {next(count)}.", usage={"prompt_tokens": 1000, "completion_tokens": 0})


async def answer_in_the_inbox(site, item, text):
    await site.world.advance(60)
    body = {"approve": True, "text": text, "audience": ["everyone"]}
    assert (await site.call("staff", "POST", f"/api/inbox/{item}/decision", json=body))[0] == 204
    await site.world.advance(60)


async def test_an_unrelated_change_alters_nothing_whatever_staff_did_and_whatever_has_changed_since(start_site):
    site = await start_site(config=DESK)
    world, since = site.world, site.world.clock.now()
    await world.add_document("leave.md", LEAVE.format(12))
    await world.ada.asks(SHED)
    await answer_in_the_inbox(site, 1, "It is behind the gym.")
    assert "gym" in await world.bo.asks(SHED)
    await world.bo.asks(DAYS)
    await world.bo.asks("/link")
    await site.call("owner", "PUT", "/api/conversations/takeover", json={"chat": "sim:ada", "taken": True})
    await world.ada.asks(DAYS)
    await world.add_document("leave.md", LEAVE.format(15))

    for candidate in (None, {}, UNRELATED):
        report = await rehearse(world, since, candidate)
        assert changes(report) == ["same"] * 5
        assert "gym" in report.comparisons[1].after.text
        assert "12 days" in report.comparisons[2].happened.text and "15 days" in report.comparisons[2].before.text


async def test_staff_still_answer_the_question_they_meant_when_the_candidate_takes_an_earlier_one(start_world):
    world = await start_world(config=DESK)
    since = world.clock.now()
    for speaker, text in (
        (world.ada, BUS),
        (world.ada, SHED),
        (world.hana, "/answer 2 It is behind the gym."),
        (world.hana, "/share 2 everyone"),
        (world.bo, SHED),
    ):
        await speaker.asks(text)
        await world.advance(60)

    report = await rehearse(world, since, {"rules": [{"match": "contains", "pattern": "shuttle", "reply": "At 7."}]})

    assert changes(report) == ["changed", "same", "same", "same", "same"]
    assert "gym" in report.comparisons[-1].after.text


@pytest.mark.parametrize("also", ["nothing", "a price", "a fallback"])
async def test_identical_requests_share_one_reply_and_cost_once(start_world, also):
    world = await start_world(model=True, config={"memory": {"digest": False}})
    since, main = world.clock.now(), world.model.settings()
    never_the_same(world)
    for text in ("describe a heron", "and a stork?", "and a crane?"):
        await world.ada.asks(text)
    models = {
        "nothing": [main],
        "a price": [main | {"price": {"input": 1000, "output": 0}}],
        "a fallback": [main, main | {"name": "spare", "model": "other"}],
    }

    report = await rehearse(world, since, UNRELATED | {"models": models[also]})

    assert changes(report) == ["same"] * 3
    assert (report.spent.calls, len(world.model.requests), report.before.calls, report.after.calls) == (3, 6, 3, 3)
    assert report.after.cost == (3 if also == "a price" else 0)


async def test_a_rule_changes_the_turns_it_touches_and_not_those_that_merely_follow_them(start_world):
    world = await start_world(model=True)
    since = world.clock.now()
    never_the_same(world)
    for speaker in (world.ada, world.bo):
        for text in ("describe a heron", "wifi" if speaker is world.ada else "and an egret?", "and a stork?"):
            await speaker.asks(text)
            await world.advance(minutes=20)

    report = await rehearse(world, since, {"rules": [{"match": "exact", "pattern": "wifi", "reply": "Guest-5G"}]})

    assert changes(report) == ["same", "changed", "indirect", "same", "same", "same"]


async def test_another_model_or_another_document_is_a_cause_in_every_turn_that_it_reaches(start_world, tmp_path):
    world = await start_world(model=True, config={"memory": {"digest": False}})
    await world.add_document("leave.md", LEAVE.format(12))
    since = world.clock.now()
    never_the_same(world)
    for _ in range(2):
        await world.ada.asks(DAYS)
    (tmp_path / "leave.md").write_text(LEAVE.format(15))

    other = await rehearse(world, since, {"models": [world.model.settings() | {"model": "other"}]})
    newer = await rehearse(world, since, documents=tmp_path / "leave.md")

    assert changes(other) == changes(newer) == ["changed"] * 2
    assert other.spent.calls == other.estimate.at_most.calls == 4


async def test_a_pin_holds_through_an_answer_in_the_inbox_and_breaks_without_blaming_the_candidate(start_site):
    site = await start_site(config=DESK)
    world = site.world
    await world.add_document("leave.md", LEAVE.format(12))
    await world.ada.asks(SHED)
    await answer_in_the_inbox(site, 1, "It is behind the gym.")
    for text in (SHED, DAYS):
        await world.ada.asks(text)
    await world.store.write(pins.add, "sim:ada", world.clock.now())
    assert (await rehearse(world, None, UNRELATED)).broken_pins == ()

    await world.add_document("leave.md", LEAVE.format(15))
    report = await rehearse(world, None, UNRELATED)

    assert changes(report) == ["same"] * 3 and report.broken_pins == (1,)
    assert [each.breaks_pin for each in report.comparisons] == [False, False, True]
