"""Whether one text says all that another is about. It may load dictionaries, so it stays off the event loop."""

import re

from yizhan.search.terms import normalise, question_terms, terms

_HAN = r"[\u3400-\u9fff]"
_FILLER = (
    r"\b(?:do you (?:still )?(?:know|remember)|(?:please )?(?:tell|remind) me"
    r"|how m(?:uch|any)|again|now|called|named)\b"
    r"|你?还?(?:知道|记得)|关于|有关|(?:跟你|和你)?[说提]过的?|告诉过?你的?|请?告诉我|[这那]件事|的事情?|的信息|现在|来着"
    r"|是?(?:(?:什么|啥)时候|什么|哪[里儿个天]?|多少|几[号点]|谁|啥)|[我的了是在吗呢吧叫]"
)
_EMPTY_TERMS = frozenset({"i", "m", "my", "me", "the", "is", "that", "what", "s", "it", "a", "who", "where", "when"})


def topic_of(text: str) -> frozenset[str]:
    """Stemmed words, and whole runs of Chinese: pairs of characters would straddle the words that were dropped."""
    bare = re.sub(_FILLER, " ", normalise(text))
    runs = re.findall(f"{_HAN}+", bare)
    return frozenset([*runs, *question_terms(re.sub(_HAN, " ", bare))]) - _EMPTY_TERMS


def says(text: str, *topics: frozenset[str]) -> bool:
    """Whether the text has every word of any one of the topics."""
    plain = normalise(text)
    words = set(terms(re.sub(_HAN, " ", plain)))
    joined = re.sub("[的了]", "", plain)
    return any(
        topic and all(word in words or (re.match(_HAN, word) and word in joined) for word in topic) for topic in topics
    )
