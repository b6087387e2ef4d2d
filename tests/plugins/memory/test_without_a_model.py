import re

import pytest

from yizhan.core.events import Event
from yizhan.search.tables import entries


async def test_a_correction_supersedes_and_the_old_value_stays_as_dated_history(world):
    await world.ada.asks("I live in Beijing")
    await world.advance(days=3)
    await world.ada.asks("I moved to Hangzhou")

    answer = await world.ada.asks("where do I live?")
    current, past = (await world.ada.asks("what do you know about me?")).split("No longer so")

    assert "Hangzhou" in answer and "Beijing" not in answer
    assert "Hangzhou" in current and "Beijing" not in current
    assert "Beijing (until 2026-03-05)" in past


async def test_notes_are_kept_answered_and_forgotten_in_chinese(world):
    assert "记住了" in await world.ada.asks("记住：我的车位是B12")
    await world.ada.asks("我叫李雷，住在北京")

    assert "B12" in await world.ada.asks("我的车位是多少？")
    assert "已忘记" in await world.ada.asks("忘掉我的车位")
    listed = await world.ada.asks("你知道我什么")
    assert "B12" not in listed and "李雷" in listed and "北京" in listed


async def test_a_question_that_memory_cannot_answer_goes_on_to_the_documents(world):
    await world.add_document("leave.md", "# Leave\nYour annual leave allowance is 12 days.")
    await world.ada.asks("I like annual leave")
    await world.ada.asks("remember that my locker code is 4417")

    assert "12 days" in await world.ada.asks("what is my annual leave allowance?")
    assert "4417" in await world.ada.asks("what's my locker code?")
    assert "4417" not in await world.bo.asks("what's my locker code?")


async def test_a_note_is_found_and_forgotten_by_the_name_that_it_was_given(world):
    await world.ada.asks("remember that my salary is 5000")
    await world.ada.asks("the coffee on floor two is better")
    await world.advance(days=1)

    assert "5000" in await world.ada.asks("what is my salary?")
    assert "floor two" in await world.ada.asks("what did I say about coffee?")
    assert "floor two" in await world.ada.asks("what did I say yesterday?")
    await world.ada.asks("forget my salary")
    assert "5000" not in await world.ada.asks("/memory search salary")


async def test_a_deleted_conversation_takes_what_was_drawn_from_it(world):
    for said in ("I live in Oslo", "/new", "I like jazz"):
        await world.ada.asks(said)
    await world.advance(minutes=10)

    await world.ada.asks("/delete 1")

    left = await world.store.read(entries.get_many, range(100))
    assert [entry.text for entry in left.values()] == ["I like jazz"] * 2


async def test_an_answer_can_need_two_facts_that_share_a_name(world):
    await world.ada.asks("My sister is Mia")
    await world.ada.asks("remember that Mia works at Initech")
    assert "Initech" in await world.ada.asks("where does my sister work?")


async def test_a_group_hears_only_what_it_was_told(world):
    await world.ada.asks("I live in Beijing")
    await world.ada.asks("remember that the offsite is on May 3", group="team")

    await world.ada.asks("where do I live?", group="team")
    await world.ada.asks("what do you know about me?", group="team")

    assert "Beijing" not in " ".join(world.received("team"))
    assert all("Beijing" in reply for reply in world.ada.received[-2:])
    assert "May 3" in await world.bo.asks("when is the offsite?", group="team")
    assert "May 3" not in await world.bo.asks("when is the offsite?", group="other")


async def test_the_profile_is_edited_as_markdown(world):
    await world.ada.asks("My name is Ada. I live in Beijing")
    await world.ada.asks("/memory profile\n# Me\n- My name is Ada\n- I live in Oslo\n* Answer in \\*short\\* lines")

    shown = await world.ada.asks("/memory profile")

    assert "Ada" in shown and "Oslo" in shown and "*short*" in shown and "Beijing" not in shown
    assert "Oslo" in await world.ada.asks("where do I live")
    assert "Shorten it" in await world.ada.asks("/memory profile " + "word " * 400)


