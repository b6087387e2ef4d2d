import asyncio
import json

import pytest

from yizhan.approvals import tables as approvals
from yizhan.pipeline.intents import registry
from yizhan.pipeline.tables import messages
from yizhan.plugins.handoff.tables import feedback
from yizhan.plugins.handoff.triggers import wants_a_person
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.cli.gaps import gaps
from yizhan.plugins.knowledge.gaps import is_real_question, rank_gaps
from yizhan.plugins.knowledge.message_kinds import is_personal

STAFFED = {
    "people": {"groups": {"hr": ["sim:hana", "sim:hal"]}},
    "handoff": {"to": "hr"},
    "chat": {"merge_window": 0},
}
BUS = "When does the shuttle bus leave?"


@pytest.fixture
async def world(start_world):
    return await start_world(config=STAFFED)


async def ranked(world):
    return await rank_gaps(world.store, world.space.require(KnowledgeAnswers), since=0, limit=10)


async def test_a_shared_answer_reaches_all_who_asked_and_serves_later_askers(world):
    assert "passed your question" in await world.ada.asks(BUS)
    await world.ada.asks(BUS.lower())
    await world.bo.asks(f"Hi, {BUS}", group="all")
    assert [BUS in notice for notice in world.hana.received] == [True]
    await world.restart()

    await world.bo.asks("/answer 1 There is no bus.")
    receipt = await world.hana.asks("/answer 1 At 7:40 from the *south* gate.")
    assert "/share 1 everyone" in receipt and "Others asked the same" in receipt
    assert "7:40 from the *south* gate" in world.ada.received[-1]
    assert "7:40" not in "".join(world.received("all") + world.bo.received + world.received("hal"))
    assert "hana has dealt with" in world.received("hal")[-1]
    assert "in reply to question 2" in await world.hana.asks("/share 1 everyone")
    assert "7:40" in world.received("all")[-1]
    assert "Nothing is waiting" in await world.hana.asks("/pending")
    assert "was not sent" in await world.person("hal").asks("/answer 1 At noon.")

    later = await world.person("cy").asks("what time does the shuttle bus leave")
    assert "7:40" in later
    assert "hana" in later
    await world.hana.asks("/revise 1 At 8:10.")
    assert "8:10" in await world.bo.asks(BUS)
    await world.hana.asks("/share 1 nobody")
    assert "8:10" not in await world.bo.asks(BUS)


async def test_an_answer_about_the_asker_stays_theirs_until_staff_open_it(world):
    question = "When does my parking permit expire?"
    await world.ada.asks(question, group="all")
    assert "asker only" in await world.hana.asks("/answer 1 On 9 May.")
    assert "9 May" in world.ada.received[-1]
    assert "9 May" not in "".join(world.received("all"))
    assert "9 May" in await world.ada.asks(question)
    assert "9 May" not in await world.bo.asks(question)

    assert "No answer" in await world.person("hal").asks("/share 1 everyone")
    await world.hana.asks("/share 1 everyone")
    assert "9 May" in await world.bo.asks(question)


async def test_an_answer_from_a_document_the_asker_cannot_see_is_not_given_to_others(world):
    await world.add_document("薪酬.md", "# 薪酬带宽\n高级工程师的月薪上限是48500元。", "hr")
    await world.ada.asks("高级工程师的月薪上限是多少")
    await world.bo.asks("高级工程师的月薪上限是多少")
    assert "受限文档" in await world.hana.asks("/answer 1 48500元")
    assert "48500" in world.ada.received[-1]
    assert any("/answer 2" in notice for notice in world.hana.received)
    await world.bo.asks("高级工程师的月薪上限是多少")
    assert "48500" not in "".join(world.bo.received)


@pytest.mark.parametrize("noticed", ["by the review", "at the next question", "after a restart"])
async def test_a_changed_document_withdraws_the_answer_for_review(world, noticed):
    question = "Can unused annual leave be sold back for cash?"
    await world.add_document("leave.md", "# Annual leave\nStaff get 12 days of annual leave.")
    await world.add_document("wifi.md", "# Wifi\nThe network is Guest.")
    await world.ada.asks(question)
    await world.hana.asks("/answer 1 Yes, up to five of the 12 days of annual leave.")
    await world.hana.asks("/share 1 everyone")
    await world.add_document("wifi.md", "# Wifi\nThe network is Visitor.")
    await world.advance(60)
    assert "five" in await world.bo.asks(question)

    await world.add_document("leave.md", "# Annual leave\nStaff get 15 days of annual leave.")
    if noticed == "after a restart":
        await world.restart()
    if noticed == "at the next question":
        assert "five" not in await world.bo.asks(question)
    await world.advance(60)
    assert any("withdrawn" in notice and "/answer 2" in notice for notice in world.hana.received)
    await world.hana.asks("/answer 2")
    assert "five" in await world.person("cy").asks(question)


