import pytest

from yizhan.core.readers import OPERATOR
from yizhan.pipeline.tables import conversations, messages
from yizhan.search.query import Query


@pytest.fixture
async def world(start_world):
    world = await start_world(model=True, config={"people": {"owners": ["sim:hana"]}})
    world.model.default = "Noted."
    return world


async def prompt_for(world, text):
    await world.ada.asks(text)
    return world.model.requests[-1].text


async def test_each_conversation_has_a_prompt_of_its_own(world):
    await world.ada.asks("plan a trip to Lisbon")
    assert "2" in await world.ada.asks("/new")
    fresh = await prompt_for(world, "draft a toast")
    assert "Lisbon" not in fresh and "new conversation" not in fresh

    await world.ada.asks("/rename *Wedding*")
    await world.restart()
    listed = (await world.ada.asks("/history")).splitlines()
    assert "2 *Wedding*" in listed[0] and "(current)" in listed[0] and "1 plan a trip to Lisbon" in listed[1]

    assert "Lisbon" in await world.ada.asks("/switch 1")
    back = await prompt_for(world, "which month?")
    assert "Lisbon" in back and "toast" not in back


async def test_a_branch_goes_on_from_its_parent_and_leaves_it_alone(world):
    await world.ada.asks("plan a trip to Lisbon")
    await world.ada.asks("/branch By train")
    assert "Lisbon" in await prompt_for(world, "go by rail")
    await world.ada.asks("/switch 1")
    assert "rail" not in await prompt_for(world, "go by air")

    shown = await world.store.read(conversations.messages_of, "sim:ada", 2, 50)
    assert [m.text for m in shown if m.role == "user"] == ["plan a trip to Lisbon", "/branch By train", "go by rail"]
    older = await world.store.read(conversations.messages_of, "sim:ada", 2, 2, before=shown[3].id)
    assert older == shown[1:3]


async def test_a_deleted_conversation_stays_in_its_copy_and_is_not_answered_again(world):
    event = await world.ada.says("plan a trip to Lisbon")
    await world.advance(5)
    await world.ada.asks("/branch")
    await world.ada.asks("go by rail")

    await world.ada.asks("/switch 1")
    await world.ada.asks("go by air")

    assert "stays in them: 2" in await world.ada.asks("/delete 1")

    await world.ada.asks("/switch 2")
    after = await prompt_for(world, "where to?")
    assert "Lisbon" in after and "rail" in after and "by air" not in after
    assert "no conversation 1" in await world.ada.asks("/switch 1")
    assert await world.ada.asks(event.text, id=event.id) == ""


async def test_copies_of_copies_keep_what_they_showed_whichever_goes_first(world):
    async def shown(number):
        said = await world.store.read(conversations.messages_of, "sim:ada", number, 50)
        return "".join(m.text for m in said if m.role == "user" and len(m.text) == 1)

    for text in ("a", "/branch", "b", "/branch", "c", "/switch 1", "d", "/branch", "e", "/switch 1", "f"):
        await world.ada.asks(text)
    expected = {1: "adf", 2: "ab", 3: "abc", 4: "ade"}

    for number in (1, 4, 2, 3):
        assert {each: await shown(each) for each in expected} == expected
        await world.ada.asks(f"/delete {number}")
        del expected[number]
        left = {m.text for m in await world.store.read(messages.latest, "sim:ada", 99) if len(m.text) == 1}
        assert left == set("".join(expected.values()))


async def test_deleting_the_current_conversation_starts_another(world):
    await world.ada.asks("plan a trip to Lisbon")
    assert "number 1" in await world.ada.asks("/delete")
    await world.ada.asks("/delete 1")
    assert "Lisbon" not in await prompt_for(world, "where to?")
    assert [each.number for each in await world.store.read(conversations.of_chat, "sim:ada")] == [2]


async def test_only_an_owner_deletes_in_a_group(world):
    await world.ada.asks("plan the offsite", group="team")
    assert "Only an owner" in await world.bo.asks("/delete 1", group="team")
    assert "deleted" in await world.hana.asks("/delete 1", group="team")


async def test_a_long_list_is_paged_and_odd_numbers_are_explained(world):
    for _ in range(16):
        await world.store.write(conversations.start, "sim:ada", world.clock.now())
    assert "/history 2" in await world.ada.asks("/history")
    assert len([line for line in (await world.ada.asks("/history 2")).splitlines() if "2026" in line]) == 2
    for odd in ("-1", "x", "9" * 30, "²"):
        assert "number from /history" in await world.ada.asks(f"/switch {odd}")


async def test_a_deleted_conversation_leaves_search_and_memory(world):
    async def found():
        hits = await world.space.index.search(Query("Lisbon toast", ("history", "facts", "summaries"), OPERATOR, 9))
        return " ".join(hit.entry.text for hit in hits)

    for text in ("I live in Lisbon", "/new", "draft a wedding toast"):
        await world.ada.asks(text)
    await world.advance(hours=1)
    assert "Lisbon" in await found()

    await world.ada.asks("/delete 1")
    await world.advance(hours=1)

    assert "Lisbon" not in await found() and "toast" in await found()
