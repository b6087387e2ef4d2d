"""Helpdesk questions put to a small knowledge base. The questions and their answers are model-labelled."""

from importlib.resources import files

import pytest

from tests.support.embedder import EmbeddingServer
from yizhan.core.readers import ANYONE, OPERATOR, groups_audience
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.question import parse_question
from yizhan.search.tables import entries

SAMPLE_ANSWERS = {
    "How many days of annual leave do I get?": "15 days",
    "Hi, could you please tell me how much sick leave we have? Thanks!": "10 days",
    "when do I need a doctor's note": "more than two days",
    "Can unused leave be carried over?": "5 unused days",
    "how do I apply for annual leave": "People app",
    "What time does the office open?": "9:00",
    "when is lunch": "12:00",
    "what are the working hours": "9:00 to 18:00",
    "Can I work from home?": "two days a week",
    "how long is parental leave": "20 weeks",
    "When are salaries paid?": "10th",
    "where can I find my payslip": "People app",
    "what's the guest wifi": "Larkspur-Guest",
    "I forgot my VPN password": "within 30 minutes",
    "How often do we get new laptops?": "three years",
    "I lost my laptop, what should I do?": "6100",
    "where is the printer": "kitchen",
    "How do I claim expenses?": "Finance app",
    "what is the hotel limit in Chengdu": "420",
    "How much can I spend on meals in Singapore?": "300",
    "年假有多少天？": "15天",
    "谢谢，那年假有多少天？": "15天",
    "你好，请问一下病假一年能休几天呀": "10天",
    "年假没休完怎么办": "结转",
    "年假怎么申请": "人事应用",
    "請問病假需要什麼證明？": "医院证明",
    "几点上班": "9:00",
    "午休多久": "13:30",
    "可以居家办公吗": "两天",
    "什么时候发工资": "10日",
    "工资条在哪看": "人事应用",
    "访客wifi密码是多少": "前台",
    "ＶＰＮ密码忘了怎么办": "自助服务门户",
    "电脑多久换一次": "三年",
    "电脑丢了怎么办": "6100",
    "打印机在哪里": "茶水间",
    "怎么报销": "财务应用",
    "去成都出差住宿标准是多少": "420",
    "上海的餐费一天多少钱": "150",
    "机票可以订什么舱": "经济舱",
}
SAMPLE_SILENT_ON = [
    "How many days of marriage leave do I get?",
    "what is the hotel limit in Tokyo",
    "what is the limit for the hotel per night and meals per day in Tokyo",
    "Is there a gym?",
    "how do I reset my email signature",
    "Where can I park my car?",
    "who is the head of the finance department",
    "what is the dress code",
    "When is the company party?",
    "婚假有多少天",
    "产假有几天？",
    "食堂几点开门？",
    "公司班车几点发车？",
    "东京的住宿标准是多少",
    "门禁密码是多少",
    "加班费怎么算",
    "年终奖什么时候发",
    "怎么申请停车位",
    "hello",
    "ok thanks",
    "好的谢谢",
    "在吗",
    "???",
]

TWO_PAGES = {
    "门店须知.md": "# 门店须知\n## 排班\n下周的班表每周四公布。换班需店长同意。\n"
    "## 工服\n工服每人两套，破损可到仓库以旧换新。",
    "warehouse.md": "# Warehouse\n## Deliveries\nLorries unload at gate 4 between 6:00 and 11:00.\n"
    "## Forklifts\nOnly licensed drivers may use a forklift. Licences are renewed every two years.",
}
TWO_PAGES_ANSWERS = {
    "班表什么时候出": "周四",
    "我想换班，要谁同意？": "店长",
    "工服破了怎么办": "以旧换新",
    "麻烦问下工服发几套": "两套",
    "Which gate do deliveries go to?": "gate 4",
    "who can drive the forklift": "licensed drivers",
    "How often must a forklift licence be renewed?": "two years",
}
TWO_PAGES_SILENT_ON = ["工资什么时候发", "仓库的电话是多少", "where is the fire exit", "how much does a forklift cost"]


async def mistakes(answers, expected, silent_on):
    wrong = {}
    for question, answer in (expected | dict.fromkeys(silent_on)).items():
        outcome = await answers.quote(question, ANYONE, "en")
        if outcome.verdict.kind != ("answered" if answer else "unknown") or (answer or "") not in outcome.text:
            wrong[question] = (outcome.text, [step.text for step in outcome.steps[:1]])
    return wrong


@pytest.fixture
async def sample(drive):
    assert (await drive.library.add(str(files("yizhan") / "sample"))).failures == []
    return drive.world.space.require(KnowledgeAnswers)


async def test_the_sample_handbook_answers_what_it_covers_and_nothing_else(sample):
    assert await mistakes(sample, SAMPLE_ANSWERS, SAMPLE_SILENT_ON) == {}


async def test_two_pages_are_enough(drive):
    for name, text in TWO_PAGES.items():
        drive.write(name, text)
    await drive.add()
    assert await mistakes(drive.world.space.require(KnowledgeAnswers), TWO_PAGES_ANSWERS, TWO_PAGES_SILENT_ON) == {}


def test_a_long_question_stands_alone_however_it_opens():
    assert parse_question("And what about hotels in Chengdu?").follows_on
    assert not parse_question("What about claiming a taxi from the airport to a client's hotel at night?").follows_on


