import csv
import io
from datetime import date
from decimal import Decimal

import pytest
from openpyxl import load_workbook

from tests.support.linking import link
from yizhan.plugins.ledger import tables as ledger

ADA = frozenset({"sim:ada"})


@pytest.fixture
async def world(start_world):
    return await start_world()


async def amounts(world):
    return [entry.amount for entry in await world.store.read(ledger.between, ADA, date.min, date.max)]


async def test_totals_are_exact_and_keep_currencies_and_income_apart(world):
    await world.ada.asks("咖啡0.1元，打车0.2元，午饭20美元，工资到账9000")
    await world.ada.asks("昨天晚饭88")
    total = await world.ada.asks("今天花了多少")
    assert "支出 0.30 CNY + 20.00 USD" in total
    assert "9,000" not in total
    assert "88.10 CNY + 20.00 USD" in await world.ada.asks("这个月餐饮花了多少")
    assert "9,000.00" in await world.ada.asks("本月收入")


async def test_undo_walks_back_through_deletions_corrections_and_entries(world):
    for text in ("lunch 12, taxi 27", "change taxi to 32", "how much did I spend today", "delete the lunch"):
        await world.ada.asks(text)
    for expected in ([32], [12, 32], [12, 27], [], []):
        assert await amounts(world) == expected
        await world.ada.asks("undo")


async def test_an_undo_out_of_the_blue_and_a_doubtful_number_are_confirmed(world):
    await world.ada.asks("bus 142")
    assert await amounts(world) == []
    await world.ada.asks("2")
    await world.advance(hours=1)
    assert "Shall I do this" in await world.ada.asks("undo")
    assert await amounts(world) == [2]
    await world.ada.asks("yes")
    assert await amounts(world) == []


async def test_a_redelivered_message_is_recorded_once_across_a_restart(world):
    await world.ada.says("午饭35", id="same")
    await world.restart()
    await world.ada.asks("午饭35", id="same")
    await world.ada.asks("午饭35", id="same")
    assert await amounts(world) == [35]


async def test_only_its_owner_reads_or_changes_a_ledger(world):
    await world.ada.asks("买药花了173")
    for text in ("今天花了多少", "删除上一笔", "/ledger"):
        await world.bo.asks(text)
    for text in ("我今天花了多少", "导出账单", "买药改成174"):
        await world.ada.asks(text, group="team")
    assert "17" not in "".join(world.bo.received + world.received("team"))
    assert (len(world.files("team")), len(world.files("ada")), await amounts(world)) == (0, 1, [174])


async def test_linked_accounts_share_a_ledger_and_erasing_empties_it(world):
    await world.ada.asks("taxi 27")
    await world.bo.asks("/ledger currency eur")
    await world.bo.asks("lunch 12")
    await link(world.ada, world.bo)
    assert "27.00 CNY + 12.00 EUR" in await world.bo.asks("/ledger today")
    await world.erase("sim:ada")
    assert await world.store.read(ledger.latest, ADA | {"sim:bo"}, 1) == []
    assert await world.store.read(ledger.currency, ADA | {"sim:bo"}) is None


@pytest.mark.parametrize(("total", "before"), [("7.50", [Decimal("7.50")]), ("750", [])])
async def test_a_receipt_is_recorded_or_confirmed_first(world, monkeypatch, total, before):
    async def read_by_ocr(*_, **__):
        return f"Corner Cafe\nLatte 4.50\nBagel 3.00\nTOTAL {total}\nThank you"

    monkeypatch.setattr(type(world.space.media), "to_text", read_by_ocr)
    assert "Corner Cafe" in await world.ada.asks("", attachments=(await world.attachment("image", b"picture"),))
    assert await amounts(world) == before
    await world.ada.asks("7.50")
    assert await amounts(world) == [Decimal("7.50")]


async def test_tools_reach_only_the_askers_rows_and_exported_text_stays_text(start_world):
    world = await start_world(model=True)
    await world.bo.asks("taxi 999")
    (theirs,) = await world.store.read(ledger.latest, ["sim:bo"], 1)
    march = {"first": "2026-03-01", "last": "2026-03-31"}
    world.model.will_call(("ledger_add", {"item": "=1+1", "amount": 19.99, "category": "other"}))
    world.model.will_call(("ledger_change", {"id": theirs.key, "delete": True}))
    world.model.will_call(("ledger_query", march | {"rows": "largest"}), ("ledger_export", march))
    world.model.will_say("Done.")
    await world.ada.asks("sort out my books")
    results = str(world.model.requests[-1].tool_results)
    assert "spent 19.99" in results
    assert "999" not in results
    assert await world.store.read(ledger.latest, ["sim:bo"], 1) == [theirs]

    await world.ada.asks("/ledger export csv")
    workbook, text = world.files("ada")
    item, amount = load_workbook(io.BytesIO(workbook.data)).active[2][3:5]
    assert (item.value, item.data_type, amount.value) == ("=1+1", "s", 19.99)
    assert list(csv.reader(io.StringIO(text.data.decode("utf-8-sig"))))[1][3:5] == ["'=1+1", "19.99"]


async def test_a_question_in_the_same_message_counts_what_was_just_recorded(world):
    await world.ada.asks("打车22")
    assert "支出 57.00" in await world.ada.asks("午饭35，今天花了多少")
    assert await amounts(world) == [22, 35]


async def test_a_meal_is_corrected_by_either_of_its_names(world):
    await world.ada.asks("午饭35，打车22")
    await world.ada.asks("把午餐那笔改为40")
    assert await amounts(world) == [40, 22]


async def test_averages_count_only_the_days_that_have_begun(world):
    await world.ada.asks("lunch 12, taxi 20")
    assert "16.00 CNY a day" in await world.ada.asks("what's my average daily spend")
    assert "平均每笔 16.00 CNY" in await world.ada.asks("平均每笔花多少")
    assert "too short" in await world.ada.asks("how much do I spend a month")
    assert "支出 12.00 CNY" in await world.ada.asks("除了交通一共多少")
    assert "taxi" in await world.ada.asks("what's the priciest thing I bought this week")


async def test_a_currency_is_corrected_and_a_head_count_is_no_new_price(world):
    await world.ada.asks("lunch 12")
    assert "12.00 EUR" in await world.ada.asks("that should be in euros")
    await world.ada.asks("it was for 2")
    assert await amounts(world) == [12]


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("that was yesterday actually", "Corrected: 2026-03-01"),
        ("这是昨天的", "已更正：2026-03-01"),
        ("wrong amount, should be 22", "22.00"),
        ("金额错了，应该是22", "22.00"),
        ("这笔算娱乐", "娱乐"),
        ("where did my money go this month?", "lunch"),
        ("what was my last expense?", "lunch"),
    ],
)
async def test_an_entry_is_followed_up_in_everyday_words(world, said, reply):
    await world.ada.asks("lunch 20")
    assert reply in await world.ada.asks(said)
