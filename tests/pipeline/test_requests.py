"""Everyday requests, whichever plugin reads them: whole messages, questions, quoted confirmations and undo."""

import pytest

from yizhan.pipeline.tables import changes
from yizhan.plugins.ledger import tables as ledger
from yizhan.plugins.memory.tables import facts
from yizhan.plugins.reminders import repository

ADA = frozenset({"sim:ada"})


@pytest.fixture
async def world(start_world):
    return await start_world()


async def stored(world):
    """Every amount, reminder and current fact."""

    def read(db):
        amounts = [str(entry.amount) for entry in reversed(ledger.latest(db, ADA, 100))]
        known = [fact.text for fact in facts.of_people(db, ADA) if fact.until is None]
        return [*amounts, *(each.text for each in repository.pending(db, ADA)), *known]

    return await world.store.read(read)


def rings(world):
    return sum(text.startswith("⏰") for text in world.ada.received)


async def test_one_message_may_hold_an_expense_a_reminder_and_a_fact_and_is_undone_whole(world):
    await world.ada.asks("午饭35，明天9点提醒我报销，记住我的车位是B12")
    assert await stored(world) == ["35", "报销", "我的车位是B12"]
    await world.ada.asks("撤销")
    assert await stored(world) == []


@pytest.mark.parametrize(("answer", "kept"), [("yes", ["cook"]), ("no", []), ("what?", [])])
async def test_with_a_clause_unread_it_asks_and_stores_nothing(world, answer, kept):
    asked = await world.ada.asks("remind me at 8pm to cook. And what is the wifi password?")
    assert "20:00 · cook" in asked and "wifi password" in asked
    assert await stored(world) == []
    await world.ada.asks(answer)
    assert await stored(world) == kept


async def test_a_model_reads_what_the_grammar_read_only_in_part(start_world):
    world = await start_world(model=True)
    world.model.will_say("Which is it?")
    assert await world.ada.asks("remind me at 8pm to cook. And what is the wifi password?") == "Which is it?"
    assert "Recorded" in await world.ada.asks("lunch 12")
    assert (await stored(world), len(world.model.requests)) == (["12"], 1)


@pytest.mark.parametrize(
    "text",
    [
        "帮我翻译：明天下午3点提醒我开会",
        "外卖到了，取件码3306",
        "translate: remember that I like tea",
    ],
)
async def test_a_quoted_request_or_a_code_stores_nothing(world, text):
    await world.ada.asks(text)
    assert await stored(world) == []


async def test_a_quoted_confirmation_is_what_is_corrected_or_undone(world):
    lunch, reminder = await world.ada.asks("午饭35"), await world.ada.asks("明天下午3点提醒我开会")
    await world.ada.asks("打车20")
    await world.ada.asks("改成53", quoted=lunch)
    await world.ada.asks("撤销", quoted=reminder)
    assert await stored(world) == ["53", "20"]


async def test_nobody_changes_what_another_persons_confirmation_says(world):
    confirmation = await world.ada.asks("remind me at 5pm to leave", group="team")
    for text in ("undo", "cancel this", "make it 6pm"):
        await world.bo.asks(text, group="team", quoted=confirmation)
    assert "17:00 · leave" in await world.ada.asks("/reminders")


@pytest.mark.parametrize(
    ("change", "by_day"),
    [
        ("cancel tomorrow's pills reminder", [0, 1, 1]),
        ("pause it until Thursday", [0, 0, 1]),
        ("stop it after Wednesday", [1, 1, 0]),
        ("cancel the pills reminder", [0, 0, 0]),
        ("cancel the pills reminder except Mondays", [1, 1, 1]),
    ],
)
async def test_a_change_hits_the_rings_that_it_names(world, change, by_day):
    await world.ada.asks("remind me every day at 8am to take pills")
    await world.ada.asks(change)
    for expected in by_day:
        before = rings(world)
        await world.advance(days=1)
        assert rings(world) - before == expected


@pytest.mark.parametrize(
    ("change", "later"), [("周末改成10点", "03-07 周六 10:00"), ("从周四起改成9点", "03-05 周四 09:00")]
)
async def test_a_part_of_a_series_gets_another_time(world, change, later):
    for text in ("每天早上8点提醒我吃药", change, "是"):
        await world.ada.asks(text)
    listed = await world.ada.asks("/reminders")
    assert "03-03 周二 08:00" in listed and later in listed


async def test_a_day_that_is_said_after_a_list_moves_nothing(world):
    for text in ("remind me tomorrow at 3pm to call Bo", "list my reminders", "Friday"):
        await world.ada.asks(text)
    assert "03-03 Tuesday 15:00" in await world.ada.asks("/reminders")


async def test_one_ring_is_moved_and_a_cancellation_is_undone(world):
    await world.ada.asks("每天早上8点提醒我吃药")
    await world.ada.asks("明天的吃药提醒改到9点")
    await world.ada.asks("取消所有提醒")
    await world.ada.asks("撤销")
    listed = await world.ada.asks("/reminders")
    assert "03-03 周二 09:00" in listed and "03-04 周三 08:00" in listed


@pytest.mark.parametrize(
    ("first", "then", "now"),
    [
        ("remember that my locker is number 214", "remember that my locker is number 318", ["my locker is number 318"]),
        ("remember that my locker is number 214", "no, 318", ["my locker is number 318"]),
        ("I'm allergic to nuts", "I'm not allergic to nuts", ["I'm not allergic to nuts"]),
        ("记住我的车位是B12", "车位换成C7了", ["我的车位是C7"]),
        ("记一下，护照在书房", "护照放到保险柜了", ["护照在保险柜"]),
        ("remember my car is red", "remember my car is a Toyota", ["my car is red", "my car is a Toyota"]),
    ],
)
async def test_a_corrected_fact_supersedes_the_old_one_until_that_is_undone(world, first, then, now):
    await world.ada.asks(first)
    before = await stored(world)
    await world.ada.asks(then)
    assert await stored(world) == now
    await world.ada.asks("undo")
    assert await stored(world) == before


async def test_a_complaint_corrects_no_fact_and_the_log_of_changes_holds_none_of_its_words(world):
    await world.ada.asks("remember the wifi password is hunter2")
    await world.ada.asks("the wifi password is wrong")
    assert await stored(world) == ["the wifi password is hunter2"]
    await world.ada.asks("the wifi password changed to tiger9")
    log = str(await world.store.read(changes.export, ADA))
    assert "memory" in log and "hunter" not in log and "tiger" not in log


async def test_erasing_a_person_takes_the_log_of_their_changes(world):
    await world.ada.asks("lunch 12")
    await world.ada.asks("delete that")
    await world.erase("sim:ada")
    assert await world.store.read(changes.export, ADA) == []


async def test_a_zone_that_is_said_in_words_holds_for_later_reminders(world):
    await world.ada.asks("my timezone is Europe/London")
    await world.ada.asks("remind me today at 9am to call Mum")
    assert await stored(world) == ["call Mum"]
    await world.advance(hours=7.1)
    assert rings(world) == 1


async def test_a_lunar_date_comes_round_by_the_lunar_calendar(world):
    assert "2026-09-25" in await world.ada.asks("每年农历八月十五晚上8点提醒我赏月")
    await world.restart(down_for=210 * 86400)
    await world.settle()
    assert "2027-09-15" in await world.ada.asks("/reminders")


async def test_the_time_in_another_place_is_told(world):
    assert "11:00 on 2026-03-02" in await world.ada.asks("what time is it in Tokyo")
    assert "2026-03-01 21:00" in await world.ada.asks("纽约现在几点？")
