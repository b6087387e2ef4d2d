"""What the everyday-language grammars share: one spelling to match against, and patterns compiled on first use."""

import re
from functools import cache

_TRADITIONAL = (
    "點鐘時後週禮個號兩萬塊錢圓幣這幾鬧設請幫記帳賬刪銷車飯買費單資飲貳嗎麼麽為們過間來給還醫藥電話鐵機開會遲"
    "發麵書計錯對憶關於歡愛農曆歷節陽國慶聖誕臘連續結從現剛當謝煩別說訴視覺繳獎報紅減總導匯筆條張雙隻歲碼換變"
    "誰裡裏樣沒須應該與並數攤辦準備課學廳館飾褲襪妝髮運遊戲門診網購裝維業氣夢閏務衛誤確認歐鎊韓"
)
_SIMPLIFIED = (
    "点钟时后周礼个号两万块钱元币这几闹设请帮记账账删销车饭买费单资饮贰吗么么为们过间来给还医药电话铁机开会迟"
    "发面书计错对忆关于欢爱农历历节阳国庆圣诞腊连续结从现刚当谢烦别说诉视觉缴奖报红减总导汇笔条张双只岁码换变"
    "谁里里样没须应该与并数摊办准备课学厅馆饰裤袜妆发运游戏门诊网购装维业气梦闰务卫误确认欧镑韩"
)


@cache
def _spellings() -> dict[int, int]:
    wide = {code: ord(chr(code - 0xFEE0).lower()) for code in range(0xFF01, 0xFF5F)}
    upper = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
    return wide | upper | str.maketrans(_TRADITIONAL + "\u3000\xa0\t￥￡’‘–—", _SIMPLIFIED + "   ¥£''--")


def fold(text: str) -> str:
    """Lower case, narrow and simplified. The length is kept, so a match's span also cuts the original."""
    return text.translate(_spellings())


@cache
def pattern(source: str) -> re.Pattern[str]:
    """ASCII rules, so that a word boundary falls between a Chinese character and a Latin letter."""
    return re.compile(source, re.ASCII)


def blank(text: str, start: int, end: int) -> str:
    """Take a span out and leave the rest in place."""
    return text[:start] + " " * (end - start) + text[end:]
