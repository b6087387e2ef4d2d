"""Unanswered questions are grouped by topic without comparing each with every other."""

import random

from yizhan.plugins.knowledge.gaps import SAME_TOPIC, _by_topic
from yizhan.plugins.knowledge.tables.gaps import UnansweredQuestion


def test_the_topics_are_those_that_comparing_every_pair_gives():
    chance, vocabulary = random.Random(1), [f"w{n}" for n in range(14)]
    asked = [frozenset(chance.sample(vocabulary, chance.randint(1, 10))) for _ in range(300)]
    expected = {}
    for number, words in enumerate(asked):
        topic = next((each for each in expected if len(each & words) >= SAME_TOPIC * len(each | words)), words)
        expected.setdefault(topic, []).append(number)

    found = _by_topic([UnansweredQuestion(n, "c", "a", " ".join(sorted(w)), "same", 0) for n, w in enumerate(asked)])

    assert sorted(gap.wordings[0].messages for gap in found) == sorted(expected.values())
    assert 30 < len(found) < 200
