from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.grammar import requests_in, understood
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.receipts import read_receipt
from yizhan.plugins.ledger.requests import Correct, Delete, Export, Target, Total

TODAY = date(2026, 3, 2)
LINES = Path(__file__).with_name("phrasings.txt").read_text(encoding="utf-8").splitlines()
ROWS = [line.split(" | ") for line in LINES if not line.startswith("#")]


def read(text):
    (request,) = requests_in(text, "ledger")
    return request


@pytest.mark.parametrize(("text", "expected"), [row for row in ROWS if row[1] not in ("ask", "pass")])
def test_a_statement_is_understood(text, expected):
    for item, entry in zip(requests_in(text, "ledger"), expected.split("; "), strict=True):
        value, *rest = entry.split()
        category = next((word for word in rest if word in categories.NAMES), item.category)
        day = next((word for word in rest if "-" in word), "03-02")
        mark = next((word for word in rest if word not in (category, day)), "")
        assert (item.value, item.mark, item.category, f"{item.day:%m-%d}") == (Decimal(value), mark, category, day)
    assert understood(text, "ledger").sure


@pytest.mark.parametrize("text", [text for text, expected in ROWS if expected == "ask"])
def test_a_doubtful_number_is_asked_about(text):
    assert not understood(text, "ledger").sure


@pytest.mark.parametrize("text", [text for text, expected in ROWS if expected == "pass"])
def test_other_talk_is_passed_on(text):
    assert requests_in(text, "ledger") == []


@pytest.mark.parametrize(
    ("text", "first", "last", "side", "about"),
    [
        ("今天花了多少", "03-02", "03-02", "spent", ""),
        ("我昨天一共花了多少钱？", "03-01", "03-01", "spent", ""),
        ("这周一共花了多少", "03-02", "03-08", "spent", ""),
        ("上周花了多少", "02-23", "03-01", "spent", ""),
        ("上周五花了多少", "02-27", "02-27", "spent", ""),
        ("本月支出", "03-01", "03-31", "spent", ""),
        ("查一下上个月的开销", "02-01", "02-28", "spent", ""),
        ("2月份餐饮花了多少", "02-01", "02-28", "spent", "餐饮"),
        ("这个月打车花了多少钱", "03-01", "03-31", "spent", "打车"),
        ("我这个月在吃饭上花了多少", "03-01", "03-31", "spent", "吃饭"),
        ("最近7天的消费", "02-24", "03-02", "spent", ""),
        ("2月1日到2月10日花了多少", "02-01", "02-10", "spent", ""),
        ("今年收入多少", "01-01", "12-31", "earned", ""),
        ("这个月赚了多少", "03-01", "03-31", "earned", ""),
        ("本月收支", "03-01", "03-31", "both", ""),
        ("今天的账单", "03-02", "03-02", "both", ""),
        ("一共花了多少", "03-01", "03-31", "spent", ""),
        ("how much did I spend today?", "03-02", "03-02", "spent", ""),
        ("How much have I spent this week", "03-02", "03-08", "spent", ""),
        ("how much did I spend on food last month", "02-01", "02-28", "spent", "food"),
        ("what did I spend yesterday", "03-01", "03-01", "spent", ""),
        ("total spending in February", "02-01", "02-28", "spent", ""),
        ("show my expenses for the last 7 days", "02-24", "03-02", "spent", ""),
        ("how much on food this month?", "03-01", "03-31", "spent", "food"),
        ("這個月花了多少錢", "03-01", "03-31", "spent", ""),
        ("最近三天花了多少", "02-28", "03-02", "spent", ""),
        ("我今儿花多少了", "03-02", "03-02", "spent", ""),
        ("today's expenses", "03-02", "03-02", "spent", ""),
        ("what's my total this month?", "03-01", "03-31", "spent", ""),
        ("how much did I earn this year", "01-01", "12-31", "earned", ""),
    ],
)
def test_a_question_names_its_period_and_subject(text, first, last, side, about):
    total = read(text)
    assert isinstance(total, Total)
    assert (f"{total.period.first:%m-%d}", f"{total.period.last:%m-%d}") == (first, last)
    assert (total.side, "".join(total.about), total.named) == (side, about, True)


