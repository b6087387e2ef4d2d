"""Tells a real question from a complaint, small talk or a personal matter."""

import re

from yizhan.pipeline.intents import is_phrased_as_question, words_of

LONGEST_REQUEST = 120
LONGEST_READ = 2000

_DISPUTES = (
    r"\W*(?:(?:no|nope|hmm+|sorry|um)\W+)*"
    r"(?:(?:(?:that|this|it|you|(?:that|this|the|your) answer)(?:['’]s|['’]re| is| are| was)? )?"
    r"(?:just |totally |all )?(?:wrong(?: answer)?|incorrect|outdated|out of date"
    r"|(?:not|isn['’]t) (?:right|correct|true|it|helpful"
    r"|what i (?:asked|meant|wanted)(?: for)?)|(?:doesn|didn)['’]?t (?:help|answer my question))"
    r"|(?:[你这那]个?)?(?:回答|答案|[说答]得?的?)?(?:好像|完全|根本)?(?:不对|不正确|不准确?|错了|有误|是错的)[吧啊呀哦]?"
    r"|答非所问|(?:我问的)?不是(?:问)?这个)"
    r"(?:[,.!，。！;；:：~]+\s*(?P<note>[^?？]*)|\W*)"
)
_SMALL_TALK = r"不错|真好|太好|好棒|厉害|愉快|快乐|开心|哈哈|\b(?:nice|great|good|cool|awesome|lovely|happy|love|wow)\b"
_ANYONE_COULD_ASK = (
    r"\b(?:how|where|who|whom|when|what) (?:do|can|should|could|would|may) i\b|\b(?:can|could|may|should) i\b"
    r"|\bdo i (?:need|have to)\b|\b(?:tell|help|let|excuse|remind) me\b|\bi(?: want| need|['’]d like| would like) to\b"
    r"|我们|我司|帮我|告诉我|我(?:想|要|该|应该|可以|能|需要|怎么|怎样|如何|在哪|去哪)"
)
_FIRST_PERSON = r"\b(?:i|me|my|mine|myself)\b|我|本人|俺"


def dispute_in(text: str) -> str | None:
    """None unless it says that an answer was wrong, and asks nothing new. Otherwise whatever it adds."""
    found = len(text) <= LONGEST_REQUEST and re.fullmatch(_DISPUTES, text.strip(), re.IGNORECASE)
    note = (found["note"] or "").strip() if found else None
    return None if note and is_phrased_as_question(note) else note


def is_small_talk(text: str) -> bool:
    """Praise and good wishes, with nothing asked."""
    return not is_phrased_as_question(text) and re.search(_SMALL_TALK, text[:LONGEST_READ].lower()) is not None


def is_personal(question: str) -> bool:
    """Whether the asker speaks of themselves. It only keeps questions apart: it must never decide who reads what."""
    return bool(re.search(_FIRST_PERSON, re.sub(_ANYONE_COULD_ASK, " ", question[:LONGEST_READ].lower())))


def question_key(text: str) -> str:
    """Equal for two messages that differ only in case, width and punctuation."""
    return " ".join(words_of(text[:LONGEST_READ]))
