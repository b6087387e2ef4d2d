"""Whether a remark is about one of the topics, by its meaning."""

import statistics
from collections.abc import Sequence
from dataclasses import field

from yizhan.core.frozen import frozen
from yizhan.core.language import language_of
from yizhan.search.index import Index
from yizhan.search.topics import EVERYDAY_SUBJECTS

KEPT = 256
STANDS_OUT = 2.5
"""Standard deviations above the everyday subjects."""


@frozen
class TopicMatcher:
    index: Index
    _known: dict[tuple[str, tuple[str, ...]], bool] = field(default_factory=dict)

    def known(self, text: str, topics: Sequence[str]) -> bool | None:
        """None until `look` has compared them."""
        return self._known.get((text, tuple(topics))) if topics and self.index.embedder.source else False

    async def look(self, text: str, topics: Sequence[str]) -> None:
        near = False
        for language in {language_of(topic, "en") for topic in topics}:
            alike = [topic for topic in topics if language_of(topic, "en") == language]
            cosines = await self.index.similarities(text, [*alike, *EVERYDAY_SUBJECTS.say(language).split(", ")])
            near |= bool(cosines and stands_out(max(cosines[: len(alike)]), cosines[len(alike) :]))
        self._known[text, tuple(topics)] = near
        if len(self._known) > KEPT:
            del self._known[next(iter(self._known))]


def stands_out(topic: float, subjects: Sequence[float]) -> bool:
    """Models differ in which cosine means "related", so a topic is held against other subjects in its language."""
    # The nearest of them may be the topic under another name.
    others = sorted(subjects)[:-1]
    return topic > others[-1] and topic - statistics.fmean(others) > STANDS_OUT * statistics.pstdev(others)
