import json

import pytest

from tests.support.linking import link
from tests.support.process import Product
from tests.support.stored import bytes_in, stored_bytes
from yizhan.core.events import Attachment
from yizhan.core.readers import OPERATOR, person_audience
from yizhan.db.tables import blobs, key_value
from yizhan.media import tables as media
from yizhan.plugins.drafts.personal_accounts import OWNER_WROTE
from yizhan.search.query import Query
from yizhan.search.tables import entries

WORDS = ("quokka", "wombat", "numbat", "axolotl", "pangolin", "narwhal", "okapi", "tapir", "gharial", "markhor")


async def words_in(world):
    data = (await stored_bytes(world)).lower()
    return {word for word in WORDS if word.encode() in data}


@pytest.fixture
async def world(start_world):
    world = await start_world(model=True)
    world.model.default = lambda request: "About " + request.user_text.rpartition("\n")[2][:40]
    await link(world.ada, world.person("ada2"))
    await world.ada.asks("/name Quokka")
    await world.ada.asks("describe a wombat " + "at great length " * 900 + "wombat")
    await world.ada.asks("/rename numbat")
    await world.person("ada2").asks("remind me tomorrow at 9am to feed the axolotl")
    await world.ada.asks("spent 35 on pangolin lunch")
    await world.ada.asks("read this", attachments=(await world.attachment("file", b"the narwhal file", "a.txt"),))
    await world.ada.asks("an okapi walked by", group="team", mentioned=False, sender_name="Gharial")
    await world.bo.asks("where was that?", group="team", quoted="an okapi walked by")
    await world.ada.asks("is a tapir a pig?", group="team")
    await world.bo.asks("describe a heron")
    note = entries.NewEntry("", "", "markhor", person_audience("sim:ada"), 0)
    await world.store.write(entries.add, "notes", "any", [note])
    await world.advance(hours=1)
    await world.space.index.catch_up()
    return world


async def test_an_export_holds_all_of_theirs_and_nothing_of_others(world):
    await world.ada.asks("/export", group="team")

    (file,) = world.files("ada")
    held, text = json.loads(file.data), file.data.decode()
    assert not world.files("team")
    assert [account["identity"] for account in held["accounts"]] == ["sim:ada", "sim:ada2"]
    assert all(word in text for word in ("wombat", "numbat", "okapi"))
    assert "axolotl" in str(held["reminders"]) and "pangolin" in str(held["ledger"])
    assert "heron" not in text and "where was that" not in text


async def test_erasing_leaves_none_of_their_words_in_any_file(world):
    await world.ada.asks("/export")
    assert "To go ahead" in await world.ada.asks("/erase confirm")
    assert await words_in(world) == set(WORDS)
    await world.ada.says("one more wombat")

    confirmation = await world.ada.says("/erase confirm")
    await world.advance(5)

    assert "I have erased" in world.ada.received[-1]
    assert await words_in(world) == set()
    assert not await world.space.index.search(Query("markhor okapi", ("notes", "history"), OPERATOR, 5))
    assert await world.ada.asks(confirmation.text, id=confirmation.id) == ""

    await world.bo.asks("and its legs?")
    assert "heron" in world.model.requests[-1].text
    sent = len(world.replies)
    await world.advance(days=2)
    assert len(world.replies) == sent
    assert await words_in(world) == set() and not await world.dead_letters()


async def test_an_answer_under_way_in_a_group_does_not_bring_their_words_back(start_world):
    world = await start_world(model=True)
    world.model.default = "Noted."
    await world.ada.asks("an okapi walked by", group="team", mentioned=False)
    await world.ada.asks("/erase")
    world.model.hold()
    world.in_background(world.bo.asks("what did I miss?", group="team"))
    assert "okapi" in (await world.model.wait_for_request()).text

    await world.ada.says("/erase confirm")
    await world.until(lambda: len(world.model.requests) == 2)
    world.model.release()
    await world.until(lambda: world.received("team"))
    await world.settle()

    assert await words_in(world) == set()


