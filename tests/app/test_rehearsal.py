import pytest

from tests.support.model_server import Call, Fail, Say
from tests.support.rehearsal import changes, rehearse
from yizhan.app.rehearsal.replay import Rehearsals
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.rehearsal import RehearsalPlan
from yizhan.db.schema import all_tables
from yizhan.pipeline.tables import spending
from yizhan.plugins.knowledge.api import open_library
from yizhan.web.tables import pins

pytestmark = pytest.mark.slow

WIFI = {"match": "exact", "pattern": "wifi", "reply": "Guest-5G"}
LEAVE = "# Annual leave\nStaff get {} days of annual leave each year."
QUESTION = "How many days of annual leave do staff get?"


def contents(world):
    # A process's heartbeat moves on real time, whatever the test does.
    tables = {table.name: table for table in world.store.read_blocking(all_tables) if table.name != "processes"}
    return world.store.read_blocking(lambda db: {name: db.all(table.select()) for name, table in tables.items()})


async def test_with_no_change_everything_comes_out_as_it_did_and_nothing_real_is_touched(start_world):
    staff = {"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}}
    world = await start_world(config={"rules": [WIFI], **staff})
    await world.add_document("leave.md", LEAVE.format(12))
    await world.bo.asks("I live in Chengdu")
    await world.bo.asks("lunch 20 yuan")
    await world.advance(hours=1)
    since = world.clock.now()
    script = [
        (world.bo, "where do I live?"),
        (world.bo, "I live in Wuhan"),
        (world.bo, "where do I live?"),
        (world.ada, "Is there a bicycle shed at the office?"),
        (world.hana, "/answer 1 The bicycle shed is behind the office."),
        (world.hana, "/share 1 everyone"),
        (world.bo, "Is there a bicycle shed at the office?"),
        (world.ada, "remind me tomorrow at 9 to call Bo"),
        (world.bo, "taxi 35 yuan"),
        (world.bo, "how much did I spend today"),
        (world.ada, "/new"),
        (world.ada, QUESTION),
        (world.ada, "/history"),
    ]
    for speaker, text in script:
        await speaker.asks(text)
        await world.advance(minutes=20)
    await world.bo.says("how many days of")
    await world.bo.asks("annual leave?")
    await world.ada.asks("wifi", group="team")
    await world.ada.asks("nice weather", group="team", mentioned=False)
    before, sent, steps = contents(world), len(world.replies), []

    report = await Rehearsals(world.space).run(RehearsalPlan(since), lambda *step: steps.append(step))

    assert [(each.happened, each.after) for each in report.comparisons if each.happened.text != each.after.text] == []
    answers = [each.after for each in report.comparisons]
    assert "Chengdu" in answers[0].text and "Wuhan" in answers[2].text
    assert answers[3].verdict == "held" and "behind the office" in answers[6].text and "55" in answers[9].text
    assert steps == [(n, 16) for n in range(1, 17)]
    assert contents(world) == before and len(world.replies) == sent


async def test_a_candidate_config_shows_who_gets_another_answer_silence_or_a_reply(start_world):
    channel = {"id": "tg", "type": "telegram", "token": "123456:abcdef", "enabled": False}
    world = await start_world(config={"rules": [WIFI], "channels": [channel | {"allow": ["1", "2"]}]})
    since = world.clock.now()
    for sender in "123":
        await world.space.intake.accept("tg", [Event("m", sender, "wifi")])
        await world.advance(5)

    candidate = {"rules": [WIFI | {"reply": "Staff-6G"}], "channels": [channel | {"allow": ["1", "3"]}]}
    report = await rehearse(world, since, changes=candidate)

    assert [(each.asker, each.change, each.before.text, each.after.text) for each in report.comparisons] == [
        ("tg:1", "changed", "Guest-5G", "Staff-6G"),
        ("tg:2", "silenced", "Guest-5G", ""),
        ("tg:3", "woken", "", "Staff-6G"),
    ]


async def test_a_candidate_document_takes_the_place_and_the_audience_of_its_namesake(start_world, tmp_path):
    world = await start_world(config={"people": {"groups": {"hr": ["sim:hana"]}}})
    for folder, days in (("live", 12), ("next", 15)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "leave.md").write_text(LEAVE.format(days))
    (tmp_path / "next" / "torn.docx").write_bytes(b"PK\x03\x04torn")
    async with open_library(world.space) as library:
        await library.add(str(tmp_path / "live"), frozenset({"group:hr"}))
    since = world.clock.now()
    await world.hana.asks(QUESTION)
    await world.ada.asks(QUESTION)

    report = await rehearse(world, since, documents=tmp_path / "next")

    assert changes(report) == ["changed", "same"]
    assert "15 days" in report.comparisons[0].after.text and "12 days" not in report.comparisons[0].after.text
    assert "torn.docx" in report.warnings[0]
    assert "12 days" in await world.hana.asks(QUESTION)


async def test_the_model_sees_the_past_but_not_the_future_and_its_calls_are_paid_for(start_world):
    world = await start_world(model=True, config={"memory": {"digest": False}})
    world.model.default = "It takes 3 days."
    await world.ada.asks("tell me about the walrus permit")
    await world.advance(minutes=30)
    since = world.clock.now()
    await world.ada.asks("and the heron permit?")
    await world.ada.asks("and the heron permit for a zebra?")
    await world.advance(hours=1)
    for text in ("It takes 3 days.", "You will wait 3 days.", "It takes 3 days.", "It takes 9 days."):
        world.model.will_say(text)

    report = await rehearse(world, since, changes={"models": [world.model.settings() | {"model": "other"}]})

    first = world.model.requests[3].text
    assert "walrus" in first and "zebra" not in first and first.count("heron") == 1
    assert changes(report) == ["reworded", "changed"]
    assert report.estimate.spend.calls == report.spent.calls == 2 * report.after.calls == 4
    await world.store.write(lambda db: None)
    paid = await world.store.read(lambda db: db.all(spending.spending.select()))
    assert [(row.purpose, row.person) for row in paid[3:]] == [("rehearsal", "")] * 4


async def test_spend_is_estimated_first_and_capped(start_world):
    world = await start_world(model=True)
    since = world.clock.now()
    world.model.default = Say("Yes.", usage={"prompt_tokens": 1000, "completion_tokens": 10})
    for text in ("is the office open?", "is the canteen open?", "is the gym open?"):
        await world.ada.asks(text)

    with pytest.raises(Problem, match="about 3,030 tokens"):
        await rehearse(world, since, max_tokens=3000)
    assert len(world.model.requests) == 3

    world.model.default = Say("Yes.", usage={"prompt_tokens": 20_000, "completion_tokens": 10})
    report = await rehearse(world, since, max_tokens=20_100)
    assert changes(report) == ["same"] and "cap of 20,100" in report.stopped and len(world.model.requests) == 4


async def test_a_model_that_refuses_stops_the_rehearsal_rather_than_passing_for_a_change(start_world):
    world = await start_world(model=True)
    since = world.clock.now()
    world.model.will_say("Yes.")
    await world.ada.asks("is the office open?")
    world.model.will(Fail(401, "Incorrect API key"))

    report = await rehearse(world, since)

    assert report.comparisons == () and "key" in report.stopped


async def test_a_tool_that_reaches_outside_is_not_run(start_world):
    world = await start_world(model=True, config={"people": {"owners": ["sim:ada"]}})
    since = world.clock.now()
    world.model.will_say("No idea.")
    await world.ada.asks("what does that page say?")
    world.model.will(Call(("fetch_page", {"url": world.model.url})))
    world.model.will_say("I could not look.")

    await rehearse(world, since)

    assert "a simulation does not run it" in world.model.requests[-1].tool_results[0]


async def test_a_held_draft_is_compared_by_its_text(start_world):
    config = {"rules": [WIFI], "people": {"owners": ["sim:hana"]}, "drafts": {"chats": {"sim": "always"}}}
    world = await start_world(config=config)
    since = world.clock.now()
    await world.ada.asks("wifi")

    (only,) = (await rehearse(world, since, changes={"rules": [WIFI | {"reply": "Staff-6G"}]})).comparisons

    assert (only.before.text, only.after.text, only.after.verdict) == ("Guest-5G", "Staff-6G", "held")


async def test_a_pin_breaks_when_its_answer_changes_or_its_words_are_gone(start_world):
    world = await start_world(config={"rules": [WIFI]})
    for speaker, text in ((world.ada, "wifi"), (world.bo, "/help")):
        await speaker.asks(text)
        await world.store.write(pins.add, speaker.identity, world.clock.now())
    await world.ada.asks("something that came after the pin")

    holding = await rehearse(world, None)
    assert changes(holding) == ["same", "same"] and holding.broken_pins == ()
    assert (await rehearse(world, None, changes={"rules": []})).broken_pins == (1,)
    await world.bo.asks("/delete 1")
    assert (await rehearse(world, None)).broken_pins == (2,)


async def test_a_plan_that_cannot_work_says_why(world, tmp_path):
    for plan, cause in (
        (RehearsalPlan(0, "rulez: []"), "The candidate config, line 1: rulez"),
        (RehearsalPlan(0, documents=tmp_path / "nowhere"), "There is no"),
        (RehearsalPlan(None), "No conversation is pinned"),
    ):
        with pytest.raises(Problem, match=cause):
            await Rehearsals(world.space).estimate(plan)
    with pytest.raises(Problem, match="nothing to pin"):
        await world.store.write(pins.add, "tg:nobody", 0)


async def test_the_command_shows_both_answers_and_fails_on_a_broken_pin(product, tmp_path):
    product.configure(rules=[WIFI])
    candidate = tmp_path / "next.yaml"
    candidate.write_text((product.home / "config.yaml").read_text().replace("Guest-5G", "[bold]Staff-6G"))
    await product.call("chat", "wifi")

    shown = await product.call("rehearse", "--since", "1h", "--config", candidate)
    assert shown.code == 0 and "1 changed" in shown.out
    assert any("Guest-5G" in line and "[bold]Staff-6G" in line for line in shown.out.splitlines())

    assert "Pin 1" in (await product.call("rehearse", "--pin", "terminal:operator")).out
    broken = await product.call("rehearse", "--pinned", "--config", candidate, "--json")
    assert broken.code == 1 and broken.lines[0]["broken_pins"] == [1]


async def test_the_real_budget_holds_whatever_the_candidate_says(start_world):
    world = await start_world(model=True, config={"budget": {"total": {"tokens": 50_000}}})
    since = world.clock.now()
    world.model.default = Say("Yes.", usage={"prompt_tokens": 30_000, "completion_tokens": 10})
    await world.ada.asks("is the office open?")

    assert changes(await rehearse(world, since)) == ["same"]
    report = await rehearse(world, since, changes={"budget": {}})

    assert "budget is used up" in report.stopped and len(world.model.requests) == 2


async def test_a_personal_account_still_speaks_in_its_owners_name(start_world):
    channel = {"id": "me", "type": "feishu-user", "enabled": False, "allow": ["*"]}
    world = await start_world(config={"rules": [WIFI], "people": {"owners": ["sim:hana"]}, "channels": [channel]})
    since = world.clock.now()
    for event in (Event("1", "a", "wifi"), Event("2", "b", "/help"), Event("3", "c", "Hello", own=True)):
        await world.space.intake.accept("me", [event])
        await world.advance(5)
    await world.space.intake.accept("me", [Event("4", "c", "wifi")])
    await world.advance(5)

    report = await rehearse(world, since)

    assert [each.after.verdict for each in report.comparisons] == ["held", "ignored", "ignored"]
    assert changes(report) == ["same"] * 3
