"""Chinese questions that are not worded as the document is. The texts and questions are model-written."""

import pytest

from yizhan.core.readers import ANYONE
from yizhan.plugins.knowledge.answers import KnowledgeAnswers

PAGES = {
    "刊物.md": "新员工入职满一个月后订阅《驿站周报》。订阅费由行政部承担。",
    "仓库.md": "叉车每周五检修。检修记录交给设备科存档。",
    "食堂.md": "食堂周末供应早餐和午餐。餐卡在一楼充值。",
    "宿舍.md": "宿舍晚上十一点锁门。晚归须在门卫处登记。",
}


@pytest.fixture
async def answers(drive):
    for name, text in PAGES.items():
        drive.write(name, text)
    await drive.add()
    return drive.world.space.require(KnowledgeAnswers)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("新员工订阅哪种报纸？", "驿站周报"),
        ("订阅费由什么部门承担", "行政部"),
        ("除了早餐之外，食堂究竟还供应什么？", "午餐"),
        ("那么到底为何叉车竟然每周五都检修", "每周五"),
    ],
)
async def test_words_that_only_frame_the_question_need_not_be_in_the_passage(answers, question, expected):
    outcome = await answers.quote(question, ANYONE, "zh")
    assert outcome.verdict.kind == "answered"
    assert expected in outcome.text


@pytest.mark.parametrize("question", ["班车走哪条路线？", "体检去哪家医院", "食堂的电话是什么", "宿舍能养什么宠物"])
async def test_the_subject_must_still_be_there(answers, question):
    assert (await answers.quote(question, ANYONE, "zh")).verdict.kind != "answered"
