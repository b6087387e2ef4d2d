import pytest

from tests.support.stored import stored_bytes
from yizhan.pipeline.tables import messages
from yizhan.plugins.memory.tables import facts


@pytest.fixture
async def world(start_world):
    return await start_world()


async def tell(world, *texts):
    return [await world.ada.asks(text) for text in texts][-1]


async def known(world):
    return [fact.text for fact in await world.store.read(facts.of_people, ["sim:ada"])]


async def said(world):
    return [m.text for m in await world.store.read(messages.latest, "sim:ada", 200) if m.role == "user" and m.text]


@pytest.mark.parametrize(
    ("meant", "other", "request_"),
    [
        ("I like tea", "I like green tea", "forget that I like tea"),
        ("I like green tea", "I like tea", "/forget I like green tea"),
        ("I love jazz", "I like jazz piano", "please forget that I like jazz"),
        ("我喜欢喝茶", "我喜欢喝绿茶", "忘掉我喜欢喝茶"),
    ],
)
async def test_a_statement_takes_its_own_fact_and_no_wider_one(world, meant, other, request_):
    await tell(world, meant, other, meant, "/memory", request_)

    assert await known(world) == [other]
    assert await said(world) == [other, "/memory"]
    assert meant not in str(await world.store.read(messages.latest, "sim:ada", 50))


async def test_a_message_that_only_has_the_word_stays_until_it_is_chosen(world):
    reply = await tell(world, "coffee 18", "I like coffee", "coffee 25", "forget that I like coffee")
    assert "which I kept: 2" in reply
    assert await said(world) == ["coffee 18", "coffee 25"]

    assert "2. coffee 18" in await tell(world, "list")
    await tell(world, "2")

    assert [text for text in await said(world) if "coffee" in text] == ["coffee 25"]


async def test_several_matches_are_listed_and_only_the_chosen_go(world):
    listed = await tell(world, "I like tea", "I like green tea", "I hate mint tea", "/forget tea")
    assert "1. I like tea\n2. I like green tea\n3. I hate mint tea" in listed
    assert "from 1 to 3" in await tell(world, "7")
    assert "from 1 to 3" in await tell(world, "yes")
    assert len(await known(world)) == 3

    await tell(world, "1 and 3")

    assert await known(world) == ["I like green tea"]
    assert b"mint" not in await stored_bytes(world)


@pytest.mark.parametrize(("answer", "left"), [("no", 1), ("what time is it?", 1), ("yes", 0)])
async def test_a_near_match_is_shown_first(world, answer, left):
    assert "Do you mean this?" in await tell(world, "I like green tea", "forget that I like tea")
    await tell(world, answer)
    assert len(await known(world)) == left


@pytest.mark.parametrize("note", ["Sam's birthday is 3 May", "my birthday wish is a bike", "buy Sam a birthday cake"])
async def test_something_of_mine_is_not_taken_for_another_thing_with_its_name(world, note):
    assert "Do you mean this?" in await tell(world, f"remember that {note}", "/forget my birthday")
    assert await known(world) == [note]


async def test_a_fact_goes_with_its_earlier_values(world):
    assert "Facts removed: 2" in await tell(world, "I live in Oslo", "I moved to Bergen", "forget where I live")


async def test_forgotten_words_leave_the_disk_with_their_files_and_exports(world):
    filler = "The meeting went on. " * 600
    await tell(world, "remember that my safe code is zq914", "/export", "/memory graph")
    file = await world.attachment("file", b"a scan of kx772", "a.txt")
    await world.ada.asks(f"{filler}The alarm word is kx772. {filler}", attachments=(file,))
    await world.advance(minutes=10)
    await world.space.index.catch_up()

    await tell(world, "/forget safe code", "/forget alarm word")
    await world.advance(minutes=11)

    data = await stored_bytes(world)
    assert b"zq914" not in data and b"kx772" not in data


async def test_the_operator_picks_among_several(world, product):
    await tell(world, "I like tea", "I like green tea")
    forget = ("--home", world.home.path, "memory", "forget", "sim:ada", "tea", "--yes")

    unsure = await product.call(*forget)
    assert unsure.code == 1 and "2. I like green tea" in unsure.out
    await product.call(*forget, "--pick", "2")

    assert await known(world) == ["I like tea"]


@pytest.mark.parametrize(
    ("told", "request_"),
    [
        ("I live in Oslo", "forget about Oslo for now"),
        ("remember that Sam's birthday is May 3", "forget Sam"),
        ("remember that my email password is tulip88", "forget email password"),
        ("我喜欢吃芒果", "忘了芒果吧"),
        ("记住我的车位是B12", "忘记我的车位"),
        ("remember that my dentist is Dr Wu", "forget the dentist thing"),
        ("remember my shoe size is 42", "delete my shoe size"),
        ("记住我对花生过敏", "把我对花生过敏这条删掉"),
        ("记一下我的工号是8821", "忘记工号"),
    ],
)
async def test_words_that_may_ask_for_no_deletion_need_a_yes(world, told, request_):
    await tell(world, told, request_)
    assert len(await known(world)) == 1
    await tell(world, "yes")
    assert await known(world) == []


async def test_deleting_what_is_no_fact_is_not_forgetting(world):
    await tell(world, "the old branch is stale", "delete the old branch")
    assert await said(world) == ["the old branch is stale", "delete the old branch"]


async def test_a_forgotten_fact_was_never_told(world):
    assert "not told me" in await tell(world, "remember my locker is 214", "forget my locker", "what is my locker?")


@pytest.mark.parametrize("text", ["don't forget my locker code", "remember that my code is 12, no wait don't"])
async def test_a_note_that_says_nothing_or_is_taken_back_is_not_kept_unasked(world, text):
    assert "Shall I" in await tell(world, text)
    assert await known(world) == []


async def test_another_persons_birthday_does_not_answer_for_ones_own(world):
    assert "5月3日" not in await tell(world, "记住我妈的生日是5月3日", "我的生日是哪天")
    assert "5月3日" in await tell(world, "我妈的生日是哪天")
