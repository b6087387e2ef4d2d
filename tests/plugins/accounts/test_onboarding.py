import pytest

from tests.support.linking import person
from yizhan.grammar.zones import zone_named
from yizhan.plugins.accounts.names import name_in


async def test_a_first_greeting_leads_to_a_name_and_a_time_zone(world):
    assert "What should I call you" in await world.ada.asks("hello")
    assert "10:00" in await world.ada.asks("Grace")
    await world.restart()
    assert "Which city" in await world.ada.asks("no")
    assert "Europe/Berlin, where it is 03:00" in await world.ada.asks("I'm in Berlin")

    met = await person(world, "ada")
    assert (met.name, met.timezone.key) == ("Grace", "Europe/Berlin")
    assert "call you" not in await world.ada.asks("hello")
    assert "call you" in await world.ada.asks("/start")
    assert "All set" in await world.ada.asks("skip")


async def test_in_chinese(world):
    assert "怎么称呼" in await world.ada.asks("你好")
    assert "小王" in await world.ada.asks("叫我小王吧")
    assert "Asia/Shanghai" in await world.ada.asks("是的")
    assert "UTC-05" in await world.ada.asks("/timezone UTC-5")
    assert "不认识" in await world.ada.asks("/timezone 火星")


async def test_a_request_at_any_point_is_simply_answered(world):
    await world.add_document("parking.md", "# Parking\nParking is free on level two.")
    requests = {"hi, where is parking?": "level two", "parking": "level two", "午饭35": "35", "/help": "/why"}
    for step, earlier in enumerate([[], ["hi"], ["hi", "call me Kit"]]):
        for n, (request, expected) in enumerate(requests.items()):
            speaker = world.person(f"p{step}{n}")
            for text in earlier:
                await speaker.asks(text)
            answer = await speaker.asks(request)
            assert expected in answer and "What should I call" not in answer
            assert (await person(world, speaker.name)).name == ("Kit" if step == 2 else speaker.name)


async def test_a_group_has_no_meeting_and_a_name_stays_text(world):
    assert "call you" not in await world.ada.asks("hello", group="team")
    assert "call you" not in await world.bo.asks("anyone there?")
    assert await world.ada.asks("/name **Ada**\u202e") == "I will call you **Ada**."
    assert "1 to 40" in await world.ada.asks("/name " + "a" * 41)
    assert "Shanghai" not in await world.ada.asks("/timezone", group="team")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *[(name, name) for name in ("Mary-Jane O'Neil", "bob", "José", "李雷", "阿杰")],
        ("my name is li lei.", "li lei"),
        ("Hi, I'm Sam!", "Sam"),
        ("我叫欧阳娜娜", "欧阳娜娜"),
        ("叫我 Tony 就好", "Tony"),
        *[
            (text, None)
            for text in (
                "wifi password",
                "Translate This",
                "I'm locked out",
                "call me at 5",
                "call me tomorrow",
                "Parking?",
                "年假",
                "周报",
                "叫我起床",
                "我叫什么",
                "我是新员工",
                "",
            )
        ],
    ],
)
def test_names(text, name):
    assert (name_in(text) or [None])[0] == name


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("america/new_york", "America/New_York"),
        ("New York time", "America/New_York"),
        ("EST", "America/New_York"),
        ("北京时间", "Asia/Shanghai"),
        ("我在东京。", "Asia/Tokyo"),
        ("ＵＴＣ＋８", "Etc/GMT-8"),
        ("GMT+05:30", "Asia/Kolkata"),
        *[(text, None) for text in ("UTC+25", "../etc/passwd", "weather in London", "CST", "")],
    ],
)
def test_zones(text, zone):
    assert zone_named(text) == zone
