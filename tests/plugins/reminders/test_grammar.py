from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.grammar import requests_in, understood
from yizhan.plugins.reminders.planning import AmbiguousTime, plan
from yizhan.plugins.reminders.requests import Cancel, Change, Create, Show, Snooze, Target

SHANGHAI = ZoneInfo("Asia/Shanghai")
NOW = datetime(2026, 3, 2, 10, tzinfo=SHANGHAI)
LINES = Path(__file__).with_name("phrasings.txt").read_text(encoding="utf-8").splitlines()
ROWS = [[cell.strip() for cell in line.split("|")] for line in LINES if not line.startswith("#")]


def read(text, now=NOW):
    return requests_in(text, "reminders", now=now)


def times(text, count, now=NOW):
    found = []
    for each in (each for new in read(text, now) for each in plan(new.when, now, new.subject)):
        due = each.due
        for _ in range(count):
            if due is not None:
                found.append(datetime.fromtimestamp(due, now.tzinfo))
                due = each.schedule.after(due)
    return sorted(found)[:count]


@pytest.mark.parametrize(("text", "subject", "expected"), [row for row in ROWS if len(row) == 3])
def test_a_request_is_understood(text, subject, expected):
    found = times(text, expected.count(":") + expected.endswith("."))
    assert " ".join(f"{time:%m-%d %H:%M}" for time in found) == expected.removesuffix(" .")
    assert read(text)[0].subject == subject
    assert understood(text, "reminders").sure


@pytest.mark.parametrize("text", [row[0] for row in ROWS if row[1:] == ["ask"]])
def test_an_unclear_time_is_asked_about(text):
    if understood(text, "reminders").sure and not read(text)[0].when.doubtful:
        with pytest.raises(AmbiguousTime):
            times(text, 1)


@pytest.mark.parametrize("text", [row[0] for row in ROWS if row[1:] == ["pass"]])
def test_other_talk_is_passed_on(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (
            Show,
            "我有哪些提醒|我的提醒|查看提醒|提醒列表|看看我的提醒|明天有什么提醒|我设置了哪些提醒？|列出所有提醒"
            "|我还有提醒吗",
        ),
        (
            Show,
            "list my reminders|what reminders do I have?|show reminders|reminders|What are my reminders for tomorrow",
        ),
        (
            Snooze,
            "稍后提醒|10分钟后再提醒我|推迟半小时|过会儿再提醒我|snooze|snooze 15|snooze for an hour|snooze it 5 min",
        ),
        (Snooze, "remind me again in 10 minutes|remind me later|snooze until tomorrow at 9"),
        (
            Change,
            "把开会的提醒改到下午4点|开会提醒改成明天|把第2个提醒推迟一小时|改到4点|开会的提醒提前半小时"
            "|把开会提醒推迟到周五",
        ),
        (
            Change,
            "move the dentist reminder to 5pm|change my rent reminder to Friday|make it 4pm"
            "|postpone the rent reminder by 2 days",
        ),
        (
            Create,
            "10分钟后提醒我再试一次|明天9点提醒我提前出门|remind me at 5pm to cancel the gym"
            "|make a reminder to call Bob at 5pm",
        ),
        (Show, "我都设了啥提醒啊|查一下我還有哪些提醒|现在有几个提醒|show me all my reminders please|any reminders?"),
        (Snooze, "等会再说 过半小时再叫我|晚点 20分钟后再提醒一次吧|延後15分鐘|再过5分钟|give me 5 more minutes"),
        (Change, "房租提醒挪到周四|push the rent reminder back by 30 minutes|move the rent reminder earlier by 1 hour"),
        (Cancel, "房租的提醒不要了|刪除第一個提醒|I don't need the call mum reminder anymore|remove reminder #2"),
    ],
)
def test_reminders_are_managed_in_everyday_words(kind, texts):
    assert {text: type(*read(text)) for text in texts.split("|")} == dict.fromkeys(texts.split("|"), kind)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("取消交房租的提醒", Target("交房租", named=True)),
        ("把喝水的提醒删了", Target("喝水", named=True)),
        ("不用提醒我开会了", Target("开会", named=True)),
        ("别再提醒我喝水", Target("喝水", named=True)),
        ("删除第二个提醒", Target(place=2, named=True)),
        ("取消提醒 3", Target(place=3, named=True)),
        ("取消所有提醒", Target(every=True, named=True)),
        ("取消刚才的提醒", Target(place=-1, named=True)),
        ("cancel the dentist reminder", Target("dentist", named=True)),
        ("delete my reminder to call Mum", Target("call mum", named=True)),
        ("stop reminding me to drink water", Target("drink water", named=True)),
        ("cancel reminder #2", Target(place=2, named=True)),
        ("clear all my reminders", Target(every=True, named=True)),
    ],
)
def test_a_cancellation_names_its_target(text, target):
    assert read(text) == [Cancel(target)]


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        ("明天下午3点提醒我开会，提前10分钟", (600,)),
        ("明天下午3点开会，提前半小时提醒我", (1800,)),
        ("明天下午3点提醒我开会，提前1天和1小时也提醒我", (86400, 3600)),
        ("remind me tomorrow at 3pm about 开会, with a 15 minute warning", (900,)),
        ("remind me about 开会 tomorrow at 3pm and 10 minutes before", (600,)),
    ],
)
def test_advance_warnings(text, warnings):
    (draft,) = read(text)
    assert (draft.subject, draft.when.warnings) == ("开会", warnings)
    assert times(text, 1) == [datetime(2026, 3, 3, 15, tzinfo=SHANGHAI)]


