"""Tells, with no model, whether a message asks what is remembered."""

import re

from yizhan.core.wording import fold
from yizhan.plugins.memory.claims import ALLERGY, BIRTHDAY, DISLIKES, EMPLOYER, HOME, INCOME, JOB, LIKES, NAME

LONGEST_QUESTION = 120

_SELF = re.compile(r"\b(?:i|me|my|myself)\b|我", re.IGNORECASE)
_ALL_ABOUT_ME = (
    r"(?:(?:tell|show) me )?(?:what|everything) (?:do )?you (?:know|remember) (?:about|of) me|what do you remember"
    r"|what have you (?:remembered|learn(?:ed|t))(?: about me)?|(?:show|list)(?: me)? (?:my|your) memor(?:y|ies)"
    r"|(?:查看|看看|看一?下|列出|显示)(?:我|你)的记[忆憶]"
    r"|你都?(?:知道|记得|了解|记住了?)(?:关于)?我的?(?:些?什么|哪些|多少)(?:事情?|信息)?"
    r"|(?:[关關][于於]我|你[对對]我).{0,2}?你?都?有?(?:知道|记得|了解)(?:些?什么|哪些|多少)|你都?记住了些?什么"
)
_RECOLLECT = (
    r"\b(?:did|have) i (?:tell|told|say|said|mention)|\bdid we (?:talk|discuss)|我.{0,8}(?:说|提|聊|告诉你)[过了]"
)
_RECOLLECTED = (
    r"(?:what|when) (?:did|have) i (?:tell you|told you|say|said|mention(?:ed)?)(?: about)? (?P<what>.+)",
    r"关于(?P<what>.+?)[，,]?我.{0,4}[说提]过些?什么",
    r"我(?:之前|以前)?(?:跟你|和你)?[说提]过的?(?:关于)?(?P<what>.+?)(?:的?什么|是什么|的事吗|吗)",
)
_ASKS_FOR_A_FACT = (
    r"^(?:what|where|when|who|which|how m(?:uch|any)|do you (?:know|remember)|am i |do i (?:like|have) )"
    r"|^(?:please )?(?:tell|remind) me (?:wh|my |of my )|^my \w+(?: \w+)?\?$"
    r"|什么|啥|哪|谁|多少|几[号点]|还记得|告诉我"
)
_DO_YOU_KNOW = r"^(?:do you (?:still )?(?:know|remember) |你还?(?:知道|记得))"
_RELATIONS = {
    (NAME,): r"who am i|who i am|(?:what(?:'s| is) )?my name(?: is)?|what my name is|"
    r"我是谁|我叫(?:什么|啥)(?:名字)?|我的名字(?:[是叫]什么)?",
    (HOME,): r"(?:where|(?:what|which) city) (?:do )?i live(?: in)?|my (?:city|home|location|address)|"
    r"我家?住在?(?:哪[里儿]?|哪个城市|什么地方)|我住的地方|我的住址",
    (
        JOB,
        EMPLOYER,
    ): r"what (?:do )?i do for (?:a living|work)|(?:what(?:'s| is) )?my (?:job|occupation)|"
    r"我是?做什么(?:工作的?|的)|我的(?:职业|工作)(?:是什么)?",
    (EMPLOYER,): r"where (?:do )?i work|who do i work for|my employer|我在哪[里儿]?(?:工作|上班)",
    (BIRTHDAY,): r"(?:when(?:'s| is) )?my birthday|我的?生日(?:是?(?:什么时候|哪天|几号))?",
    (INCOME,): r"(?:how much|what) (?:do )?i earn|my (?:salary|income)|我的(?:收入|工资|月薪)",
    (LIKES,): r"what (?:do )?i (?:like|love|enjoy)|我喜欢[吃喝]?(?:什么|啥)",
    (DISLIKES,): r"what (?:do i (?:dislike|hate|not like)|don't i like)|我(?:不喜欢|讨厌)[吃喝]?(?:什么|啥)",
    (ALLERGY,): r"what am i allergic to|my allerg(?:y|ies)|我对(?:什么|啥)过敏",
}


def asks_for_all(text: str) -> bool:
    if len(text) > LONGEST_QUESTION or not re.search("(?i)you|memor|[你记記]", text):
        return False
    return bool(re.fullmatch(f"(?:{_ALL_ABOUT_ME})(?: so far| now|[呢啊呀])?", fold(_plain(text))))


def asks_what_was_said(text: str) -> bool:
    return mentions_self(text) and bool(re.search(_RECOLLECT, _plain(text)))


def recollected_topic(text: str) -> str | None:
    """The X of "what did I say about X?"."""
    if len(text) > LONGEST_QUESTION or not asks_what_was_said(text):
        return None
    found = next(filter(None, (re.fullmatch(pattern, _plain(text)) for pattern in _RECOLLECTED)), None)
    return found["what"] if found else None


def relations_asked(text: str) -> tuple[str, ...]:
    """For "where do I live?" and its kind, and for the "where I live" of a request to forget."""
    if len(text) > LONGEST_QUESTION or not mentions_self(text):
        return ()
    bare = re.sub(r" now$| again$|现在|[吗呢来着]+$", "", re.sub(_DO_YOU_KNOW, "", _plain(text)))
    return next((relations for relations, pattern in _RELATIONS.items() if re.fullmatch(pattern, bare)), ())


def asks_for_a_fact(text: str) -> bool:
    """Not how to do something, nor whether one may."""
    if len(text) > LONGEST_QUESTION:
        return False
    text = text.lower()
    asks = re.search(_ASKS_FOR_A_FACT, text)
    return bool(asks) and not re.search(r"\b(?:can|should|could|may|must|how(?! m[au]))\b|怎么|如何|可以|应该|能", text)


def asks_for_own_fact(text: str) -> bool:
    """As "what is my locker?" does."""
    return asks_for_a_fact(text) and bool(re.search(r"\bmy\b|我的", text.lower()))


def mentions_self(text: str) -> bool:
    return bool(_SELF.search(text))


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split()).rstrip(" ?？.。!！")
