"""What a question is about, as the words that an answer should hold."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby

from yizhan.core.frozen import frozen
from yizhan.plugins.knowledge import vocabulary
from yizhan.search import stopwords
from yizhan.search.terms import normalise, question_terms, terms

LONGEST_QUESTION = 500
LIGHT_WORD = 0.25
KIND_ASKED_FOR = 0.4
LONE_CHARACTER = 0.5
VERB = 0.7
NAME = 1.4
STANDS_ALONE = 6
"""With this many telling words a question has a subject of its own, even if it opens with "and" or "what about"."""

_WHICH = "\ue000"
"""Stands for "which", so that the word after it is still known when the grammar is gone."""
_FUNCTION_TAGS = frozenset(["c", "p", "r", "f", "q", "u", "d", "y"])
"""The segmenter's conjunctions, prepositions, pronouns, words of position, measure words, particles and adverbs."""

HAN = "[\u3400-\u9fff]+"
_PREFIX_HYPHEN = r"-(?:(?<=\b[a-z]-)|(?<=\b[a-z]{2}-))(?=[a-z])"  # e-mail, wi-fi


@frozen
class Keyword:
    text: str
    """A stem, or Chinese as it is written."""
    chinese: bool
    importance: float

    @property
    def terms(self) -> list[str]:
        """Those by which the index knows it."""
        pairs = [*map(str.__add__, self.text, self.text[1:])] if self.chinese else []
        return pairs or [self.text]


@frozen
class Question:
    keys: tuple[Keyword, ...]
    terms: tuple[str, ...]
    """As search has them. Their pairs of characters run across words, and so tell one long name from another."""
    wants_number: bool
    follows_on: bool
    """It may lean on the question before."""

    @property
    def has_subject(self) -> bool:
        """Light words alone can make one, as in "working hours"."""
        return sum(key.importance for key in self.keys) > LIGHT_WORD


@lru_cache(maxsize=64)
def parse_question(text: str) -> Question:
    """Kept for a moment, as several steps of one turn ask for it."""
    text = text[:LONGEST_QUESTION]
    bare = re.sub(stopwords.COURTESY, " ", normalise(text))
    subject, numbers = re.subn(vocabulary.ASKS_FOR_A_NUMBER, " ", bare)
    subject = re.sub(vocabulary.ASKS_FOR_A_KIND, _WHICH, re.sub(vocabulary.THEN, " ", subject))
    subject = re.sub(stopwords.GRAMMAR, " ", subject)
    keys = tuple(dict.fromkeys([*_spelled_keys(subject, text), *_chinese_keys(subject)]))
    telling = sum(key.importance >= VERB for key in keys)
    follows_on = telling < 2 or (telling < STANDS_ALONE and bool(re.search(vocabulary.FOLLOWS_ON, bare)))
    return Question(keys, tuple(question_terms(text)), bool(numbers), follows_on)


def stems(normalised: str) -> list[str]:
    """Of everything but Chinese."""
    spelled = normalised if normalised.isascii() else re.sub(HAN + "|[，。、：；“”《》]", " ", normalised)
    found = terms(re.sub(_PREFIX_HYPHEN, "", spelled) if "-" in spelled else spelled)
    return list(map(_regular_forms().get, found, found))


def _spelled_keys(subject: str, as_typed: str) -> Iterator[Keyword]:
    """A passage may put a verb or an adverb in other words, but hardly a name."""
    importance: dict[str, float] = {}
    for pattern, weight in ((r"\w{3,}ed\b", VERB), (r"\w{4,}ly\b", LIGHT_WORD), (r"(?<=[^.?!] )[A-Z]\w+|\d\w*", NAME)):
        if words := re.findall(pattern, as_typed):
            importance |= dict.fromkeys(stems(normalise(" ".join(words))), weight)
    empty, light = _listed(vocabulary.EMPTY), _listed(vocabulary.LIGHT)
    for stem in stems(subject):
        if stem not in empty:
            yield Keyword(stem, False, LIGHT_WORD if stem in light else importance.get(stem, 1))


def _chinese_keys(subject: str) -> Iterator[Keyword]:
    """What the dictionary lacks, such as 年假 or a name, comes out in single characters and is put together again."""
    empty, light = _listed(vocabulary.EMPTY), _listed(vocabulary.LIGHT)
    for which, run in re.findall(f"({_WHICH}?)({HAN})", subject):
        import rjieba

        found: list[tuple[str, str]] = []
        for loose, group in groupby(rjieba.tag(run, False), lambda word: len(word[0]) == 1 and word[0] not in empty):
            words = [(word, tag) for word, tag in group if word not in empty]
            found += _rejoined(words) if loose else words
        for word, tag in found:
            importance = LIGHT_WORD if word in light or tag in _FUNCTION_TAGS else _importance(word, tag)
            if which and tag != "q":
                # Asked which newspaper, a passage names one, and need not call it a newspaper.
                importance, which = min(importance, KIND_ASKED_FOR), ""
            yield Keyword(word, True, importance)


def _rejoined(characters: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """One name, less a verb that it happens to stand beside. A function word and a verb, as in 而称, make none."""
    if len(characters) > 2 and characters[-1][1] == "v":
        return [*_rejoined(characters[:-1]), characters[-1]]
    if len(characters) > 2 and characters[0][1] == "v":
        return [characters[0], *_rejoined(characters[1:])]
    tags = {tag for _, tag in characters}
    if len(characters) == 1 or (tags & _FUNCTION_TAGS and tags <= _FUNCTION_TAGS | {"v", "a", "m"}):
        return characters
    return [("".join(character for character, _ in characters), "nz")]


def _importance(word: str, part_of_speech: str) -> float:
    if len(word) == 1:
        return LONE_CHARACTER
    if part_of_speech.startswith(("nr", "ns", "nt", "nz")):
        return NAME
    return VERB if part_of_speech in ("v", "a", "ad") else 1


@cache
def _listed(words: str) -> frozenset[str]:
    return frozenset([*re.findall(HAN, words), *stems(re.sub(HAN, "", words))])


@cache
def _regular_forms() -> dict[str, str]:
    pairs = terms(vocabulary.IRREGULAR)
    return dict(zip(pairs[::2], pairs[1::2], strict=True))