async def test_a_changed_document_withdraws_an_unshared_answer_without_troubling_staff(world):
    question = "Can unused annual leave be sold back for cash?"
    await world.add_document("leave.md", "# Annual leave\nStaff get 12 days of annual leave.")
    await world.ada.asks(question)
    await world.hana.asks("/answer 1 Yes, up to five of the 12 days of annual leave.")
    assert "five" in await world.ada.asks(question)
    told = len(world.hana.received)

    await world.add_document("leave.md", "# Annual leave\nStaff get 15 days of annual leave.")
    await world.advance(60)
    assert len(world.hana.received) == told
    assert "five" not in await world.ada.asks(question)


async def test_asking_for_a_person_pauses_that_chat_only_even_across_a_restart(world):
    await world.add_document("休假.md", "# 休假\n员工每年有12天带薪年假。")
    await world.ada.asks("年假有多少天")
    assert "已为你转人工" in await world.ada.asks("转人工")
    assert "年假有多少天" in world.hana.received[-1]
    await world.restart()

    assert await world.ada.asks("年假到底有多少天") == ""
    assert "到底" in world.hana.received[-1]
    assert "12天" in await world.bo.asks("年假有多少天")
    await world.hana.asks("/answer 1 你好，我看一下")
    await world.hana.asks("/answer 1 还剩3天")
    assert world.ada.received[-2:] == ["hana：你好，我看一下", "hana：还剩3天"]

    await world.bo.asks("/resume 1")
    assert await world.ada.asks("年假有多少天") == ""
    await world.hana.asks("/resume 1")
    assert "12天" in await world.ada.asks("年假有多少天")


async def test_a_pause_ends_by_itself_or_at_the_askers_word_and_one_member_cannot_silence_a_group(world):
    await world.add_document("bus.md", "# Shuttle bus\nThe shuttle bus leaves at 7:40.")
    await world.ada.asks("can I talk to a human?", group="all")
    assert await world.ada.asks(BUS, group="all") == ""
    assert "7:40" in await world.bo.asks(BUS, group="all")
    await world.advance(minutes=31)
    assert "7:40" in await world.ada.asks(BUS, group="all")

    await world.ada.asks("human please")
    await world.ada.asks("/resume")
    assert "7:40" in await world.ada.asks(BUS)

    assert "Only staff" in await world.bo.asks("/pause", group="all")
    await world.hana.asks("/pause", group="all")
    await world.bo.asks("/resume", group="all")
    assert await world.bo.asks(BUS, group="all") == ""
    await world.hana.asks("/resume", group="all")
    assert "7:40" in await world.bo.asks(BUS, group="all")


@pytest.mark.parametrize("staff_does", ["/answer 1 At 7:40.", "/pause 1"])
async def test_staff_stepping_in_cancels_the_reply_being_written(start_world, staff_does):
    world = await start_world(model=True, config=STAFFED)
    world.model.will_say("I do not know. [UNKNOWN]")
    await world.ada.asks(BUS)
    world.model.will_say("A wild guess.")
    world.model.hold()
    asking = world.in_background(world.ada.asks("And where does the shuttle stop?"))
    await world.model.wait_for_request(2)

    command = await world.hana.says(staff_does)
    await world.until(lambda: world.store.read_blocking(messages.by_key, "sim:hana", command.id).state == "done")
    world.model.release()
    await asyncio.wait_for(asking, 20)
    await world.advance(5)

    assert "guess" not in "".join(world.ada.received)
    assert any("where does the shuttle stop" in notice for notice in world.hana.received)


async def test_staff_replying_in_the_group_leaves_us_silent(world):
    await world.ada.says(BUS, group="all", mentioned=True)
    await world.hana.asks("7:40", group="all", mentioned=False, quoted=BUS)
    assert (world.received("all"), world.hana.received) == ([], [])


async def test_the_model_hands_off_with_a_tool_and_staff_hear_of_it_once(start_world):
    world = await start_world(model=True, config=STAFFED)
    world.model.will_call(("hand_off", {}))
    world.model.will_say("I have asked HR.")
    await world.ada.asks(BUS)
    assert [BUS in notice for notice in world.hana.received] == [True]
    assert (await world.last_trace()).verdict == "held"

    world.model.will_say("Paris.")
    await world.hana.asks("What is the capital of France?")
    assert "shuttle" not in world.model.requests[-1].text

    await world.configure(handoff={})
    world.model.will_say("Rome.")
    await world.bo.asks("What is the capital of Italy?")
    assert "hand_off" not in world.model.requests[-1].tool_names


async def test_the_asker_hears_when_a_question_is_closed_or_lapses_and_can_take_one_back(world):
    await world.ada.asks(BUS)
    await world.bo.asks("Where is the first aid kit?")
    said = await world.person("cy").says("Who runs the chess club?")
    await world.settle()
    await world.person("cy").says("", id=said.id, kind="recall")
    await world.hana.asks("/close 1 Ask facilities.")
    assert "Ask facilities" in world.ada.received[-1]
    assert "chess" not in await world.hana.asks("/pending")
    await world.advance(days=8)
    assert "nobody answered" in world.bo.received[-1]


