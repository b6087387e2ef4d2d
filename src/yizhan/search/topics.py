"""How near a text is to a topic. Models differ in which cosine means "related", so everyday subjects set the scale."""

import statistics
from collections.abc import Sequence

from yizhan.core.language import Phrase, language_of
from yizhan.search.index import Index

EVERYDAY_SUBJECTS = Phrase(
    "work, meetings, food, weather, travel, traffic, shopping, money, family, health, sport, films, music, games,"
    " computers, school, housing, news, greetings, thanks, jokes, plans, sleep, clothes"
)


async def nearness(index: Index, text: str, topics: Sequence[str]) -> dict[str, float] | None:
    """For each topic, standard deviations above the everyday subjects in its language. None without an embedder."""
    found: dict[str, float] = {}
    for language in {language_of(topic, "en") for topic in topics}:
        alike = [topic for topic in topics if language_of(topic, "en") == language]
        cosines = await index.similarities(text, [*alike, *EVERYDAY_SUBJECTS.say(language).split(", ")])
        if cosines is None:
            return None
        # The nearest subject may be the topic under another name.
        others = sorted(cosines[len(alike) :])[:-1]
        mean, spread = statistics.fmean(others), statistics.pstdev(others)
        found |= {topic: (cosines[n] - mean) / spread if spread else 0 for n, topic in enumerate(alike)}
    return found