@pytest.mark.parametrize(
    ("text", "words", "value"),
    [
        ("打车改成32", "打车", 32),
        ("把午饭的金额改为三十八块", "午饭", 38),
        ("刚才那笔改成32", "", 32),
        ("不对，是32", "", 32),
        ("午饭不是35，是38", "午饭", 38),
        ("午饭应该是38", "午饭", 38),
        ("昨天的晚饭改成90", "晚饭", 90),
        ("change taxi to 32", "taxi", 32),
        ("the taxi was 32, not 27", "taxi", 32),
        ("actually it was 32", "", 32),
        ("actually lunch was $16", "lunch", 16),
        ("make that 32", "", 32),
        ("sorry, taxi was 32", "taxi", 32),
        ("奶茶记错了，是18", "奶茶", 18),
    ],
)
def test_a_correction(text, words, value):
    request = read(text)
    assert isinstance(request, Correct)
    assert (request.target.words, request.amount.value) == (words, value)


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("删除上一笔", Delete(Target(named=True))),
        ("把奶茶那笔删了", Delete(Target("奶茶", named=True))),
        ("删掉昨天的打车22", Delete(Target("打车", Decimal(22), date(2026, 3, 1)))),
        ("delete the last expense", Delete(Target(named=True))),
        ("delete my last expense", Delete(Target(named=True))),
        ("remove the taxi", Delete(Target("taxi"))),
        ("上一笔改成交通", Correct(Target(named=True), category="transport")),
        ("午饭改到昨天", Correct(Target("午饭"), day=date(2026, 3, 1))),
    ],
)
def test_deleting_and_moving(text, request_):
    assert read(text) == request_


@pytest.mark.parametrize(
    ("text", "format_"), [("导出账单", "xlsx"), ("导出本月账单csv", "csv"), ("export my expenses as CSV", "csv")]
)
def test_export(text, format_):
    request = read(text)
    assert isinstance(request, Export)
    assert request.format == format_


@pytest.mark.parametrize(
    ("text", "total", "sure"),
    [
        ("好又多超市\n2026-03-01 18:22\n牛奶 12.50\n面包 8.00\n合计：20.50\n现金 50.00\n找零 29.50", "20.50", True),
        ("面馆\n合计 48.00\n优惠合计 5.00\n实付\n¥43.00", "43.00", True),
        ("Corner Cafe\nLatte 4.50\nBagel 3.00\nSubtotal 7.50\nTotal tax 0.60\nTOTAL $8.10\nThank you", "8.10", True),
        ("Corner Cafe\nLatte 4.50\nBagel 3.00\nTOTAL 750\nThank you", "750", False),
        ("Corner Cafe\nLatte 4.50\nBagel 3.00\nTOTAL 75.00\nThank you", "75.00", False),
        ("支付成功\n便利店\n¥16.00", "16.00", False),
    ],
)
def test_a_receipt_is_trusted_only_when_its_total_is_plain(text, total, sure):
    receipt = read_receipt(text, TODAY)
    assert (receipt.totals[0], receipt.sure) == (Decimal(total), sure)


@pytest.mark.parametrize(
    "text", ["A cat on a sofa", "Q3 headcount\nSales 12\nTotal 45", "菜单\n牛肉面 28.00\n凉皮 12.00"]
)
def test_other_pictures_are_not_receipts(text):
    assert read_receipt(text, TODAY) is None


def in_chinese(value):
    text = ""
    for place, name in ((10000, "万"), (1000, "千"), (100, "百"), (10, "十"), (1, "")):
        digit = value // place % 10
        text += "零一二三四五六七八九"[digit] + name if digit else "" if text.endswith("零") else "零"
    return text.strip("零")


@given(st.integers(1, 99_999))
def test_any_chinese_number_is_read_back(value):
    assert requests_in(f"午饭{in_chinese(value)}元", "ledger")[0].value == value


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["午饭", "打车", "taxi ", "books "]),
            st.integers(1, 9_999_999),
            st.sampled_from(["{}", "{:,}", "¥{}", "{}元"]),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_any_list_of_amounts_is_read_exactly(entries):
    text = "，".join(thing + style.format(Decimal(cents).scaleb(-2)) for thing, cents, style in entries)
    assert [item.value * 100 for item in requests_in(text, "ledger")] == [cents for _, cents, _ in entries]


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("spent 40 at 7-eleven", "7-eleven"),
        ("paid 20 for the 7pm movie", "7pm movie"),
        ("got a 30 refund from amazon", "amazon"),
        ("coffee and cake 9", "coffee and cake"),
        ("退了件衣服退回199", "衣服"),
        ("买了3斤苹果每斤6块", "买了3斤苹果"),
    ],
)
def test_the_description_keeps_the_words_that_name_the_thing(text, description):
    assert read(text).text == description