async def test_a_question_handed_to_staff_is_erased_from_their_chat_too(start_world):
    world = await start_world(config={"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}})
    await world.ada.asks("may I bring my quokka to the office?")
    await world.ada.asks("may I bring a wombat to the party?", group="team")
    assert "quokka" in world.hana.received[0] and "wombat" in world.hana.received[1]
    await world.hana.asks("/answer 1 Only with your tapir.")
    await world.hana.asks("/share 1 everyone")
    await world.hana.asks("/pending")
    await world.advance(hours=1)

    await world.ada.asks("/erase")
    await world.ada.asks("/erase confirm")

    assert await words_in(world) == set()


async def test_the_text_of_a_downloaded_file_goes_too(start_world):
    world = await start_world()
    await world.ada.says("", attachments=(Attachment("image", "platform-ref"),), backlog=True)
    await world.store.write(media.put, "digest", "ocr", "narwhal", world.clock.now())
    await world.ada.asks("/erase")
    await world.ada.asks("/erase 确认")
    assert await words_in(world) == set()


async def test_a_deleted_conversation_takes_its_files_but_not_one_that_another_person_sent_too(start_world):
    world = await start_world()
    own, shared = [await world.attachment("file", data, "a.txt") for data in (b"narwhal", b"okapi")]
    await world.ada.asks("read these", attachments=(own, shared))
    await world.bo.asks("read this", attachments=(shared,))

    await world.ada.asks("/delete 1")
    await world.advance(minutes=2)

    assert [await world.store.read(blobs.get, file.ref) for file in (own, shared)] == [None, b"okapi"]


async def test_erasing_takes_files_and_exports_that_no_message_refers_to_any_more(start_world):
    world = await start_world(config={"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}})
    await world.attachment("file", b"a tapir, left by an older version")
    await world.ada.asks("may I bring my quokka to the office?")
    await world.hana.asks("/export")
    await world.advance(hours=2)
    await world.ada.asks("read this", attachments=(await world.attachment("file", b"the narwhal file", "a.txt"),))

    for text in ("/export", "/delete 1", "/erase", "/erase confirm"):
        await world.ada.asks(text)

    assert await words_in(world) == set()


async def test_forgetting_and_erasing_in_the_terminal_need_no_server(product):
    await product.call(
        "chat", stdin="remember that my pet is a quokka\nI like wombats\nwhat is my pet?\n/forget my pet\n"
    )
    assert b"quokka" not in bytes_in(product.home) and b"wombat" in bytes_in(product.home)
    await product.call("backup")

    assert "I have erased" in (await product.call("chat", stdin="/erase\n/erase confirm\n")).out
    assert b"wombat" not in bytes_in(product.home)


async def test_the_operator_exports_and_erases_while_the_server_runs(start_world):
    world = await start_world()
    await world.ada.asks("spent 35 on pangolin lunch")
    product = Product(world.home.path)
    product.configure(**world.config)

    assert "pangolin" in (await product.call("person", "export", "sim:ada")).out
    assert (await product.call("person", "erase", "sim:ada", stdin="n\n")).code == 1
    assert "Erased sim:ada" in (await product.call("person", "erase", "sim:ada", "--yes")).out
    assert await words_in(world) == set()


async def test_erasing_takes_a_person_out_of_their_channels_notes_and_leaves_the_rest(world):
    theirs = {"context:a=1": "t", "reply:a=1:7": "hi", "@bot direct a%3D1": "!r", "direct:c": "a=1"}
    theirs["room:c"] = '{"partner": "a=1"}'
    kept = {"context:a=12": "t", "direct:d": "a=12", "login": '{"token": "t", "user": "a=1"}'}
    shared = {"sync": '{"since": "s", "locked": [{"sender": "a=1"}, {"sender": "bo"}]}'}
    for channel in ("sim", "other"):
        await world.space.intake.accept(channel, [], theirs | kept | shared)
    await world.store.write(key_value.put, OWNER_WROTE, "sim:a=1", "1.0")
    for text in ("/erase", "/erase confirm"):
        await world.person("a=1").asks(text)
    await world.settle()

    notes = await world.store.read(lambda db: db.all(key_value.notes.select()))
    left = {owner: {each.name: each.value for each in notes if each.owner == owner} for owner, _, _ in notes}
    assert left["channel:sim"] == kept | {"sync": '{"since": "s", "locked": [{"sender": "bo"}]}'}
    assert left["channel:other"] == theirs | kept | shared
    assert OWNER_WROTE not in left