def test_a_second_reminder_in_one_message_keeps_the_day_of_the_first():
    drafts = read("明天上午9点提醒我开会，下午3点提醒我取快递")
    found = [(draft.subject, plan(draft.when, NOW)[0].due - NOW.timestamp()) for draft in drafts]
    assert found == [("开会", 23 * 3600), ("取快递", 29 * 3600)]


def test_workdays_follow_the_holidays_and_their_make_up_days():
    days = {f"{time:%m-%d}" for time in times("每个工作日8:25提醒我打卡", 100, NOW.replace(month=1, day=1))}
    assert {"01-04", "02-14", "04-30", "05-09"} <= days
    assert not {"01-02", "02-17", "05-01", "05-10"} & days


@pytest.mark.parametrize(
    ("text", "start", "expected"),
    [
        ("remind me every day at 9am to run", (3, 7), ["09:00-0500", "09:00-0400"]),
        ("remind me every day at 2:30am to run", (3, 7), ["02:30-0500", "03:30-0400", "02:30-0400"]),
        ("remind me every day at 1:30am to run", (11, 1), ["01:30-0400", "01:30-0500"]),
        ("remind me cron 30 1 * * * to run", (11, 1), ["01:30-0400", "01:30-0500"]),
        ("remind me in 3 hours to run", (3, 8), ["04:00-0400"]),
        ("remind me in 2 days to run", (3, 7), ["00:00-0400"]),
    ],
)
def test_clock_changes_neither_skip_nor_double_a_reminder(text, start, expected):
    found = times(text, len(expected), datetime(2026, *start, tzinfo=ZoneInfo("America/New_York")))
    assert [f"{time:%H:%M%z}" for time in found] == expected
    assert len({time.date() for time in found}) == len(found)


@given(st.integers(1, 360), st.integers(0, 23), st.integers(0, 59), st.integers(0, 3))
def test_any_date_and_time_is_read_back(days, hour, minute, style):
    at = (NOW + timedelta(days)).replace(hour=hour, minute=minute)
    part = "凌晨" if hour < 6 else "上午" if hour < 12 else "下午"
    text = [
        f"{at.month}月{at.day}号{part}{hour % 12 or 12}点{minute}分提醒我开会",
        f"提醒我{at:%Y-%m-%d %H:%M}开会",
        f"remind me on {at:%B} {at.day} at {at:%I:%M %p} to go",
        f"remind me to go at {hour % 12 or 12}.{minute:02}{at:%p} on {at.day} {at:%b}",
    ][style]
    assert times(text, 2) == [at]


@given(st.integers(1, 48), st.integers(1, 59), st.sampled_from(["{}小时{}分钟后提醒我", "remind me in {}h {} min"]))
def test_any_delay_is_read_back(hours, minutes, wording):
    assert times(wording.format(hours, minutes), 2) == [NOW + timedelta(hours=hours, minutes=minutes)]


@given(
    st.sampled_from([1, 1925, 2025, 2028, 2125, 2127, 9999]),
    st.sampled_from(["01-01", "02-29", "04-31", "12-31", "13-00"]),
    st.sampled_from(["{}晚上12点", "{}起每天9点", "每天9点直到{}", "{} 23:00 pst", "{}起每9999年", "{}起每99个月"]),
)
def test_any_date_gives_a_future_time_or_a_question(year, day, wording):
    with suppress(AmbiguousTime):
        assert times("提醒我" + wording.format(f"{year:04}-{day}") + "喝水", 2)[0] > NOW
