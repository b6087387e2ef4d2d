from pathlib import Path

import yizhan
from yizhan.pipeline import reasons


async def test_why_gives_its_reason_in_the_chats_language(world):
    await world.add_document("leave.md", "# 年假\n员工每年有12天年假。")
    await world.ada.asks("年假有多少天")
    assert "已回答：引用了与问题相符的段落" in await world.ada.asks("/why")


def test_a_reason_with_a_sequel_is_translated_whole_or_not_at_all():
    handed = "the model found no answer, so it was handed to staff"
    assert reasons.translate_reason(handed, "zh") == "模型没有找到答案，已转给同事"
    assert reasons.translate_reason(handed, "en") == handed
    assert reasons.translate_reason("a whim, so it was handed to staff", "zh") == "a whim, so it was handed to staff"


def test_every_translated_reason_is_still_given_somewhere():
    files = [path for path in Path(yizhan.__file__).parent.rglob("*.py") if path != Path(reasons.__file__)]
    source = "".join(path.read_text("utf-8") for path in files)
    assert [reason for reason in (*reasons.CHINESE, *reasons.SEQUELS) if f'{reason}"' not in source] == []
