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
