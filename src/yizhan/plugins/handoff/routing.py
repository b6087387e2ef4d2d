"""Which team a question is for. Whoever is chosen reads it, so any doubt leaves it with the default team."""

import asyncio
from collections.abc import Mapping, Sequence

from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.search.index import Index
from yizhan.search.terms import question_terms
from yizhan.search.topics import nearness

LEAST_NEARNESS = 6.0
LEAST_LEAD = 2.5
"""Over every other team's topics, and over the private subjects."""
LEAST_SHARE = 1 / 3
"""Of a question's words, when they alone decide: a laptop that is only mentioned does not make it one for IT."""

PRIVATE_SUBJECTS = (
    *("harassment, bullying or discrimination", "a personal medical or mental health problem", "my pay", "religion"),
    *("being fired or laid off", "reporting misconduct or fraud"),
    *("骚扰、欺凌或歧视", "个人的疾病或心理问题", "我的薪酬", "宗教信仰", "被辞退或裁员", "举报违规或造假"),
)
"""A wrong team does most harm with these, and a passing word pulls hard: "Do I keep my laptop if I am laid off?"."""


async def team_for(index: Index, settings: HandoffSettings, question: str) -> str:
    default = settings.to or ""
    topics = {name: team.topics for name, team in settings.teams.items() if team.topics}
    if not topics.keys() - {default}:
        return default
    named = await asyncio.to_thread(_named, question, topics)
    if len(named) > 1:
        return default
    all_topics = [topic for each in topics.values() for topic in each]
    near = await nearness(index, question, [*all_topics, *PRIVATE_SUBJECTS])
    if near is None:
        return next((team for team, share in named.items() if share >= LEAST_SHARE), default)
    best = _clear_winner(near, topics)
    if best is None or named.keys() - {best}:
        return default
    private = max(PRIVATE_SUBJECTS, key=near.__getitem__)
    if max(near[topic] for topic in topics[best]) - near[private] >= LEAST_LEAD:
        return best
    # It may be private, so it goes only to a team whose own topics cover that subject.
    covering = await nearness(index, private, all_topics)
    return best if covering and _clear_winner(covering, topics) == best else default


def _clear_winner(near: Mapping[str, float], topics: Mapping[str, Sequence[str]]) -> str | None:
    scores = {team: max(near[topic] for topic in each) for team, each in topics.items()}
    best = max(scores, key=scores.__getitem__)
    lead = scores[best] - max((score for team, score in scores.items() if team != best), default=0)
    return best if scores[best] >= LEAST_NEARNESS and lead >= LEAST_LEAD else None


def _named(question: str, topics: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """The teams with a topic whose every word is in the question, and the share of its words that those make up."""
    asked, named = set(question_terms(question)), {}
    for team, each in topics.items():
        if words := {word for topic in map(question_terms, each) if asked.issuperset(topic) for word in topic}:
            named[team] = len(words) / len(asked)
    return named