async def test_with_no_staff_nothing_is_promised_but_gaps_are_ranked(start_world):
    world = await start_world(config={"handoff": {"to": None}})
    assert "nobody has been set up" in await world.ada.asks("I want to talk to a person")
    assert "colleague" not in await world.ada.asks("Where is the first aid kit?")
    await world.ada.asks("where is the first aid kit kept")
    await world.ada.asks(BUS)
    await world.bo.asks("shuttle bus: when does it leave?")
    await world.bo.asks("thanks a lot")
    assert [(gap.people, gap.times, "shuttle" in gap.question) for gap in await ranked(world)] == [
        (2, 2, True),
        (1, 2, False),
    ]
    await world.add_document("bus.md", "# Shuttle bus\nThe shuttle bus leaves at 7:40.")
    assert ["aid" in gap.question for gap in await ranked(world)] == [True]


async def test_feedback_is_kept_and_a_wrong_answer_is_a_gap(world):
    await world.add_document("bus.md", "# Shuttle bus\nThe shuttle bus leaves at 7:40.")
    await world.advance(5)
    assert "not answered you" in await world.ada.asks("/good")
    await world.ada.asks(BUS)
    answer = await world.last_trace()
    await world.ada.asks("/good")
    await world.ada.asks("/bad it moved to 8")
    opinions = await world.store.read(feedback.page)
    assert [(each.trace, each.good, each.note) for each in opinions] == [(answer.id, False, "it moved to 8")]
    assert [gap.question for gap in await ranked(world)] == [BUS]


async def test_erasing_a_person_removes_their_questions_and_private_answers(world):
    await world.ada.asks("When does my parking permit expire?")
    await world.hana.asks("/answer 1 On 9 May.")
    await world.ada.asks(BUS)
    await world.bo.asks(BUS)
    ours = {"approvals", "unanswered", "feedback", "pauses", "saved answers"}
    assert "parking" in str((await world.export("sim:ada"))["saved answers"])

    await world.erase("sim:ada")
    await world.settle()

    assert not any(map((await world.export("sim:ada")).__getitem__, ours))
    assert [each.asker for each in await world.store.read(approvals.page, None)] == ["sim:bo"]
    assert "9 May" not in await world.ada.asks("When does my parking permit expire?")


def test_which_messages_are_real_questions():
    real = [
        "公司班车几点发车？",
        "打印机坏了",
        "工牌丢了",
        "食堂在哪",
        "报销流程",
        "how do I get a VPN?",
        "shuttle bus schedule",
    ]
    noise = [
        "好的谢谢",
        "在吗",
        "哈哈哈哈",
        "报销",
        "测试",
        "ok",
        "???",
        "asdf",
        "今天天气不错",
        "nice job",
        "good morning!",
        "how are you?",
        "👍",
        "123",
    ]
    assert [text for text in real + noise if is_real_question(text, registry({}))] == real


def test_which_messages_ask_for_a_person():
    yes = [
        "转人工",
        "请帮我转人工！",
        "人工客服",
        "我要找真人",
        "Talk to a human",
        "This is useless. I need a real person, please",
    ]
    no = [
        "不要转人工",
        "人工智能是什么",
        "人工客服电话是多少",
        "human resources policy",
        "How do I talk to a person in IT about VPN?",
    ]
    assert [text for text in yes + no if wants_a_person(text)] == yes


def test_which_questions_are_about_the_asker():
    yes, no = ["我还剩几天年假", "Was I paid?"], ["How do I get a VPN?", "我们公司班车几点", "我想问食堂在哪"]
    assert [text for text in yes + no if is_personal(text)] == yes


async def test_an_owner_pauses_any_chat_and_a_reply_that_has_not_left_is_called_off(start_world):
    world = await start_world(config=STAFFED | {"people": {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana"]}}})
    await world.add_document("bus.md", "# Shuttle bus\nThe shuttle bus leaves at 7:40.")
    link = world.runtime.channels.get("sim")
    world.runtime.channels.attach("sim", None)
    await world.ada.asks(BUS)
    await world.person("olga").says("/pause sim:ada")
    world.runtime.channels.attach("sim", link)
    await world.advance(60)
    await world.hana.asks("/resume sim:ada")
    await world.ada.asks(BUS)
    assert world.ada.received == []
    await world.person("olga").asks("/resume sim:ada")
    assert "7:40" in await world.ada.asks(BUS)


async def test_the_gaps_command_prints_the_ranking(world, capsys):
    await world.ada.asks(BUS)
    await asyncio.to_thread(gaps, days=36500, as_json=True, home=world.home.path)
    [line] = map(json.loads, capsys.readouterr().out.splitlines())
    assert (line["question"], line["people"]) == (BUS, 1)
