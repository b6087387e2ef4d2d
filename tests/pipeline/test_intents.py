import pytest

from yizhan.pipeline.intents import registry


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("好的谢谢", "thanks"),
        ("太感謝你了！", "thanks"),
        ("OK, thanks a lot!!", "thanks"),
        ("ＴＨＡＮＫＳＳＳ", "thanks"),
        ("在吗？", "greeting"),
        ("Hello there", "greeting"),
        ("👍🏽", "praise"),
        ("嗯嗯，知道了", "acknowledge"),
        ("That’s all, bye", "goodbye"),
    ],
)
def test_pleasantries(text, intent):
    assert registry({}).social(text) == f"social.{intent}"


@pytest.mark.parametrize(
    "text",
    ["thanks, and how do I log in?", "谢谢，那年假有多少天", "可以？", "早退", "okta", "行政", "", "?", "我", "12"],
)
def test_anything_more_is_a_request(text):
    assert registry({}).social(text) is None


def test_actions_and_domains_are_whole_words_and_the_operator_can_add_some():
    known = registry({"domain.payroll": ["payslip", "工资条"], "social.thanks": ["merci"]}.items())
    assert known.of("Cancel my meetings") == {"action.execute", "domain.calendar"}
    assert known.of("查一下工资条") == {"action.query", "domain.payroll"}
    assert known.of("the training address") == set()
    assert known.of("Merci!") == {"social.thanks"}
