"""Keyword rules: which one, if any, answers a message."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from yizhan.pipeline.intents import Words, words_of
from yizhan.plugins.rules.config import RuleSettings, compile_pattern

Fold = Callable[[str], str]
"""Makes letter case, width and script alike."""

_EDGES = " .,!?;:~…。、"
_PARTICLES = frozenset("的了吗呢啊呀吧")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
SHORTEST_WITH_A_TYPO = 5
SHORTEST_WITH_TWO = 10
CHARACTERS_FOR_A_TYPO = 8
"""One character is often the whole difference: 年假有多少天 and 病假有多少天 want different answers."""


class RuleMatcher:
    """An exact rule wins, then `contains` and `regex` in their order, then the fuzzy rule with the most words."""

    def __init__(self, rules: Sequence[RuleSettings], fold: Fold) -> None:
        self._fold = fold
        self._exact = {_bare(self._plain(rule.pattern)): rule for rule in reversed(rules) if rule.match == "exact"}
        self._searches = [(self._search(rule), rule) for rule in rules if rule.match in ("contains", "regex")]
        fuzzy = [(_needed(fold(rule.pattern)), rule) for rule in rules if rule.match == "fuzzy"]
        self._fuzzy = sorted((each for each in fuzzy if each[0]), key=lambda each: -len(each[0]))

    def find(self, text: str) -> RuleSettings | None:
        plain = self._plain(text)
        rule = self._exact.get(_bare(plain)) or next((rule for finds, rule in self._searches if finds(plain)), None)
        if rule or not self._fuzzy:
            return rule
        words = words_of(plain)
        pairs = {first + second for first, second in pairwise(words)}
        said = {*words, *pairs}
        return next((rule for needed, rule in self._fuzzy if _resembles(needed, said)), None)

    def _plain(self, text: str) -> str:
        return " ".join(self._fold(text).split())

    def _search(self, rule: RuleSettings) -> Callable[[str], object]:
        if rule.match == "contains":
            part = self._plain(rule.pattern)
            return lambda text: part and part in text
        # Only the literal text is folded: `\D` is not `\d`, and a full-width bracket opens no group.
        folded = _NOT_ASCII.sub(lambda run: re.escape(self._fold(run[0])), rule.pattern)
        try:
            search: Callable[[str], object] = compile_pattern(folded).search
        except ValueError:  # Folding can put the ends of a range out of order.
            search = compile_pattern(rule.pattern).search
        return search


def _bare(text: str) -> str:
    return text.strip(_EDGES) or text


def _needed(pattern: str) -> Words:
    return tuple(word for word in words_of(pattern) if word not in _PARTICLES)


def _resembles(needed: Words, said: set[str]) -> bool:
    """Every word is there, in any order, give or take a slip. `said` has the words, and each two run together."""
    characters = [word for word in needed if len(word) == 1 and not word.isascii()]
    pairs = [first + second for first, second in pairwise(characters)]
    if sum(each not in said for each in characters) > len(characters) // CHARACTERS_FOR_A_TYPO:
        return False
    if 2 * sum(pair in said for pair in pairs) < len(pairs):
        return False
    return all(word in said or _misspelt_in(word, said) for word in needed if word not in characters)


def _misspelt_in(word: str, said: Iterable[str]) -> bool:
    if len(word) < SHORTEST_WITH_A_TYPO or not word.isalpha():
        return False
    from jellyfish import damerau_levenshtein_distance as distance

    slips = 1 if len(word) < SHORTEST_WITH_TWO else 2
    alike = (other for other in said if other[0] == word[0] and abs(len(other) - len(word)) <= slips)
    return any(distance(word, other) <= slips for other in alike)
