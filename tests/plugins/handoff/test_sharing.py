"""A member of staff's answer is its asker's alone, until a person shares it."""

import pytest

from yizhan.approvals import tables as approvals
from yizhan.plugins.handoff.tables import saved_answers
from yizhan.privacy import kernel_rows as personal

STAFFED = {
    "people": {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana", "sim:hal"], "sales": ["sim:bo"]}},
    "handoff": {"to": "hr"},
    "chat": {"merge_window": 0},
}
GYM = "What are the opening hours of the gym?"


@pytest.fixture
async def world(start_world):
    return await start_world(config=STAFFED)


@pytest.mark.parametrize(
    ("question", "answer", "private"),
    [
        ("Has the background check finished?", "It flagged the 2019 conviction.", "conviction"),
        ("体检报告出来了吗？", "出来了，血糖偏高。", "血糖"),
        (GYM, "From six until ten.", "six"),
    ],
)
@pytest.mark.parametrize("group", [None, "all"])
async def test_whatever_its_words_an_answer_reaches_only_its_asker(world, question, answer, private, group):
    await world.ada.asks(question, group=group)
    await world.bo.asks(question, group=group)
    await world.hana.asks(f"/answer 1 {answer}")
    await world.person("cy").asks(question)
    assert {reply.chat for reply in world.replies if private in reply.text} <= {"ada", "hana"}
    assert private in world.ada.received[-1]


async def test_the_earlier_answer_is_offered_to_its_author_and_shared_in_one_step(world):
    await world.ada.asks(GYM)
    await world.hana.asks("/answer 1 From six until ten.")
    await world.bo.asks("gym opening hours?")
    await world.person("cy").asks("Who repairs the coffee machine?")
    assert [("six" in text) for text in world.hana.received if "/share 2 everyone" in text] == [True]
    assert "/share 3" not in "".join(world.hana.received)

    assert "No answer" in await world.person("hal").asks("/share 2 everyone")
    assert "nothing has changed" in await world.hana.asks("/share 2 hr")
    assert "six" not in "".join(world.received("hal") + world.bo.received)
    await world.hana.asks("/share 2 everyone")
    assert "six" in world.bo.received[-1]
    assert "six" in await world.person("di").asks(GYM)
    assert len(await world.store.read(saved_answers.page)) == 1
    assert [each.number for each in await world.store.read(approvals.page, "pending")] == [3]


async def test_sharing_with_a_group_answers_only_its_members_and_never_in_front_of_others(world):
    for asker in (world.ada, world.bo, world.person("cy")):
        await asker.asks(GYM, group="all")
    await world.hana.asks("/answer 1 From six until ten.")
    await world.hana.asks("/share 1 sales")
    assert {reply.chat for reply in world.replies if "six" in reply.text} == {"ada", "bo"}
    assert [each.asker for each in await world.store.read(approvals.page, "pending")] == ["sim:cy"]


async def test_erasing_the_first_asker_takes_the_offer_with_it(world):
    await world.ada.asks(GYM)
    await world.hana.asks("/answer 1 From six until ten.")
    await world.bo.asks(GYM)
    assert await world.store.read(personal.replies_holding, ["/share 2 everyone"])
    await world.ada.asks("/erase")
    await world.ada.asks("/erase confirm")
    assert await world.store.read(personal.replies_holding, ["From six until ten"]) == []
    assert "No answer" in await world.hana.asks("/share 2 everyone")
