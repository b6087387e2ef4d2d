"""Teams, assignment and targets, in chat."""

import pytest

from tests.support.embedder import EmbeddingServer

PEOPLE = {
    "owners": ["sim:olga"],
    "groups": {"hr": ["sim:hana"], "it": ["sim:ivy", "sim:ian"], "leads": ["sim:lee"], "legal": []},
}
TEAMS = {
    "it": {"topics": ["VPN", "laptops", "打印机"]},
    "legal": {"topics": ["patents"]},
    "hr": {"topics": ["sick leave"]},
}
TIMED = {"to": "hr", "teams": TEAMS, "target_minutes": 120, "hours": "Mon-Fri 09:00-18:00", "escalate_to": "leads"}
VPN = "How do I install the VPN?"


@pytest.fixture
def start(start_world):
    return lambda handoff, **more: start_world(config={"people": PEOPLE, "handoff": handoff} | more)


def readers_of(world, words):
    return {name for name in ("hana", "ivy", "ian", "lee", "olga") if words in "".join(world.received(name))}


async def test_words_route_a_question_only_when_they_leave_no_doubt(start):
    world = await start({"to": "hr", "teams": TEAMS})
    for question, readers in {
        VPN: {"ivy", "ian"},
        "打印机怎么连接？": {"ivy", "ian"},
        "Why does my manager keep sending creepy photos to my laptop?": {"hana"},
        "Can I use the VPN on sick leave?": {"hana"},
        "When does the shuttle bus leave?": {"hana"},
        "Who files patents?": {"hana"},
    }.items():
        assert ("team it." in await world.ada.asks(question)) == (question == VPN)
        assert readers_of(world, question[:-1]) == readers, question
    assert "Nothing with that number" in await world.hana.asks("/answer 1 Ask IT.")
    assert "VPN?" not in await world.hana.asks("/pending")


async def test_meaning_routes_a_question_and_a_private_one_only_to_a_team_for_that_subject(start):
    async with EmbeddingServer(alike=[["laptops", "notebook"]], dimensions=1024) as server:
        world = await start({"to": "hr", "teams": TEAMS}, embedding=server.settings())
        await world.ada.asks("Which notebook charger?")
        await world.ada.asks("Is there a gym nearby?")
        await world.ada.asks("Laptops: being fired?")
        await world.configure(handoff={"to": "hr", "teams": {"leads": {"topics": ["harassment or bullying"]}}})
        await world.ada.asks("Is shouting harassment or bullying?")
    assert (readers_of(world, "notebook"), readers_of(world, "gym")) == ({"ivy", "ian"}, {"hana"})
    assert (readers_of(world, "fired"), readers_of(world, "shouting")) == ({"hana"}, {"lee"})


async def test_the_models_tool_routes_too_and_the_asker_hears_the_time(start_world):
    world = await start_world(model=True, config={"people": PEOPLE, "handoff": TIMED})
    world.model.will_call(("hand_off", {}))
    world.model.will_say("I have asked a colleague.")
    assert "by 2026-03-02 Monday 12:00" in await world.ada.asks(VPN)
    assert readers_of(world, VPN) == {"ivy", "ian"}


async def test_one_team_alone_says_nothing_of_teams_or_times(start):
    world = await start({"to": "hr"})
    assert (await world.ada.asks(VPN)).endswith("will bring you the answer.")
    await world.advance(days=6)
    assert [reply.buttons for reply in world.replies if reply.chat == "hana"] == [()]
    assert "no other team" in await world.hana.asks("/pass 1 it")


async def test_claiming_assigning_and_passing_on(start):
    world = await start({"to": "hr", "teams": TEAMS})
    ivy, ian = world.person("ivy"), world.person("ian")
    await world.ada.asks(VPN)
    assert "ivy has question 1" in await ivy.presses("Claim")
    assert "ivy has question 1 now" in ian.received[-1]
    assert "already" in await ian.presses("Claim")
    assert "ian (sim:ian)" in await ivy.asks("/assign 1 hana")
    await ivy.asks("/assign 1 @Ian", sender_name="{ivy}")
    assert "{ivy} has assigned this to you" in ian.received[-1] and VPN in ian.received[-1]
    assert "Nobody is in legal" in await ian.asks("/pass 1 legal")
    assert "hr, legal" in await ian.asks("/pass 1 leads")
    assert readers_of(world, VPN) == {"ivy", "ian"}

    assert "with hr now" in await ian.asks("/pass 1 HR")
    assert VPN in world.hana.received[-1] and "with hr now" in ivy.received[-1]
    assert "Nothing with that number" in await ian.asks("/answer 1 Reboot.")
    assert "team hr" in await world.bo.asks(VPN)
    await world.hana.asks("/answer 1 Contractors get none.")
    assert "Contractors" in world.ada.received[-1]
    assert "no longer open" in await world.hana.asks("/claim 1")
    assert "bo" not in "".join(ivy.received).lower().replace("nobody", "")

    await world.erase("sim:ada")
    assert not any(VPN in each["text"] for each in (await world.export("sim:ian"))["messages"])


async def test_the_target_counts_working_time_and_ends_in_an_escalation(start):
    world = await start(TIMED)
    await world.advance(days=4, hours=10)
    told = await world.ada.asks(VPN)
    assert "away until 2026-03-09 Monday 09:00" in told and "by 2026-03-09 Monday 11:00" in told
    assert "2026-03-09 周一 11:00 前答复" in await world.bo.asks("打印机怎么连接？")
    await world.person("ivy").asks("/claim 1")
    await world.person("ian").asks("/answer 2 用数据线。")
    await world.restart()

    await world.advance(days=2, hours=13, minutes=55)
    assert readers_of(world, "still waiting") == set()
    await world.advance(minutes=10)
    assert readers_of(world, "still waiting") == {"ivy"}
    assert "Nothing with that number" in await world.person("lee").asks("/answer 1 Too soon.")
    await world.advance(hours=1)
    assert readers_of(world, "ivy has not answered") == {"ivy", "lee"}
    assert readers_of(world, "打印机") == {"ivy", "ian"}
    await world.person("lee").asks("/answer 1 From the portal.")
    assert "From the portal" in world.ada.received[-1]
    assert await world.dead_letters() == []


async def test_passing_keeps_the_due_time_and_owners_are_the_last_resort(start):
    world = await start(TIMED | {"escalate_to": "legal"})
    await world.ada.asks(VPN)
    await world.person("ivy").asks("/claim 1")
    assert (await world.export("sim:ivy"))["questions assigned"] == [1]
    await world.erase("sim:ivy")
    assert "ian has question 1 now" in await world.person("ian").asks("/claim 1")
    await world.advance(minutes=90)
    await world.person("ian").asks("/pass 1 hr")
    await world.advance(minutes=31)
    assert readers_of(world, "hr has not answered") == {"hana", "olga"}


async def test_a_request_for_a_person_follows_the_question_before_unless_it_says_more(start):
    world = await start({"to": "hr", "teams": TEAMS})
    await world.bo.asks("Which laptops exist?")
    assert "team it" in await world.bo.asks("talk to a human, please")

    await world.ada.asks(VPN)
    assert "team hr" in await world.ada.asks("My boss bullies me. I want a human")
    assert "Another team" in await world.person("ivy").asks("/pause 3")
    await world.ada.asks("It began in May")
    assert readers_of(world, "bullies") == readers_of(world, "in May") == {"hana"}
    assert readers_of(world, VPN) == {"ivy", "ian"}
