"""Nothing that is added to a good sentence is swallowed, and no input crashes the grammar or makes it slow."""

import random
import sys
from contextlib import suppress

import pytest

from tests.support.grammar import NOW, requests_in, understood
from yizhan.grammar.past import period_in
from yizhan.plugins.ledger.requests import Record, is_valid
from yizhan.plugins.reminders.planning import AmbiguousTime, plan
from yizhan.plugins.reminders.requests import Create

pytestmark = pytest.mark.slow

# A bar marks each place where something may be put in.
ENGLISH = [
    "|remind me |tomorrow |at 3pm |to call |the dentist|",
    "|remind me |every day |but Sunday |at 8am |to take my pills|",
    "|remind me |to stretch |in 20 minutes|",
    "|set an alarm |for 6:30am|",
    "|cancel |the dentist reminder|",
    "|move |the dentist reminder |to 5pm|",
    "|lunch |12 |and taxi |20|",
    "|spent |45 |on groceries|",
    "|dinner 90 |split 3 ways|",
    "|bought 3 shirts |for 25 each|",
    "|how much did I spend |on food |last month|",
    "|change the taxi |to 32|",
    "|remember that |my locker code |is 4417|",
    "|set |my food budget |to 500|",
    "|add milk |and eggs |to the shopping list|",
    "|I live in Beijing|",
    "|my timezone is |Europe/London|",
]
CHINESE = [
    "|明天下午3点|提醒我|开会|",
    "|提醒我|明天8点|吃药|，12点订饭|",
    "|每天晚上9点|提醒我背单词|，周日休息|",
    "|取消|吃药的提醒|",
    "|把开会的提醒|改到4点|",
    "|午饭|35|，打车22|",
    "|聚餐400|，四个人AA|",
    "|苹果3斤|，一斤6块|",
    "|上个月|餐饮|花了多少|",
    "|打车|改成32|",
    "|记住|我的车位是B12|",
    "|每月预算|3000|",
    "|把牛奶|加到购物清单|",
    "|我住在杭州|",
]
STRAY_ENGLISH = [
    *(f", {clause}, " for clause in ("what is the leave policy", "translate this into French", "Bob disagrees")),
    *(f", {clause}, " for clause in ("unless it rains", "the code is 8841", "not on the 27th", "write me a poem")),
    *("773", "19.75", "$640", "on 17 April", "next Thursday", "every Saturday", "for 11 days", "until June", "in 2031"),
]
STRAY_CHINESE = [
    *(f"，{clause}，" for clause in ("年假有几天", "帮我翻译成法语", "老王不同意", "除非下雨", "取件码8841", "写首诗")),
    *(" 773 ", "640元", "4月17号", "下周四", "每周六", "连续11天", "直到6月", "2031年"),
]


def is_acted_on(text):
    """As far as the grammar goes. A time that it could not read, or doubts, is asked about."""
    found = understood(text)
    return bool(found and found.sure)


def with_strays(sentence, strays, rng):
    parts, gap = sentence.split("|"), " " if sentence.isascii() else ""
    for place in range(1, len(parts)):
        for stray in rng.sample(strays, 8):
            text = gap.join(["".join(parts[:place]).strip(), stray, "".join(parts[place:])])
            yield text.replace(" ,", ",").strip(" ,，")


@pytest.mark.parametrize("sentence", [*ENGLISH, *CHINESE])
def test_no_stray_clause_number_or_time_is_swallowed(sentence):
    good, strays = sentence.replace("|", ""), STRAY_ENGLISH if sentence.isascii() else STRAY_CHINESE
    assert is_acted_on(good)
    changed = with_strays(sentence, strays, random.Random(sentence))
    assert [text for text in changed if is_acted_on(text) and requests_in(text) == requests_in(good)] == []


WORDS = """提醒我 记住 取消 改到 改成 每 周 月 年 天 点 半 分 后 前 提前 到 下 个 三 十 两 万 块 毛 号 明天 晚上 农历
除了 不是 是 我 的 花了
    午饭 AA 一半 退了 多少 ， 。 ： “ ” remind me to at every in on and but except until for next last spent lunch
    each split
    tip refund remember that my is not no cancel move skip am pm hours day Friday March UTC time the 0 1 7 12 31 99 9999
    1e9 3:30 1.200 12,50 2026-02-30 9999-12-31 0001-01-01 ٣ ² , . : - * / % $ € ( ) ' 😀 \u200b""".split()  # noqa: SIM905
OPENINGS = ("", "", "提醒我", "remind me ", "spent ", "午饭", "remember that ", "cancel ", "how much did I spend ")


@pytest.mark.parametrize("seed", range(4))
def test_no_jumble_crashes_it_or_gives_an_impossible_value(seed):
    rng = random.Random(seed)
    for _ in range(400):
        text = rng.choice(OPENINGS) + rng.choice(("", " ")).join(rng.choices(WORDS, k=rng.randint(1, 9)))
        period_in(text, NOW)
        for request in requests_in(text):
            if isinstance(request, Record):
                assert is_valid(abs(request.value)) and request.day <= NOW.date(), text
            if isinstance(request, Create):
                with suppress(AmbiguousTime):
                    assert all(each.due > NOW.timestamp() for each in plan(request.when, NOW)), text


def steps(text):
    """Calls of Python and built-in functions."""
    count = 0

    def counting(_frame, event, _argument):
        nonlocal count
        count += event in ("call", "c_call")

    sys.setprofile(counting)
    try:
        understood(text)
    finally:
        sys.setprofile(None)
    return count


RUNS = [
    "1",
    "十",
    "1,",
    "1 ",
    "再",
    "“",
    "at the ",
    "9点和",
    "提醒我",
    "周一",
    "午饭1",
    "lunch 1, ",
    "不是",
    "my x is ",
]
RUNS += ["明天9点吃药，", "and at 5 to go ", "please ", "我的", "tea and ", "no, ", "remember that ", "* ", "的"]
RUNS += [" ".join(random.Random(seed).choices(WORDS, k=4)) + " " for seed in range(8)]


@pytest.mark.parametrize("run", RUNS)
def test_work_grows_in_step_with_the_text(run):
    opening = random.Random(run).choice(OPENINGS[2:])
    times = max(6, 80 // len(run))
    short, long = opening + run * times, opening + run * 4 * times
    understood(short)
    # Four times the text would take sixteen times the work if that grew with its square.
    assert steps(long) < 6 * steps(short)
