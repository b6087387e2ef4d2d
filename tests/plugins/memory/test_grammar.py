from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from yizhan.grammar.clauses import split
from yizhan.grammar.past import period_in
from yizhan.grammar.tokens import Text
from yizhan.plugins.memory.forget_reading import to_forget
from yizhan.plugins.memory.reading import Remember, read
from yizhan.plugins.memory.requests import asks_for_all, relations_asked
from yizhan.plugins.memory.statements import explicit_claims, self_statements

ZONE = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("I live in Beijing", "lives in=Beijing"),
        ("i live in beijing", "lives in=beijing"),
        ("Actually, I moved to Hangzhou last month.", "lives in=Hangzhou"),
        ("I’ve just moved to New York", "lives in=New York"),
        ("I'm Luke and I earn 31,000", "name=Luke earns=31,000"),
        ("Hi, my name is Ada Lovelace. I work at Acme Corp", "name=Ada Lovelace works at=Acme Corp"),
        ("I'm a software engineer", "works as=software engineer"),
        ("I don't like coffee anymore", "dislikes=coffee"),
        ("my birthday is May 3, 1990", "birthday=May 3, 1990"),
        ("My sister is Mia", "sister=Mia"),
        ("我叫李雷，住在北京", "name=李雷 lives in=北京"),
        ("I don't live in Beijing anymore, I live in Hangzhou", "lives in=Hangzhou"),
        ("我不住北京了，搬到杭州了", "lives in=杭州"),
        ("我搬到杭州了", "lives in=杭州"),
        ("我上个月从北京搬到了上海", "lives in=上海"),
        ("我是一名软件工程师", "works as=软件工程师"),
        ("我在阿里巴巴工作", "works at=阿里巴巴"),
        ("我喜欢喝咖啡", "likes=咖啡"),
        ("我对花生过敏", "is allergic to=花生"),
    ],
)
def test_plain_statements_are_read(text, relations):
    claims, whole = self_statements(text)
    assert whole and " ".join(f"{claim.relation}={claim.object}" for claim in claims) == relations


@pytest.mark.parametrize(
    "text",
    [
        "I'm Sorry",
        "I'm Chinese",
        "I'm tired",
        "I'm Working",
        "call me later",
        "Call me Monday",
        "my name is wrong",
        "my laptop is broken",
        "I like it",
        "I love you",
        "I would like a new laptop",
        "I like to know the policy",
        "I live in fear",
        "I live in Beijing?",
        "I moved to the third floor",
        "If I moved to Paris, would my pay change",
        "He said, I live in Rome",
        "I'm a bit lost",
        "translate: I like cats",
        "my manager is away",
        "I work at home",
        "do I live in Beijing",
        "我叫了外卖",
        "我叫他过来",
        "我叫什么",
        "我住在哪里",
        "我住院了",
        "我喜欢你",
        "我在家工作",
        "我是不是工程师",
        "如果我搬到上海",
        "我要请假",
        "我住的酒店能报销",
    ],
)
def test_other_talk_is_not_taken_for_a_fact(text):
    assert self_statements(text) == ([], False)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Remember that my locker code is 4417", "my locker code is 4417"),
        ("please remember: the offsite is in May", "the offsite is in May"),
        ("Can you remember that I like tea?", "I like tea"),
        ("请记住：我的车位是B12", "我的车位是B12"),
        ("帮我记住小王喜欢绿茶", "小王喜欢绿茶"),
        ("請記住我不吃香菜", "我不吃香菜"),
        ("记着我的狗叫小哈", "我的狗叫小哈"),
        ("你要记得我住在杭州", "我住在杭州"),
        ("记住密码是Abc１２３", "密码是Abc１２３"),
        ("记住密码不好使", None),
        ("记得我小时候很调皮", None),
        ("記住了嗎", None),
        ("remember to buy milk", None),
        ("remember that time we got lost", None),
        ("do you remember my name?", None),
        ("remember my name?", None),
        ("don't forget to call Bo", None),
        ("记得提醒我开会", None),
        ("记住了吗", None),
        ("记住密码功能怎么关", None),
    ],
)
def test_requests_to_remember(text, note):
    notes = [each.claim.text for each in read(split(Text(text))).requests if isinstance(each, Remember)]
    assert notes == ([note] if note else [])


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("Forget that I live in Beijing.", "i live in beijing"),
        ("please forget about Mia", "mia"),
        ("forget what I said about the merger", "the merger"),
        ("忘掉我的车位", "我的车位"),
        ("把我的生日忘掉", "我的生日"),
        ("请忘记小王", "小王"),
        ("忘記我喜歡爬山", "我喜歡爬山?"),
        ("删除关于爬山的记忆", "爬山"),
        ("把关于爬山的记忆删了吧", "爬山"),
        ("delete the memory about chess", "chess"),
        ("delete the memory card", "the memory card?"),
        ("forget the dentist thing", "the dentist?"),
        ("把我对花生过敏这条删掉", "我对花生过敏?"),
        ("忘了我喜欢喝美式这件事", "我喜欢喝美式?"),
        ("忘记工号", "工号?"),
        ("鞋码那条不用记了", "鞋码?"),
        ("erase what I told you about my plate", "my plate"),
        ("delete everything", None),
        ("don't delete my locker code", None),
        ("别忘掉我的车位", None),
        ("怎么删除工号", None),
        ("forget it", None),
        ("forget about it", None),
        ("forget that, how much leave do I have", None),
        ("I always forget my badge", None),
        ("forget to clock in", None),
        ("忘记密码", None),
        ("忘记打卡了怎么办", None),
        ("忘记我的密码了", None),
        ("别忘记带伞", None),
        ("你忘记我的车位了", None),
        ("忘记我的车位是多少", None),
        ("forget my locker code, thanks", "my locker code"),
    ],
)
def test_requests_to_forget(text, what):
    """A question mark stands for a guess."""
    request = to_forget(text)
    assert (request and request.what + "?" * request.guess) == what


