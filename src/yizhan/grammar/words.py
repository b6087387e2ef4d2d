"""The closed classes of words. Whatever is in none of them is a person's own name for something."""

import re
from functools import lru_cache

from yizhan.grammar.rules import Rules, phrases
from yizhan.grammar.tokens import Span, Text

PLEASE = phrases(
    """请 [你] | 麻烦 [你] | 帮我 | 帮忙 | 给我 | 替我 | [你] (能不能 | 能否 | 可不可以 | 可以 | 能) | 嗯 | 呃 | 额
    | 哎 | 诶 | 嘿 | 哦
    | 噢 | 那个 | 对了 | 那 | 还有 | 另外 | 顺便 | 然后 | 再 | 也 | 还 | 好的 | 你好 | 您好
    | please | pls | plz | kindly | (can | could | would | will) (you | u) | i (want | need) you to | id like you to
    | hey | hi | hello | yo | ok | okay | so | um | uh | oh | also | and | then | btw | by the way | just | now
    | well | before i forget | quick one | one more thing | is it possible to | [我] 怕 [我] 忘 (了 | 记)"""
)
THANKS = phrases(
    """谢谢 [你 | 啦] | 谢啦 | 谢了 | 多谢 | 辛苦 [了 | 啦] | 拜托 [了] | 好吗 | 好不好 | 行吗 | 可以吗 | 吧 | 啊
    | 呀 | 哈 | 哦 | 啦 | 哟 | 呗 | 嘛
    | thanks | thank you | thx | ty | cheers | please | pls | plz | lol | haha | for me | will you"""
)
_PLEASANTRY = phrases(
    """good (morning | afternoon | evening) | sorry to bother you | if you (can | could | dont mind)
    | (早上 | 上午 | 中午 | 下午 | 晚上) 好 | 早安 | [不好意思] 打扰 (了 | 一下) | (有空 | 方便 | 可以) 的话"""
)
"""Only as a whole clause."""
SORRY = phrases(
    """不对 | 不是 | 不 | [我] [刚才] [记 | 说 | 写 | 打 | 搞 | 弄 | 算] 错了 | 抱歉 | 不好意思 | 哦 | 啊 | 等等
    | 等下 | 其实 | 更正 [一下] | [算了] 还是
    | no | nope | sorry | oops | wait | actually | my (bad | mistake) | correction | [thats] wrong [amount | time]
    | oh | hmm | typo"""
)
"""What begins a correction."""
PERSON = phrases(
    """他 [们] | 她 [们] | 别人 | 人家 | 大家 | 有人 | [我 [的]] (同事 | 朋友 | 同学 | 室友 | 老板 | 领导 | 经理
    | 客户 | 邻居 | 老师 | 房东
    | 老婆 | 老公 | 媳妇 | 对象 | [男 | 女] 朋友 | 男友 | 女友 | 闺蜜 | 爸妈 | 父母 | 家人 | [老] 妈 [妈]
    | [老] 爸 [爸] | 哥 [哥] | 姐 [姐]
    | 弟 [弟] | 妹 [妹] | 儿子 | 女儿 | 孩子 | 娃 | 爷爷 | 奶奶 | 外婆 | 外公 | 阿姨 | 叔叔) | [我们] (公司 | 单位)
    | 系统 | hr
    | (小 | 老) (王 | 李 | 张 | 刘 | 陈 | 杨 | 赵 | 周 | 吴 | 明 | 红 | 孙 | 林)
    | he | she | they | someone | somebody | everyone | people | [my | our | the | a] (friend | friends | boss | wife
    | husband | partner | mum | mom | mother | dad | father | brother | sister | son | daughter | kids | colleague
    | coworker | flatmate | roommate | girlfriend | boyfriend | parents | neighbour | neighbor | company | client)"""
)
"""Somebody other than the speaker."""
_ANSWER = Rules[bool](
    (
        """(是 | 对 | 好 | 嗯 | 要 | 行 | 可以 | 确认 | 确定 | 没错 | 没问题 | 记 [上 | 下]) {的 | 吧 | 啊 | 呀 | 对
        | 嗯} | y | yes | yep | yeah
        | yup | ya | ok | okay | sure | correct | [thats] right | confirm | confirmed | do it | go ahead | please do
        | 👍""",
        True,
    ),
    (
        """(不 | 不是 | 不用 | 不要 | 不对 | 不记 | 别记 | 否 | 算了 | 取消 | 不行) [了] | n | no | nope | nah | dont
        | cancel
        | never mind | nevermind | nvm | forget it""",
        False,
    ),
)

