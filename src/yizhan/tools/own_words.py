"""Whether a text holds nothing but what a person wrote."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_HAN = "\u3040-\u30ff\u3400-\u9fff"
"""Scripts with no spaces between words."""
_WORDS = re.compile(rf"[{_HAN}]+|\d+(?:[.,]\d+)+|[^\W_{_HAN}]+|[-,.:?!'\"、。]{{3,}}|[^-,.:?!'\"、。 ]")
"""A little punctuation between words is free. Any other character is a word by itself."""
_LINKS = frozenset(["a", "an", "and", "at", "for", "in", "is", "of", "on", "the", "to", "s"])
_SCHEME = re.compile(r"^https?://")


def are_own_words(texts: Iterable[str], written: Sequence[str]) -> bool:
    """In any order and any case. No word may come more often than it was written, or counting could spell a secret."""
    said = _folded(" ".join(written))
    spare = Counter(_WORDS.findall(said)) + Counter(_LINKS)
    characters = Counter(said)
    for word in (word for text in texts for word in _WORDS.findall(_folded(text))):
        if re.match(f"[{_HAN}]", word):
            characters.subtract(word)
            if any(characters[each] < 0 for each in word) or not _is_pieced_from(word, said):
                return False
        elif spare[word] > 0:
            spare[word] -= 1
        else:
            return False
    return True


def is_quoted(text: str, written: Sequence[str]) -> bool:
    """Letter for letter, as an address or a command must be: the same words in another order are another address."""
    core = _SCHEME.sub("", text.strip()).removesuffix("/")
    whole = re.compile(rf"(?<![\w.@-]){re.escape(core)}(?![\w@-]|\.\w)", re.ASCII)
    return any(core in each and whole.search(each) for each in written)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _is_pieced_from(word: str, said: str) -> bool:
    """Each character stands beside one that it was written beside."""
    pairs = [word[place : place + 2] in said for place in range(len(word) - 1)]
    return len(word) == 1 or all(left or right for left, right in zip([False, *pairs], [*pairs, False], strict=True))
