import re

from yizhan.core.events import Attachment


async def test_why_gives_its_reason_in_the_chats_language(world):
    await world.add_document("leave.md", "# 年假\n员工每年有12天年假。")
    await world.ada.asks("年假有多少天")
    assert (await world.last_trace()).code == "passage_quoted"
    assert "已回答：引用了与问题相符的段落" in await world.ada.asks("/why")


async def test_a_reason_that_is_added_to_stays_in_one_language(start_world):
    world = await start_world(config={"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}})
    await world.add_document("leave.md", "# 年假\n员工每年有12天年假。")
    await world.ada.asks("停车场在哪里？")
    trace = await world.last_trace()
    assert trace.reason == "no passage matches the question well enough, so it was handed to staff"
    assert trace.reason_in("zh") == "没有与问题足够相符的段落，已转给同事"


async def test_every_line_of_why_is_in_chinese(world):
    await world.add_document("年假.md", "# 年假\n员工每年有12天年假。")
    await world.ada.asks("停车场的年费是多少？")
    why = await world.ada.asks("/why")
    assert "已发送" in why
    assert not re.search("[a-z]{3}", why), why


async def test_why_does_not_call_a_reply_that_reports_a_failure_silence(world):
    assert await world.ada.asks("", attachments=(Attachment("video", "nowhere", "clip.mp4"),))
    assert (await world.ada.asks("/why")).startswith("Replied, but could not finish: ")


async def test_a_refused_command_is_explained_in_chinese(start_world):
    world = await start_world(config={"language": "zh", "people": {"owners": ["sim:ada"]}})
    assert await world.ada.asks("/block keyword ！！") == "关键词里至少要有一个文字或数字。请填写一个词或短语。"
