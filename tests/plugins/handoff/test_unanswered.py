"""What is asked during a pause is answered by somebody."""

import pytest

from yizhan.plugins.handoff import searching
from yizhan.plugins.handoff.tables import staff_replies
from yizhan.search.tables import entries

DESK = {"people": {"groups": {"desk": ["sim:hana"]}, "owners": ["sim:olga"]}, "handoff": {"to": "desk"}}
LEAVE, WIFI = "How many days of annual leave do I get?", "What is the guest wifi password?"


@pytest.fixture
async def world(start_world):
    world = await start_world(config=DESK)
    await world.add_document("leave.md", "# Annual leave\nEveryone has 15 days of annual leave.")
    await world.add_document("wifi.md", "# Guest wifi\nThe guest wifi password is heron42.")
    return world


def times(speaker, words):
    return sum(words in text for text in speaker.received)


@pytest.mark.parametrize("end", ["hana /resume 1", "hana /close 1", "ada /resume", "it runs out", "a restart"])
async def test_each_question_is_answered_once_however_the_pause_ends(world, end):
    await world.ada.asks("I want to talk to a human")
    for text in (LEAVE, "thanks", WIFI, "talk to a human"):
        assert await world.ada.asks(text) == ""
    await world.advance(minutes=10)
    heard = len(world.ada.received)

    name, _, command = end.partition(" /")
    if command:
        await world.person(name).asks(f"/{command}")
        await world.advance(10)
        assert (times(world.ada, "15 days"), times(world.ada, "heron42")) == (1, 1)
    elif end == "a restart":
        await world.restart()
    await world.advance(hours=2)

    assert (times(world.ada, "15 days"), times(world.ada, "heron42")) == (1, 1)
    assert len(world.ada.received) == heard + 2 + bool(command)


async def test_what_staff_replied_to_is_not_answered_again_and_a_longer_pause_is_waited_out(world):
    await world.ada.asks("I want to talk to a human")
    for _ in range(2):
        await world.ada.asks(LEAVE)
        await world.advance(minutes=20)
        await world.hana.asks("/answer 1 You have twenty.")
    await world.ada.asks(WIFI)
    await world.advance(minutes=20)
    assert times(world.ada, "heron42") == 0

    await world.advance(minutes=20)

    assert (times(world.ada, "15 days"), times(world.ada, "heron42")) == (0, 1)


async def test_in_a_paused_group_a_reply_to_one_member_leaves_anothers_question_open(world):
    await world.hana.asks("/pause", group="team")
    await world.ada.asks(LEAVE, group="team")
    await world.bo.asks(WIFI, group="team")
    await world.ada.asks("how much annual leave is left, anyone?", group="team", mentioned=False)
    await world.hana.asks("It is on the wall.", group="team", mentioned=False)
    sent = len(world.replies)

    await world.hana.asks("/resume", group="team")
    await world.advance(hours=1)

    assert ["15 days" in reply.text for reply in world.replies[sent:]] == [False, True]


async def test_answers_that_an_earlier_version_stored_become_searchable_and_go_with_their_asker(world):
    def indexed(db):
        return [each.text for each in entries.of_parent(db, staff_replies.COLLECTION, "sim:ada")]

    def forget(db):
        db.run(staff_replies.staff_replies.delete())
        entries.remove_parent(db, staff_replies.COLLECTION, "sim:ada")

    await world.ada.asks("When does the shuttle bus leave?")
    await world.hana.asks("/answer 1 At 7:40.")
    await world.store.write(forget)
    await world.restart()
    assert await world.store.read(indexed) == ["At 7:40."]
    assert await world.store.read(searching.unindexed_answers) == []

    await world.erase("sim:ada")
    assert await world.store.read(indexed) == []