async def test_a_follow_up_leans_on_the_question_before_and_a_fresh_one_does_not(sample):
    for previous, question, expected in [
        ("How many days of annual leave do I get?", "and for sick leave?", "10 days"),
        ("what is the hotel limit in Chengdu", "what about Singapore?", "1,100"),
        ("How many days of annual leave do I get?", "how do I apply for it?", "People app"),
        ("年假有多少天", "那病假呢？", "10天"),
        ("成都的住宿标准是多少", "上海呢", "600"),
        ("年假有多少天", "怎么申请", "人事应用"),
        ("年假有多少天", "那婚假呢？", "don't know"),
        ("年假有多少天", "食堂几点开门", "don't know"),
        ("How many days of annual leave do I get?", "and parking?", "don't know"),
        ("How many days of annual leave do I get?", "thanks", "don't know"),
        ("How many days of annual leave do I get?", "How often are laptops replaced?", "three years"),
    ]:
        assert expected in (await sample.quote(question, ANYONE, "en", previous=previous)).text, question


async def test_the_question_before_decides_between_equal_passages(drive):
    drive.write("a.md", "# Parking\nApply at reception.\n# Lockers\nApply to facilities.")
    await drive.add()
    for previous, expected in [("is there parking", "reception"), ("are there lockers", "facilities")]:
        outcome = await drive.world.space.require(KnowledgeAnswers).quote(
            "how do I apply?", ANYONE, "en", previous=previous
        )
        assert expected in outcome.text


async def test_a_quotation_is_short_cited_and_shown_as_written(drive):
    filler = "The building has a long history. " * 20
    drive.write("notes/site_*.txt", f"{filler}The door code is *4*<b>[9]. {filler}")
    await drive.add()
    reply = await drive.world.ada.asks("what is the door code?")
    assert "The door code is *4*<b>[9]." in reply
    assert "Source: site_*.txt" in reply
    assert len(reply) < 150


async def test_one_endless_sentence_is_cut_to_the_part_that_answers(drive):
    drive.write(
        "a.txt", "".join(f"第{n}层是普通办公区，" for n in range(30)) + "母婴室设在顶楼东侧，" + "其余另行通知，" * 20
    )
    await drive.add()
    reply = await drive.world.ada.asks("母婴室在哪里")
    assert "顶楼东侧" in reply
    assert len(reply) <= 240


async def test_not_knowing_is_said_in_the_askers_language_and_names_nothing(sample):
    outcome = await sample.quote("东京的住宿标准是多少", ANYONE, "zh")
    assert (outcome.text[:4], outcome.sources, outcome.confidence) == ("我不知道", (), 0)
    assert ".md" not in repr(outcome)


async def test_a_staff_answer_is_found_by_its_question_and_quoted_whole(drive, sample):
    answer = "7:40从南门走。" + "雨天会晚一些。" * 40
    new = entries.NewEntry("Hana", "", answer, frozenset({"everyone"}), 0, "公司班车几点发车？")
    await drive.world.store.write(entries.add, "answers", "1", [new])
    assert answer in (await sample.quote("班车几点发车", ANYONE, "zh")).text


async def test_an_operators_synonyms_count(drive, sample):
    assert (await sample.quote("how much PTO do I have", ANYONE, "en")).verdict.kind == "unknown"
    await drive.world.configure(search={"synonyms": [["PTO", "annual leave"]]})
    assert "15 days" in (await sample.quote("how much PTO do I have", ANYONE, "en")).text


async def test_a_model_is_shown_what_is_relevant_and_nothing_for_small_talk(sample):
    assert "15 days" in (await sample.recall("how much annual leave is there in my first year?", ANYONE))[0].entry.text
    for text in ("good morning", "谢谢你", "write me a poem about the sea", "你是谁"):
        assert await sample.recall(text, ANYONE) == [], text


async def test_a_weak_restricted_passage_does_not_ride_along_with_a_strong_public_one(drive, sample):
    drive.write("pay.md", "# Pay\nThe annual bonus of a director is 90000. Those who leave forfeit it.")
    await drive.add("pay.md", groups_audience(["hr"]))
    public = await sample.recall("how many days of annual leave?", OPERATOR)
    assert public
    assert all(ANYONE.may_see(hit.entry.audience) for hit in public)
    assert "90000" in (await sample.recall("what is a director's annual bonus?", OPERATOR))[0].entry.text


async def test_a_model_is_shown_a_passage_that_is_alike_only_in_meaning(drive, sample):
    drive.write("cars.md", "Car hire")
    await drive.add()
    async with EmbeddingServer() as server:
        await drive.world.configure(embedding=server.settings(), search={"reranker": {"model": "none"}})
        await drive.world.space.index.catch_up()
        assert (await sample.recall("automobile", ANYONE))[0].entry.text == "Car hire"


async def test_a_hyphen_does_not_make_another_word(drive):
    drive.write("it.md", "Guest Wi-Fi needs a code. Staff email has no quota.")
    await drive.add()
    assert (
        await mistakes(
            drive.world.space.require(KnowledgeAnswers), {"guest wifi?": "a code", "e-mail quota?": "no quota"}, []
        )
        == {}
    )


async def test_odd_questions_get_a_verdict(sample):
    for text in (
        "",
        " ",
        "\0",
        "\ud800年假",
        "🙂",
        "年假" * 5000,
        "a-" * 3000,
        "有給休暇は何日ですか",
        "отпуск",
        "'s (",
    ):
        for question, previous in ((text, "年假"), ("那病假呢", text)):
            outcome = await sample.quote(question, ANYONE, "zh", previous=previous)
            assert outcome.verdict.kind in ("answered", "unknown")
            assert 0 <= outcome.confidence <= 1
