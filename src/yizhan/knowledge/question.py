"""What a question is about, as the words that an answer should hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from yizhan.knowledge import vocabulary
from yizhan.search import filler
from yizhan.search.terms import normalise, question_terms, terms

LONGEST_QUESTION = 500
LIGHT_WORD = 0.35
LONE_CHARACTER = 0.5

HAN = "[\u3400-\u9fff]+"


@dataclass(frozen=True)
class Key:
    text: str
    """A stem, or Chinese as it is written."""
    chinese: bool
    importance: float

    @property
    def terms(self) -> list[str]:
        """Those by which the index knows it."""
        pairs = [*map(str.__add__, self.text, self.text[1:])] if self.chinese else []
        return pairs or [self.text]


@dataclass(frozen=True)
class Question:
    keys: tuple[Key, ...]
    terms: tuple[str, ...]
    """As search has them. Their pairs of characters run across words, and so tell one long name from another."""
    wants_number: bool
    follows_on: bool
    """It may lean on the question before."""

    @property
    def has_subject(self) -> bool:
        return any(key.importance > LIGHT_WORD for key in self.keys)


def understand(text: str) -> Question:
    text = normalise(text[:LONGEST_QUESTION])
    bare = re.sub(filler.COURTESY, " ", text)
    subject, numbers = re.subn(vocabulary.ASKS_FOR_A_NUMBER, " ", bare)
    keys = tuple(dict.fromkeys(_keys(re.sub(filler.GRAMMAR, " ", subject))))
    terse = sum(key.importance == 1 for key in keys) < 2
    follows_on = terse or bool(re.search(vocabulary.FOLLOWS_ON, bare))
    return Question(keys, tuple(question_terms(text)), bool(numbers), follows_on)


def stems(normalised: str) -> list[str]:
    """Of everything but Chinese."""
    return terms(normalised if normalised.isascii() else re.sub(HAN + "|[，。、：；“”《》]", " ", normalised))


def _keys(text: str) -> Iterator[Key]:
    empty, light = _listed(vocabulary.EMPTY), _listed(vocabulary.LIGHT)
    for stem in stems(text):
        if stem not in empty:
            yield Key(stem, False, LIGHT_WORD if stem in light else 1)
    for run in re.findall(HAN, text):
        for word in _words(run, empty):
            yield Key(word, True, LIGHT_WORD if word in light else LONE_CHARACTER if len(word) == 1 else 1)


def _words(run: str, empty: frozenset[str]) -> Iterator[str]:
    """What the dictionary lacks, such as 年假 or a name, comes out in single characters and is put together again."""
    import rjieba

    for loose, group in groupby(rjieba.cut(run, False), lambda word: len(word) == 1 and word not in empty):
        words = [word for word in group if word not in empty]
        yield from ["".join(words)] if loose else words


@cache
def _listed(words: str) -> frozenset[str]:
    return frozenset([*re.findall(HAN, words), *stems(re.sub(HAN, "", words))])
