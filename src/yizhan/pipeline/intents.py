"""What kind of message this is, from word lists and with no model.

known = hooks.intents()
known.social("好的谢谢")                    # "social.thanks"
known.social("thanks, and how do I log in?")  # None: it asks for something
known.of("cancel my meeting")               # {"action.execute", "domain.calendar"}
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from yizhan.pipeline import intent_words

GREETING = "social.greeting"
THANKS = "social.thanks"
GOODBYE = "social.goodbye"
ACKNOWLEDGE = "social.acknowledge"
LONGEST_SOCIAL = 80

Words = tuple[str, ...]

_FILLER = ""
_ASKS = (
    r"[?？吗呢嘛几哪谁啥]|怎么|怎样|如何|什么|多少|多久|是否|有没有|能不能|能否|可不可以|不了|不上|[坏丢忘]了|失败|报错"
    r"|\b(?:what|when|where|who|which|why|how|need|can['’]?t|cannot|won['’]t|broken)\b"
)
_WORD = re.compile(r"[a-z0-9\u00df-\u052f]+|[^\s!-/:-@\[-`{-~\u2000-\u206f\u3000-\u303f\ufe0f\U0001f3fb-\U0001f3ff]")
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")
_SCRIPT = str.maketrans(intent_words.TRADITIONAL, intent_words.SIMPLIFIED, "'’")


def is_phrased_as_question(text: str) -> bool:
    return re.search(_ASKS, text[:2000].lower()) is not None


def words_of(text: str) -> Words:
    """Whole words where a script has spaces, else single characters. Case, width and punctuation are dropped."""
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold().translate(_SCRIPT)))


class Intents:
    """An intent's name begins with `social.`, `action.` or `domain.`."""

    def __init__(self, phrases: Mapping[str, Sequence[str]]) -> None:
        self.phrases = phrases
        self._social = dict.fromkeys(map(words_of, intent_words.FILLER.split(",")), _FILLER)
        self._others: dict[Words, set[str]] = {}
        for name, listed in phrases.items():
            for words in filter(None, map(words_of, listed)):
                if name.startswith("social."):
                    self._social[words] = name
                else:
                    self._others.setdefault(words, set()).add(name)
        self._longest = max(map(len, [*self._social, *self._others]))

    def social(self, text: str) -> str | None:
        """The intent of a message that is pleasantries and nothing else. One other word makes it a request."""
        if len(text) > LONGEST_SOCIAL:
            return None
        words = tuple(_DRAWN_OUT.sub(r"\1", word) for word in words_of(text))
        # For each place that a run of phrases can reach, the intents on the way there.
        reached: dict[int, frozenset[str]] = {0: frozenset()}
        for start in range(len(words)):
            if start in reached:
                for end in range(start + 1, min(start + self._longest, len(words)) + 1):
                    if (name := self._social.get(words[start:end])) is not None:
                        reached.setdefault(end, reached[start] | {name})
        found = reached.get(len(words), frozenset())
        if "?" in text or "？" in text:
            found &= {GREETING}
        return next((name for name in self.phrases if name in found), None)

    def of(self, text: str) -> frozenset[str]:
        """Either one social intent, or every action and domain that the text has a phrase of."""
        if social := self.social(text):
            return frozenset({social})
        words = words_of(text)
        singular = tuple(word.removesuffix("s") for word in words)
        return frozenset(
            name
            for form in {words, singular}
            for start in range(len(form))
            for length in range(1, self._longest + 1)
            for name in self._others.get(form[start : start + length], ())
        )


def registry(added: Iterable[tuple[str, Sequence[str]]] = ()) -> Intents:
    """The built-in intents, and added phrases for those or for new ones. Cheap to call at each use."""
    return _registry(tuple((name, tuple(phrases)) for name, phrases in added))


@lru_cache(maxsize=4)
def _registry(added: tuple[tuple[str, tuple[str, ...]], ...]) -> Intents:
    phrases = {name: [each.strip() for each in listed.split(",")] for name, listed in intent_words.WORDS.items()}
    for name, more in added:
        phrases.setdefault(name, []).extend(more)
    return Intents(phrases)
