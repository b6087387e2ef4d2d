"""Which skills a message calls for. Pure, but CPU work: call it off the event loop."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import sqrt

from yizhan.core.frozen import frozen
from yizhan.pipeline.intents import Intents, words_of
from yizhan.plugins.skills.tables import Skill
from yizhan.search.terms import question_terms

LEAST_SCORE = 0.4
"""What one whole piece of evidence gives: a keyword, an intent, or two words of the description."""
LEAST_TO_SUGGEST = 0.2
TIE = 0.005
COMBINED_WITHIN = 0.12
MOST_ACTIVE = 3
_BOILERPLATE = "use used user skill when whenever ask want need help someone 使用 用户 技能 需要 时候 用于"


@frozen
class Match:
    skill: Skill
    score: float
    fit: int
    """How many of the message's kinds of action its description shares."""


def named_in(text: str, skills: Sequence[Skill]) -> list[Skill]:
    """As `$name`, beside the word "skill", or by a name with a hyphen, which is nobody's everyday word."""
    text = text.lower()

    def is_named(name: str) -> bool:
        word = rf"(?<![a-z0-9-]){re.escape(name)}(?![a-z0-9-])"
        marked = rf"(?:\$|\bskill\s+|技能\s*){word}|{word}\s*(?:skill|技能)"
        return bool(re.search(word if "-" in name else marked, text))

    return [skill for skill in skills if skill.name in text and is_named(skill.name)][:MOST_ACTIVE]


def matches(text: str, skills: Sequence[Skill], meaning: Mapping[int, float], intents: Intents) -> list[Match]:
    """`meaning` gives, by skill id, a score from 0 to 1 that owes nothing to shared words."""
    asked = _terms(text) - _terms(_BOILERPLATE)
    shared = {skill.id: asked & _terms(skill.card) for skill in skills}
    having = Counter(term for terms in shared.values() for term in terms)
    said, wanted = _spaced(text), intents.of(text)
    actions = {intent for intent in wanted if intent.startswith("action.")}
    found = []
    for skill in skills:
        # A word that many skills share says little about any of them.
        evidence = sum(0.5 / sqrt(max(1, having[term] - 1)) for term in sorted(shared[skill.id]))
        evidence += 0.5 * (_spaced(skill.name) in said)
        evidence += any(words_of(word) and _spaced(word) in said for word in skill.keywords)
        evidence += not wanted.isdisjoint(skill.intents)
        score = max(evidence / (evidence + 1.5), meaning.get(skill.id, 0.0))
        found.append(Match(skill, score, len(actions & intents.of(skill.description))))
    return found


def choose(found: Sequence[Match]) -> list[Skill]:
    """The best, then any composable ones that come close. The order of `found` never matters."""
    relevant = [match for match in found if match.score >= LEAST_SCORE]
    if not relevant:
        return []
    top = max(match.score for match in relevant)

    def rank(match: Match) -> tuple[float, float, int, str]:
        behind = top - match.score
        return behind if behind > TIE else 0.0, -match.skill.weight, -match.fit, match.skill.name

    best, *others = sorted(relevant, key=rank)
    joining = [match.skill for match in others if match.skill.composable and top - match.score <= COMBINED_WITHIN]
    return [best.skill, *joining][:MOST_ACTIVE]


def suggest(found: Sequence[Match]) -> list[Skill]:
    """Near misses, which the model is told of and may load for itself."""
    near = sorted(found, key=lambda match: (-match.score, match.skill.name))
    return [match.skill for match in near if match.score >= LEAST_TO_SUGGEST][:MOST_ACTIVE]


def _terms(text: str) -> set[str]:
    # The stemmer leaves the plural of an abbreviation alone, as in "PDFs".
    return {term.removesuffix("s") for term in question_terms(text)}


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "
