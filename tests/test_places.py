import pytest

from yizhan.agent.citations import with_sources
from yizhan.core.places import place_in
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Entry


@pytest.mark.parametrize(
    ("where", "chinese"),
    [
        ("p. 12", "第 12 页"),
        ("差旅 > 标准, table 1, row 3", "差旅 > 标准, 表 1, 第 3 行"),
        ("slide 2, row 4", "第 2 张幻灯片, 第 4 行"),
        ("Production line 2", "Production line 2"),
        ("row 3 seating, line 7", "row 3 seating, 第 7 行"),
    ],
)
def test_only_our_own_numbering_is_translated(where, chinese):
    assert (place_in(where, "zh"), place_in(where, "en")) == (chinese, where)


def test_a_models_reply_cites_a_place_in_its_own_language():
    passage = Entry(1, "documents", "a.pdf", "a.pdf", "p. 2", "", EVERYONE, 0)
    assert with_sources("可以。", [passage], "zh") == "可以。\n\n来源：a.pdf, 第 2 页"