async def test_forgetting_everything_is_confirmed_first(world):
    await world.ada.asks("I like jazz")
    await world.bo.asks("I like opera")
    assert "yes" in await world.ada.asks("forget everything about me")
    await world.ada.asks("no")
    assert "jazz" in await world.ada.asks("/memory")

    await world.ada.asks("forget everything")
    await world.ada.asks("yes")

    assert "jazz" not in await world.ada.asks("/memory")
    assert "opera" in await world.bo.asks("/memory")


async def test_history_follows_edits_and_recalls_and_leaves_out_commands(world):
    edited = await world.ada.says("the launch codename is heron")
    await world.advance(5)
    recalled = await world.ada.says("I live in Oslo")
    await world.advance(5)
    await world.ada.asks("/help heron")
    await world.advance(minutes=4)
    assert await world.store.read(entries.of_parent, "history", "sim:ada") == []
    await world.advance(minutes=2)
    assert "heron" in await world.ada.asks("/memory search codename")

    await world.ada.says("the launch codename is egret", id=edited.id, kind="edit")
    await world.ada.says("", id=recalled.id, kind="recall")

    kept = await world.store.read(entries.of_parent, "history", "sim:ada")
    assert [entry.text for entry in kept] == ["the launch codename is egret"]
    assert "Oslo" not in await world.ada.asks("/memory")


async def test_someone_who_is_shut_out_is_not_remembered(start_world):
    world = await start_world()
    await world.space.intake.accept("elsewhere", [Event("1", "eve", "I live in Oslo")])
    await world.advance(minutes=10)

    assert (await world.last_trace()).verdict == "ignored"
    assert await world.store.read(entries.heads) == {}


async def test_the_graph_shows_markup_as_text(world):
    await world.ada.asks('remember that my dog is </title><script>alert("x")</script>', sender_name="<img src=x>")
    await world.ada.asks("/memory graph", sender_name="<img src=x>")

    page = world.files("ada")[0].data.decode()

    assert "&lt;script&gt;" in page and "&lt;img" in page
    assert not re.search("<script|<img|https?:", page)


async def test_erasing_takes_a_person_out_of_memory_and_leaves_the_others(world):
    await world.ada.asks("I like jazz")
    await world.ada.asks("I live in Oslo", group="team")
    await world.bo.asks("I live in Rome", group="team")
    await world.advance(minutes=10)
    assert len((await world.export("sim:ada"))["memory"]["facts"]) == 2

    await world.erase("sim:ada")

    left = await world.store.read(entries.get_many, range(100))
    assert [entry.text for entry in left.values()] == ["I live in Rome"] * 2


async def test_it_says_that_it_was_not_told_only_when_it_holds_nothing(world):
    assert "没有告诉过我" in await world.ada.asks("我住哪")
    await world.ada.asks("记住我的窝在徐汇")
    assert "没有告诉过我" not in await world.ada.asks("我住哪")
    await world.ada.asks("记住我现在住在徐汇")
    assert "住在徐汇" in await world.ada.asks("我住哪")


async def test_the_request_to_remember_may_come_last(world):
    assert "记住了" in await world.ada.asks("我的车牌号是沪A12345，帮我记着")
    assert "沪A12345" in await world.ada.asks("我的车牌号是多少")


@pytest.mark.parametrize(
    ("chat", "answer"),
    [
        (["remember my blood type is AB", "tell me my blood type"], "is AB"),
        (["remember my manager is Priya", "remind me who my manager is"], "Priya"),
        (["remember I take 20mg of iron", "how much iron do I take?"], "20mg"),
        (["remember my desk is 4B", "no sorry, it's 4C", "my desk?"], "desk is 4C"),
        (["remember my code is 12", "wait 5min", "what is my code?"], "code is 12"),
        (["记住我儿子叫乐乐", "我儿子叫啥"], "乐乐"),
        (["记一下车停在B3区", "我的车停在哪里"], "B3区"),
    ],
)
async def test_a_fact_is_asked_for_in_everyday_words(world, chat, answer):
    assert answer in [await world.ada.asks(text) for text in chat][-1]