_ASKING = phrases(
    """多少 | 什么 | 怎么 | 怎样 | 如何 | 为啥 | 为何 | 哪 | 谁 | 啥 | 咋 | 几 (点 | 号 | 天 | 个 | 次 | 月 | 楼
    | 岁) | 多久 | 是否 | 吗 | 请问
    | 是不是 | 有没有 | 能不能 | 行不行 | 对不对 | 要不要 | 可不可以 | 会不会"""
)
WH_WORD = phrases("what | whats | how | hows | why | who | whos | where | wheres | when | whens | which | whether")
_AUXILIARY = phrases(
    "(is | are | was | were | do | does | did | can | could | should | will | would | may | am | have | has)"
    "(i | you | we | it | he | she | they | there | the | my | our | this | that)"
)
FUNCTION_WORDS = frozenset(
    """i im ive id ill me you your youre we he she they him her them his their it its this that thats these those there
    am is are was were be been being do does did have has had will would can could should shall may might must
    not no never dont doesnt didnt cant wont isnt wasnt arent if unless because but or so than as when while what whats
    how why who where which at in on to for from with of by about per up over under each every too very just only still
    maybe almost about like said says say ok okay please""".split()  # noqa: SIM905
)
MODAL_WORDS = frozenset(
    """想 要 会 将 能 可以 可能 应该 需要 得 打算 准备 计划 没 没有 不 不会 别 差点 是 有 说 听说 据说 比如 例如 假如 欠
    预计 估计 一般 平时 通常 以前 小时候""".split()  # noqa: SIM905
)
"""Chinese words which show that a clause does not report a deed."""
_DEED_TAGS = frozenset(("v", "ul", "uj", "p", "f", "nr", "l", "i", "y"))
_NOUN_TAGS = frozenset(("n", "ns", "nz", "nt", "nrt", "ng", "vn", "an", "a", "b", "j", "s", "eng", "x", "zg", "m", "q"))


def is_question(span: Span) -> bool:
    if not span:
        return False
    ends_asking = span.after.word == "?" or span.tokens[-1].word in ("呢", "么", "不", "没")
    # 这几天 is "these few days".
    asking = [
        each
        for each in _ASKING.scan(span)
        if each.span.before.word + each.span.words[0] not in ("这几", "那几", "好几")
    ]
    return ends_asking or bool(asking or WH_WORD.opening(span) or _AUXILIARY.opening(span))


def yes_or_no(text: Text) -> bool | None:
    """If that is all that it says, as "yes, please" and 好的，可以 do."""
    said, rest = set(), text.whole
    while rest:
        found = _ANSWER.opening(rest)
        if found:
            said.add(found.value)
        elif not (found := THANKS.opening(rest)) and not rest.tokens[0].is_mark:
            return None
        rest = rest.since(found.span.end if found else rest.start + 1)
    return said.pop() if len(said) == 1 and "?" not in text.whole.words else None


def is_courtesy(span: Span) -> bool:
    return not THANKS.after(PLEASE.after(THANKS.after(span))) or bool(_PLEASANTRY.whole(without_thanks(span)))


def without_thanks(span: Span) -> Span:
    """酒吧 and 花呗 end in a name, not in a particle."""
    while (found := THANKS.closing(span)) and found.span.before.word + found.span.words not in (
        "酒吧",
        "网吧",
        "小哈",
        "花呗",
        "借呗",
    ):
        span = span.until(found.span.start)
    return span


@lru_cache(maxsize=256)
def tagged(words: str) -> tuple[tuple[str, str], ...]:
    """Chinese words with their parts of speech. The first call loads a dictionary."""
    import rjieba

    return tuple(rjieba.tag(words))


def is_noun_phrase(span: Span, *, known: frozenset[str] = frozenset()) -> bool:
    """Whether it only names something. `known` are nouns that the dictionary may take for something else."""
    return _has_only(span, _NOUN_TAGS, known)


def is_deed(span: Span, *, known: frozenset[str] = frozenset()) -> bool:
    """Whether it only names something or something done, with no pronoun, negation, condition or wish."""
    return _has_only(span, _NOUN_TAGS | _DEED_TAGS, known)


def _has_only(span: Span, tags: frozenset[str], known: frozenset[str]) -> bool:
    for token in span.tokens:
        adverb = token.word.endswith(("ally", "ently", "arly", "ably", "edly"))
        if token.word in FUNCTION_WORDS or adverb or (token.is_mark and token.word not in "-&+/."):
            return False
    runs = re.findall(r"[\u3400-\u9fff]+", span.words)
    words = (pair for run in runs if run not in known for pair in tagged(run))
    return bool(span) and all(
        word in known or word == "的" or (tag in tags and word not in MODAL_WORDS) for word, tag in words
    )
