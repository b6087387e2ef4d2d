"""How well passages answer a question. Pure: no search and no model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import mul

from yizhan.core.frozen import frozen
from yizhan.core.sources import Hit
from yizhan.documents.sentences import split_sentences
from yizhan.plugins.knowledge.question import KIND_ASKED_FOR, LIGHT_WORD, NAME, Keyword, Question, stems
from yizhan.search.terms import normalise

UNSEEN = "\0"
"""A term that no entry has. Its weight tells the size of the collection."""

# Weights of an unseen term: in collections of some 25, 130, 200 and 1,000 passages.
_SMALL, _MEDIUM, _LARGE, _HUGE = 4.0, 5.6, 6.0, 7.6
_SHARED_START = 5
_NEAR = 4
_TIED = 0.95
_FAR_BEHIND = 0.6
_K1, _B = 1.2, 0.75


class Text:
    def __init__(self, original: str) -> None:
        self.original = original
        self.normalised = normalise(original)

    @cached_property
    def _stems(self) -> Counter[str]:
        return Counter(stems(self.normalised))

    def count(self, term: str) -> int:
        return self._stems[term] if term.isascii() else self.normalised.count(term)

    def holds(self, key: Keyword) -> float:
        """From 0 to 1: part of a word counts for part."""
        if self.count(key.text):
            return 1
        if not key.chinese:
            return 0.7 * (len(key.text) >= _SHARED_START and key.text[:_SHARED_START] in self.normalised)
        if key.text[0] not in self.normalised and len(key.text) < 3:
            return 0
        pairs = key.terms
        found = sum(pair in self.normalised for pair in pairs) / len(pairs)
        # Its characters may be close together in another word, as 请假 is in 请病假. Far apart, they are chance.
        return 0.7 * found + 0.5 * (1 - found / 2) * _near_each_other(key.text, self.normalised)


class Candidate:
    """An entry made ready for comparison. The context is its headings, or the question that staff answered."""

    def __init__(self, text: str, context: str) -> None:
        self.whole = Text(f"{context}\n{text}")
        self.context = Text(context)
        self.heading = Text(context.rpartition("\n")[2])
        self._text = text

    @cached_property
    def sentences(self) -> list[Text]:
        return [Text(sentence) for sentence in split_sentences(self._text) or [self._text]]


class Weighted:
    """A question, with its words weighed by their rarity."""

    def __init__(self, question: Question, rarity: Mapping[str, float]) -> None:
        self.question = question
        # In a few pages nearly every word is unseen, so being unseen must not count for much more than being rare.
        lift = max(0, _SMALL - rarity[UNSEEN])
        weights = [key.importance * (lift + max(rarity[term] for term in key.terms)) for key in question.keys]
        self.shares = [weight / sum(weights) for weight in weights]
        self.terms = {term: lift + rarity[term] for term in question.terms}
        self.rivalry = min(1, rarity[UNSEEN] / _LARGE) ** 0.5
        """How much it means to beat the other passages: little, when there are few."""
        crowding = min(max(rarity[UNSEEN], _MEDIUM), _HUGE) - _LARGE
        self.chance = 0.05 * crowding * self.share([key.chinese for key in question.keys])
        """Chinese is matched inside and across words, so the more passages there are, the more matches by luck.

        In a small collection it is a little below 0: no stemmer brings the forms of a Chinese word together.
        """

    def held_by(self, text: Text) -> list[float]:
        return [text.holds(key) for key in self.question.keys]

    def share(self, held: Sequence[float]) -> float:
        return float(sum(map(mul, held, self.shares)))

    def bm25(self, text: Text, mean_length: float) -> float:
        damping = _K1 * (1 - _B + _B * len(text.normalised) / mean_length)
        return sum(weight * n / (n + damping) for term, weight in self.terms.items() if (n := text.count(term)))


@frozen
class Evidence:
    hit: Hit
    candidate: Candidate
    asked: Weighted
    in_passage: float
    """The share of the question that the passage and its headings hold."""
    in_sentence: float
    """The same for its best sentence and its headings."""
    in_heading: float
    """The same for its nearest heading."""
    lead: float
    """How far it is ahead of every other passage."""
    thin: bool
    """One word of the subject is there and another is not, as with "maternity leave" and a page on sick leave."""
    rank: float

    @property
    def score(self) -> float:
        score = 0.3 * self.in_passage + 0.43 * self.in_sentence + 0.22 * self.lead + 0.1 * self.in_heading
        score = max(0, score - self.asked.chance)
        return score / 2 if self.thin else min(1, score)


def weigh(asked: Weighted, found: Sequence[tuple[Hit, Candidate]], before: Weighted | None) -> list[Evidence]:
    """The question `before` only chooses among passages: it is no evidence that one answers this question."""
    mean_length = sum(len(candidate.whole.normalised) for _, candidate in found) / len(found)
    matches = [asked.bm25(candidate.whole, mean_length) for _, candidate in found]
    best_match, best_hit = max(matches) or 1, max(hit.score for hit, _ in found) or 1
    holdings = [asked.held_by(candidate.whole) for _, candidate in found]
    worth_reading = _FAR_BEHIND * max(map(asked.share, holdings))
    weighed = []
    for place, (hit, candidate) in enumerate(found):
        held, headed = holdings[place], asked.held_by(candidate.context)
        in_passage = asked.share(held)
        # Reading sentence by sentence is most of the cost, and would not make such a passage the best.
        behind = in_passage < worth_reading
        in_sentence = asked.share(headed) if behind else _in_best_sentence(asked, candidate, held, headed)
        rival = max(matches[:place] + matches[place + 1 :], default=0)
        lead = asked.rivalry * (1 - rival / matches[place]) if matches[place] > rival else 0
        rank = in_passage + in_sentence + (matches[place] / best_match + hit.score / best_hit) / 2
        in_heading = asked.share(asked.held_by(candidate.heading))
        rank += in_heading / 3
        if before:
            rank += before.share(before.held_by(candidate.whole))
        thin = _is_thin(asked, held) or (rival >= _TIED * matches[place] and _lacks_a_name(asked, held))
        weighed.append(Evidence(hit, candidate, asked, in_passage, in_sentence, in_heading, lead, thin, rank))
    return weighed


def _in_best_sentence(asked: Weighted, candidate: Candidate, held: list[float], headed: list[float]) -> float:
    sought = [
        (key, share, in_heading)
        for key, share, in_passage, in_heading in zip(asked.question.keys, asked.shares, held, headed, strict=True)
        if in_passage
    ]
    return max(
        sum(share * max(in_heading, sentence.holds(key)) for key, share, in_heading in sought)
        for sentence in candidate.sentences
    )


def _near_each_other(characters: str, text: str) -> bool:
    at = text.find(characters[0])
    while at >= 0 and not set(characters).issubset(text[max(0, at - _NEAR) : at + len(characters) + _NEAR]):
        at = text.find(characters[0], at + 1)
    return at >= 0


def _is_thin(asked: Weighted, held: list[float]) -> bool:
    subject = [
        (key, found) for key, found in zip(asked.question.keys, held, strict=True) if key.importance > LIGHT_WORD
    ]
    present = sum(found * (len(key.text) / 2 if key.chinese else 1) for key, found in subject)
    if not subject:
        return not all(held)
    missing = {key.importance for key, found in subject if not found}
    return not present or (present <= 1 and (KIND_ASKED_FOR in missing or max(missing, default=0) >= 1))


def _lacks_a_name(asked: Weighted, held: list[float]) -> bool:
    """Asked for a city that a table does not have, every row matches equally well."""
    return any(key.importance == NAME and not found for key, found in zip(asked.question.keys, held, strict=True))
