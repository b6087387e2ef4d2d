"""Reads the answer to "what should I call you?". Whatever might be a request instead is left alone."""

import re
import unicodedata

LONGEST_NAME = 40
SURNAMES = (
    "小老阿王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟"
    "谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严武戴莫孔汤欧張劉陳楊黃趙吳"
)
NOT_NAMES = (
    "a an the i me my you your it this that is are am do does can could please not help start stop cancel undo test "
    "menu why tell give write make translate joke time date today tomorrow back later here new at on in to from with "
    "about looking trying going getting having wondering sorry sick ill late tired hungry busy lost stuck confused "
    "locked off out away done ready"
)
NOT_IN_CHINESE_NAMES = (
    r"[吗呢么啥几哪谁的了是不请帮要查点号费假饭报销表单资]|周[一二三四五六日末]"
    r"|^(?:任务|方案|程序|马上|金额|余额)"
)

_INTRODUCED = (
    r"(?i)(?:(?:hi|hello|你好)[,! ]*)?"
    r"(?:(?:you can |just |please )?call me |my name(?: is|['’]s) |(i['’]?m|i am|it['’]s) "
    r"|(?:你可以|请|就)?叫我|我叫|我的名字[是叫]|(我是))(.+?)(?:就好|就行|就可以|好了|吧)?"
)
_LATIN_WORD = r"[^\W\d_]+(?:['’.-][^\W\d_]+)*"
_HAN = r"[\u3400-\u9fff]{1,4}"


def clean_name(text: str) -> str:
    """One line with no hidden characters. Empty if it is too long."""
    name = "".join(char for char in " ".join(text.split()) if not unicodedata.category(char).startswith("C"))
    return name if len(name) <= LONGEST_NAME else ""


def name_in(text: str) -> tuple[str, bool] | None:
    """The name, and whether the text says that it is one."""
    said = clean_name(unicodedata.normalize("NFKC", text)).rstrip(".!。~ ")
    found = re.fullmatch(_INTRODUCED, said)
    name = found[3].strip() if found else said
    stated = found is not None and not (found[1] or found[2])
    if re.search(_HAN, name):
        plausible = re.fullmatch(_HAN, name) and not re.search("[吗呢么啥几哪谁]|起床|一下", name)
        usual = len(name) in (2, 3) and name[0] in SURNAMES and not re.search(NOT_IN_CHINESE_NAMES, name)
        return (name, stated) if plausible and (stated or usual) else None
    words = name.split()
    if not 0 < len(words) <= 3 or not all(re.fullmatch(_LATIN_WORD, word) for word in words):
        return None
    if not set(name.casefold().split()).isdisjoint(NOT_NAMES.split()):
        return None
    return (name, stated) if stated or len(words) == 1 or all(word[0].isupper() for word in words) else None
