"""Tells, with no model, whether a message asks to forget, or what is remembered."""

import re
from dataclasses import replace

from yizhan.core.frozen import frozen
from yizhan.core.wording import fold
from yizhan.plugins.memory.claims import ALLERGY, BIRTHDAY, DISLIKES, EMPLOYER, HOME, INCOME, JOB, LIKES, NAME

LONGEST_QUESTION = 120

_CUE = re.compile(r"forget|memor|[记記忘]", re.IGNORECASE)
_SELF = re.compile(r"\b(?:i|me|my|myself)\b|我", re.IGNORECASE)
_POLITE = r"(?:(?:please|pls|can you|could you|i want you to|just|now)[ ,]+)*"
_HAN_POLITE = "(?:请|麻烦|你|帮我|给我|要)*"
_IS_QUESTION = r"[?？]\W*$|[吗嗎么麼呢]\W*$|了[没沒]有?\W*$|怎[么麼]|如何|咋"
_FORGET = (
    rf"{_POLITE}forget (?P<sure>(?:all |everything )?about |that |the fact that |"
    r"(?:what|everything) i (?:said|told you) about |everything you know about )?(?P<what>[^,;]+?)"
    r"(?:,? (?:please|thanks|thank you))?",
    rf"{_HAN_POLITE}(?P<sure>忘掉|(?<=[请你])忘记|忘记(?=关于|我(?!.*了$))|(?:不要|别)再?记[住着])(?P<what>[^,]+?)吧?",
    rf"{_HAN_POLITE}(?P<sure>把)(?P<what>[^,]+?)给?(?:忘掉|忘了吧|忘记吧)吧?",
    rf"{_HAN_POLITE}(?P<sure>忘[了记])(?P<what>[^,]+?)吧",
    rf"{_HAN_POLITE}(?P<sure>删[除掉]|清除)(?:你?[关關][于於])?(?P<what>[^,]+?)的记[忆憶]吧?",
    rf"{_HAN_POLITE}(?P<sure>把)(?:[关關][于於])?(?P<what>[^,]+?)的记[忆憶]给?(?:删[除掉]?|清除)了?吧?",
    rf"{_POLITE}(?P<sure>delete|remove|erase) (?:the|your|my|any) memor(?:y|ies) (?:about|of|that) (?P<what>[^,;]+)",
)
_HAS_FORGOTTEN = "^你.*了$"
_MAY_HAVE_FORGOTTEN = r"你?忘记(?!关于|.*吧$)|forget (?!my |the |our )(?:\w+ )?(?:password|pin)$"
_ASKS = "多少|什么|哪|谁|啥|几[号点]"
_OF_MEMORY = "memor|know|said|told|记[忆憶]|关于"
_NEVER_MIND = (
    r"(?:it|that|this|them|(?:the|my) (?:last|previous) \w+|what i (?:just )?said|i (?:asked|said).*)(?: then)?"
    r"|它|这个?|那个?|这件?事"
)
_EVERYTHING = (
    r"everything(?: you know)?|me|all(?: of it)?|all (?:my|your) memor\w+"
    r"|(?:关于)?我?的?(?:一切|所有|全部)的?(?:事情?|记忆|信息)?|我"
)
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
    r"^(?:what|where|when|who|which|do you (?:know|remember)|am i |do i (?:like|have) )"
    r"|什么|哪|谁|多少|几[号点]|还记得"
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


@frozen
class Forget:
    what: str
    sure: bool
    """It can hardly mean anything else, so it is ours even if nothing matches."""
    of_memory: bool = True
    """It says that a memory is to go. "Forget about Oslo" may only change the subject."""
    may_be_a_report: bool = False
    """忘记 is also "forgot", and so is the "forget" of "forget email password"."""

    @property
    def everything(self) -> bool:
        return bool(re.fullmatch(_EVERYTHING, fold(_plain(self.what))))


def to_forget(text: str) -> Forget | None:
    if not _CUE.search(text) or (re.search(_IS_QUESTION, text) and not re.match("(?i)(?:can|could) you", text)):
        return None
    text = _plain(text)
    found = next(filter(None, (re.fullmatch(pattern, fold(text)) for pattern in _FORGET)), None)
    if not found or re.fullmatch(_NEVER_MIND, found["what"]) or re.match("to |how to ", found["what"]):
        return None
    what, verb = text[slice(*found.span("what"))], found.string[: found.start("what")]
    if re.search(_HAS_FORGOTTEN, found.string) or (re.search(_ASKS, found["what"]) and not relations_asked(what)):
        return None
    of_memory = bool(re.search(_OF_MEMORY, verb + found.string[found.end("what") :]))
    may_be_a_report = bool(re.match(_MAY_HAVE_FORGOTTEN, found.string))
    request = Forget(what, bool(found["sure"]), of_memory, may_be_a_report)
    return replace(request, sure=request.sure or request.everything)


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
    return bool(asks) and not re.search(r"\b(?:can|should|could|may|must|how)\b|怎么|如何|可以|应该|能", text)


def mentions_self(text: str) -> bool:
    return bool(_SELF.search(text))


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split()).rstrip(" ?？.。!！")