def test_questions_about_oneself():
    assert all(
        map(asks_for_all, ["What do you know about me?", "你知道我什么", "你对我了解多少？", "关于我你都知道些什么"])
    )
    assert all(map(asks_for_all, ["你對我了解多少", "看看我的记忆", "what have you remembered about me so far"]))
    assert not any(map(asks_for_all, ["what do you know about leave?", "你知道我的年假吗"]))
    assert relations_asked("do you remember where I live?") == relations_asked("我现在住在哪里？") == ("lives in",)
    assert relations_asked("where do I work on Fridays?") == ()


def test_only_what_can_have_one_value_is_replaced():
    def clash(one, other):
        return explicit_claims(other)[0].replaces(explicit_claims(one)[0])

    assert clash("my locker code is 4417", "My locker code is 9921")
    assert clash("我的车位是B12", "我的车位是C3")
    assert clash("I like tea", "I hate tea")
    assert not clash("I like tea", "I like jazz")
    assert not clash("my car is red", "my car is a Toyota")


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("what happened on 7 may, 2023", "2023-05-07", 1),
        ("on october 13, 2023", "2023-10-13", 1),
        ("in february 2024", "2024-02-01", 29),
        ("the trip in june", "2025-06-01", 30),
        ("2025-12-31", "2025-12-31", 1),
        ("in 2024", "2024-01-01", 366),
        ("yesterday", "2026-03-03", 1),
        ("last week", "2026-02-23", 7),
        ("two months ago", "2026-01-01", 31),
        ("on monday", "2026-03-02", 1),
        ("去年十二月二十五号", "2025-12-25", 1),
        ("2023年5月", "2023-05-01", 31),
        ("上周五说的", "2026-02-27", 1),
        ("三天前", "2026-03-01", 1),
        ("三个月前", "2025-12-01", 31),
        ("上个月", "2026-02-01", 28),
        ("may i ask", None, 0),
        ("2025-13-45", None, 0),
    ],
)
def test_periods(text, first, days):
    period = period_in(text, datetime(2026, 3, 4, 10, tzinfo=ZONE))
    start = first and datetime.fromisoformat(first).replace(tzinfo=ZONE)
    expected = start and (start.timestamp(), (start + timedelta(days)).timestamp())
    assert (period and (period.since, period.until)) == expected
